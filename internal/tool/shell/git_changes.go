package shell

import (
	"slices"
	"strings"
)

// Changes returns commands that print, from the top of the repository, the files that git would remove, move, or replace
// with another version. A path with a slash at its end is a whole folder. With anywhere, or if a path is not known,
// they print those of all the repository. Moving to another commit, which loses nothing, does not count.
func (g Git) Changes(anywhere bool) [][]string {
	line := g.line()
	l := changeLister{git: g, anywhere: anywhere || !allKnown(line.operands) || line.has("--pathspec-from-file")}
	operands := line.operands
	switch g.verb {
	case "rm":
		if len(operands) > 0 && !line.has("-n --dry-run --cached") {
			l.listFiles(operands)
		}
	case "mv":
		if len(operands) > 1 && !line.has("-n --dry-run") {
			l.listFiles(operands[:len(operands)-1], "--cached", "--others")
		}
	case "clean":
		if !line.has("-n --dry-run") {
			l.listFiles(operands, cleanOptions(line)...)
		}
	case "restore":
		l.restore(line)
	case "checkout", "switch":
		l.checkout(line)
	case "reset":
		l.reset(line)
	case "stash":
		l.stash(line)
	}
	return l.commands
}

// changeLister collects the commands that [Git.Changes] returns.
type changeLister struct {
	git Git
	// anywhere widens every command to the whole repository.
	anywhere bool
	commands [][]string
}

func (l *changeLister) add(paths []Word, args ...string) {
	if l.anywhere {
		paths = []Word{known(":/")}
	}
	l.commands = append(l.commands, l.git.Command(slices.Concat(args, []string{"--"}, texts(paths))...))
}

// listFiles adds a command that prints the files beneath the paths.
func (l *changeLister) listFiles(paths []Word, options ...string) {
	l.add(paths, append([]string{"ls-files", "-z", "--full-name"}, options...)...)
}

// listDifferences adds a command that prints the files that differ from a revision, or from the index without one.
func (l *changeLister) listDifferences(paths []Word, revision ...Word) {
	looksLikeOption := len(revision) > 0 && strings.HasPrefix(revision[0].Text, "-")
	if !allKnown(revision) || looksLikeOption {
		revision = []Word{known("HEAD")}
	}
	l.add(paths, append([]string{"diff", "--name-only", "-z", "--no-renames", "--no-ext-diff"}, texts(revision)...)...)
}

func (l *changeLister) restore(line commandLine) {
	source := line.values("-s --source")
	staged := line.has("-S --staged")
	if staged && len(source) == 0 {
		source = []Word{known("HEAD")}
	}
	if !staged || line.has("-W --worktree") {
		l.listDifferences(line.operands, source...)
	}
}

func (l *changeLister) checkout(line commandLine) {
	operands := line.operands
	switch {
	case line.hasOperandsAfterDashes():
		l.listDifferences(operands[line.dashes:], operands[:line.dashes]...)
	case line.has("-f --force --discard-changes") && len(operands) < 2:
		l.listDifferences(nil, known("HEAD"))
	case l.git.verb == "checkout" && len(operands) > 0:
		// The first operand is a path or a revision. Both are tried, and the wrong guess prints nothing.
		l.listDifferences(operands)
		if len(operands) > 1 {
			l.listDifferences(operands[1:], operands[0])
		}
	}
}

func (l *changeLister) reset(line commandLine) {
	if !line.has("--hard") {
		return
	}
	target := known("HEAD")
	if len(line.operands) > 0 {
		target = line.operands[0]
	}
	l.listDifferences(nil, known("HEAD"))
	l.listDifferences(nil, target)
}

func (l *changeLister) stash(line commandLine) {
	paths, stores := stashedPaths(line)
	if !stores {
		return
	}
	l.listDifferences(paths, known("HEAD"))
	if line.has("-a --all") {
		l.listFiles(paths, "--others")
	} else if line.has("-u --include-untracked") {
		l.listFiles(paths, "--others", "--exclude-standard")
	}
}

// cleanOptions returns the options that make ls-files print what git clean removes.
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
