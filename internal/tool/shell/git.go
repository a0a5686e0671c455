package shell

import (
	"slices"
	"strings"
)

// Git is a run of git. Which files that reaches depends on the repository, so its methods
// return commands that ask git itself. Those change nothing, and print paths with a NUL after each.
type Git struct {
	// global has the options before the verb that say where the repository is.
	global []string
	verb   string
	// words are the verb and its arguments.
	words []Word
	end   int
}

// Git reports whether c runs git with a verb.
func (c Command) Git() (g Git, ok bool) {
	if c.Program() != "git" {
		return g, false
	}
	rest := c.Words[1:]
	for len(rest) > 1 && strings.HasPrefix(rest[0].Text, "-") {
		if rest[0].Text == "-C" && rest[1].Known {
			g.global = append(g.global, "-C", rest[1].Text)
		}
		if among(rest[0].Text, "-C -c --git-dir --work-tree --namespace") {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return g, false
	}
	g.verb = rest[0].Text
	g.words = rest
	g.end = c.end()
	return g, true
}

// Command returns a command in the same repository. It obeys no repository that is only files of another, and starts no monitor.
func (g Git) Command(args ...string) []string {
	careful := []string{"git", "--no-optional-locks", "-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=false",
		"-c", "diff.relative=false"}
	return slices.Concat(careful, g.global, args)
}

func (g Git) line() commandLine {
	switch g.verb {
	case "grep":
		return parseLine(g.words, "-e -f -m -A -B -C")
	case "log", "whatchanged", "show", "diff":
		return parseLine(g.words, "-n -G -S -L -O -I")
	case "clean":
		return parseLine(g.words, "-e --exclude")
	case "checkout", "switch":
		return parseLine(g.words, "-b -B -c -C --orphan")
	case "restore":
		return parseLine(g.words, "-s --source")
	case "stash":
		return parseLine(g.words, "-m --message")
	}
	return parseLine(g.words, "")
}

// gitTrees returns the folders that git reads as any other program would.
func (c Command) gitTrees() Trees {
	g, ok := c.Git()
	if !ok || !g.line().has("--no-index") {
		return Trees{}
	}
	operands := g.line().operands
	if g.verb == "grep" && len(operands) < 2 {
		operands = []Word{known(".")}
	}
	return Trees{Reads: operands}
}

// namedWrites returns the arguments that are files which git removes or moves.
func (g Git) namedWrites() []Word {
	if !among(g.verb, "rm mv") || len(g.global) > 0 || g.line().has("-n --dry-run --cached") {
		return nil
	}
	return g.line().operands
}

func (g Git) takesPathspecs() bool {
	return among(g.verb, "grep diff diff-tree diff-index diff-files show log whatchanged format-patch archive ls-files") && !g.line().has("--no-index")
}

// ShowsContent reports whether git prints the content of files that it was not given by name.
func (g Git) ShowsContent() bool {
	line := g.line()
	patches := line.has("-p -u -U -c --patch --unified --cc --word-diff --color-words --patch-with-stat --patch-with-raw")
	switch g.verb {
	case "grep":
		return !line.has("--no-index")
	case "stash":
		return patches && len(line.operands) > 0 && among(line.operands[0].Text, "show list")
	case "status":
		return line.has("-v --verbose")
	case "archive":
		return !line.has("-l --list")
	case "format-patch":
		return line.has("--stdout")
	case "log", "whatchanged", "diff-tree", "diff-index", "diff-files":
		return patches && !line.has("-L --follow") // Those take just one file, which they name.
	case "diff", "show":
		summarizes := line.has("-s --no-patch --stat --numstat --shortstat --name-only --name-status --quiet --raw")
		namesBlobs := len(line.operands) > 0 && !slices.ContainsFunc(line.operands, func(w Word) bool {
			return strings.Index(w.Text, ":") <= 0
		})
		return (patches || !summarizes) && !namesBlobs && !line.has("--no-index")
	}
	return false
}

// Listings returns commands that print, from the top of the repository, the files that git can show now or had in any commit.
// Only those need be printed that match the pathspecs.
func (g Git) Listings(pathspecs []string) [][]string {
	files := []string{"ls-files", "-z", "--full-name", "--cached"}
	line := g.line()
	if line.has("--untracked") {
		files = append(files, "--others")
	}
	if line.has("--recurse-submodules") {
		files = append(files, "--recurse-submodules")
	}
	files = append(files, "--")
	history := []string{"log", "--all", "--reflog", "--full-history", "--no-renames", "--no-show-signature", "--name-only", "--format=", "-z", "--"}
	return [][]string{g.Command(append(files, pathspecs...)...), g.Command(append(history, pathspecs...)...)}
}

// Excluding returns what adds pathspecs that leave files out. IsPath tells an argument that is a path from a revision.
func (g Git) Excluding(pathspecs []string, isPath func(string) bool) []Insertion {
	insertions := []Insertion{{g.end, pathspecs}}
	line := g.line()
	hasPaths := line.dashes >= 0 && line.dashes < len(line.operands) || slices.ContainsFunc(texts(line.operands), isPath)
	if among(g.verb, "log show whatchanged") && !hasPaths { // A pathspec would otherwise drop the commits that change nothing else.
		insertions = slices.Insert(insertions, 0, Insertion{g.words[0].End, []string{"--full-history", "--sparse"}})
	}
	return insertions
}

// Changes returns commands that print, from the top of the repository, the files that git would remove, move, or replace
// with another version. A path with a slash at its end is a whole folder. With anywhere, or if a path is not known,
// they print those of all the repository. Moving to another commit, which loses nothing, does not count.
func (g Git) Changes(anywhere bool) (listings [][]string) {
	line := g.line()
	if !allKnown(line.operands) || line.has("--pathspec-from-file") {
		anywhere = true
	}
	list := func(paths []Word, args ...string) {
		if anywhere {
			paths = []Word{known(":/")}
		}
		listings = append(listings, g.Command(slices.Concat(args, []string{"--"}, texts(paths))...))
	}
	files := func(paths []Word, options ...string) {
		list(paths, append([]string{"ls-files", "-z", "--full-name"}, options...)...)
	}
	differences := func(paths []Word, revision ...Word) {
		if !allKnown(revision) || len(revision) > 0 && strings.HasPrefix(revision[0].Text, "-") {
			revision = []Word{known("HEAD")}
		}
		list(paths, append([]string{"diff", "--name-only", "-z", "--no-renames", "--no-ext-diff"}, texts(revision)...)...)
	}
	head := known("HEAD")
	operands := line.operands
	switch g.verb {
	case "rm":
		if len(operands) > 0 && !line.has("-n --dry-run --cached") {
			files(operands)
		}
	case "mv":
		if len(operands) > 1 && !line.has("-n --dry-run") {
			files(operands[:len(operands)-1], "--cached", "--others")
		}
	case "clean":
		if !line.has("-n --dry-run") {
			files(operands, cleanOptions(line)...)
		}
	case "restore":
		source := line.values("-s --source")
		staged := line.has("-S --staged")
		if staged && len(source) == 0 {
			source = []Word{head}
		}
		if !staged || line.has("-W --worktree") {
			differences(operands, source...)
		}
	case "checkout", "switch":
		switch {
		case line.dashes >= 0 && line.dashes < len(operands):
			differences(operands[line.dashes:], operands[:line.dashes]...)
		case line.has("-f --force --discard-changes") && len(operands) < 2:
			differences(nil, head)
		case g.verb == "checkout" && len(operands) > 0: // The first is a path or a revision, and the wrong guess prints nothing.
			differences(operands)
			if len(operands) > 1 {
				differences(operands[1:], operands[0])
			}
		}
	case "reset":
		if line.has("--hard") {
			differences(nil, head)
			differences(nil, append(operands, head)[0])
		}
	case "stash":
		paths, stores := stashedPaths(line)
		if !stores {
			break
		}
		differences(paths, head)
		if line.has("-a --all") {
			files(paths, "--others")
		} else if line.has("-u --include-untracked") {
			files(paths, "--others", "--exclude-standard")
		}
	}
	return listings
}

// cleanOptions make ls-files print what git clean removes.
func cleanOptions(line commandLine) []string {
	options := []string{"--others"}
	if !line.has("-x") {
		options = append(options, "--exclude-standard")
	}
	if line.has("-X") {
		return append(options, "--ignored")
	}
	for _, pattern := range line.values("-e --exclude") {
		options = append(options, "--exclude="+pattern.Text)
	}
	return options
}

// stashedPaths reports whether git stash stores changes, and those of which paths.
func stashedPaths(line commandLine) (paths []Word, stores bool) {
	paths = line.operands
	switch {
	case len(paths) == 0, line.dashes == 0:
	case paths[0].Text == "push":
		paths = paths[1:]
	case paths[0].Text == "save":
		paths = nil
	default:
		return nil, false
	}
	if len(paths) == 0 {
		paths = []Word{known(":/")}
	}
	return paths, true
}
