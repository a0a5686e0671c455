package shell

import (
	"slices"
	"strings"
)

// These are the options of the search programs that take a value.
const (
	grepValueOptions = "-e -f -m -A -B -C -d -D --regexp --file --max-count --after-context --before-context --context --directories --devices " +
		"--include --exclude --exclude-dir --exclude-from --label --binary-files --group-separator"
	rgValueOptions = "-e -f -m -A -B -C -d -E -g -j -M -r -t -T --regexp --file --max-count --after-context --before-context --context --encoding " +
		"--glob --iglob --threads --max-columns --replace --type --type-not --type-add --type-clear --max-depth --maxdepth --max-filesize " +
		"--color --colors --sort --sortr --engine --ignore-file --pre --pre-glob --path-separator --context-separator " +
		"--field-match-separator --field-context-separator --dfa-size-limit --regex-size-limit --hyperlink-format --hostname-bin"
	diffValueOptions = "-x -X -I -U -C -W -F -S -D -L --exclude --exclude-from --ignore-matching-lines --width --label"
)

// search is a run of grep, rg or diff: the programs that can be told to leave files out.
type search struct {
	line commandLine
	// files are the arguments that name files, which patterns and filters do not.
	files []Word
	trees Trees
}

func (c Command) isGrep() bool { return among(c.Program(), "grep egrep fgrep rgrep") }

func (c Command) search() (s search, ok bool) {
	recursive := true
	switch {
	case c.isGrep():
		s.line = parseOptions(c.Words, grepValueOptions)
		s.trees.EntersLinks = s.line.has("-R --dereference-recursive")
		s.trees.Skips = texts(s.line.values("--exclude-dir"))
		s.trees.SkipsOnlyFolders = true
		recursesIntoFolders := slices.ContainsFunc(s.line.values("-d --directories"), func(w Word) bool {
			return strings.HasPrefix(w.Text, "rec")
		})
		recursive = s.line.has("-r --recursive") || s.trees.EntersLinks || c.Program() == "rgrep" || recursesIntoFolders
	case c.Program() == "rg":
		s.line = parseOptions(c.Words, rgValueOptions)
		s.trees.EntersLinks = s.line.has("-L --follow")
	case c.Program() == "diff":
		s.line = parseOptions(c.Words, diffValueOptions)
		s.files = slices.Concat(s.line.operands, s.line.values("--from-file --to-file"))
		s.trees = Trees{Reads: s.files, OpensLinks: true, EntersLinks: true}
		return s, true
	default:
		return s, false
	}
	s.trees.OpensLinks = s.trees.EntersLinks
	paths := s.line.operands
	givesPattern := s.line.has("-e -f --regexp") || len(s.line.values("--file --files")) > 0
	if !givesPattern && len(paths) > 0 && paths[0].Known {
		paths = paths[1:]
	}
	s.files = slices.Concat(paths, s.line.values("-f --file"))
	if len(paths) == 0 && (c.isGrep() || !c.Piped) {
		paths = []Word{known(".")}
	}
	if recursive {
		s.trees.Reads = paths
	}
	return s, true
}

// listsFiles reports whether c is a search that prints only the names of the files in which it has looked.
func (c Command) listsFiles() bool {
	s, ok := c.search()
	return ok && c.Program() != "diff" && len(s.line.values("-l --files-with-matches --files")) > 0
}

// SkipsNamedFiles reports whether c is a recursive search of which [Command.Excluding] also filters the arguments.
func (c Command) SkipsNamedFiles() bool {
	return c.isGrep() && c.CanExclude() && len(c.Trees().Reads) > 0
}
