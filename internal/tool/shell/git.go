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
	// end is the offset in the script at which the command ends.
	end int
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

// Command returns a git command for the same repository. Its options keep git from obeying a
// bare repository that is checked in as files, and from starting a file system monitor.
func (g Git) Command(args ...string) []string {
	safeGit := []string{"git", "--no-optional-locks", "-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=false",
		"-c", "diff.relative=false"}
	return slices.Concat(safeGit, g.global, args)
}

func (g Git) line() commandLine {
	switch g.verb {
	case "grep":
		return parseOptions(g.words, "-e -f -m -A -B -C")
	case "log", "whatchanged", "show", "diff":
		return parseOptions(g.words, "-n -G -S -L -O -I")
	case "clean":
		return parseOptions(g.words, "-e --exclude")
	case "checkout", "switch":
		return parseOptions(g.words, "-b -B -c -C --orphan")
	case "restore":
		return parseOptions(g.words, "-s --source")
	case "stash":
		return parseOptions(g.words, "-m --message")
	}
	return parseOptions(g.words, "")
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
	const verbs = "grep diff diff-tree diff-index diff-files show log whatchanged format-patch archive ls-files"
	return among(g.verb, verbs) && !g.line().has("--no-index")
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
// The commands may omit files that match none of the pathspecs.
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

// Excluding returns the insertions that add pathspecs which leave files out. IsPath reports
// whether an argument is a path rather than a revision.
func (g Git) Excluding(pathspecs []string, isPath func(string) bool) []Insertion {
	insertions := []Insertion{{At: g.end, Words: pathspecs}}
	line := g.line()
	hasPaths := line.hasOperandsAfterDashes() || slices.ContainsFunc(texts(line.operands), isPath)
	if among(g.verb, "log show whatchanged") && !hasPaths { // A pathspec would otherwise drop the commits that change nothing else.
		insertions = slices.Insert(insertions, 0, Insertion{At: g.words[0].End, Words: []string{"--full-history", "--sparse"}})
	}
	return insertions
}
