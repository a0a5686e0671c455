package shell

import (
	"slices"
	"strings"
)

const findExecActions = "-exec -execdir -ok -okdir"

// find is a command that runs the program find.
type find struct {
	// head is the start of the command: the program, its own options, and the folders that it names.
	head []Word
	// roots are the folders to search, and expression is the tests and actions after them.
	roots, expression []Word
	entersLinks       bool
	// start is the offset at which the tests begin.
	start int
}

func (c Command) find() (f find, ok bool) {
	if c.Program() != "find" {
		return f, false
	}
	i := 1
	for i < len(c.Words) && among(c.Words[i].Text, "-H -L -P -E -X -s -x -O1 -O2 -O3 --") {
		i++
	}
	for i < len(c.Words) && !strings.HasPrefix(c.Words[i].Text, "-") && !among(c.Words[i].Text, "( !") {
		f.roots = append(f.roots, c.Words[i])
		i++
	}
	if len(f.roots) == 0 {
		f.roots = []Word{known(".")}
	}
	f.head = c.Words[:i]
	f.expression = c.Words[i:]
	f.start = c.Words[i-1].End
	f.entersLinks = hasWord(c.Words, "-L -follow")
	return f, true
}

func (f find) has(primaries string) bool {
	return hasWord(f.expression, primaries)
}

func (f find) runs() bool { return f.has(findExecActions) }

// excluding puts tests before the whole expression, so that no action sees the entries.
func (f find) excluding(entries []Entry, end int) []Insertion {
	var tests []string
	for _, e := range entries {
		pattern := escapeGlob(e.String())
		tests = append(tests, "!", "-path", pattern)
		if e.IsDir {
			tests = append(tests, "!", "-path", strings.TrimSuffix(pattern, "/")+"/*")
		}
	}
	if len(f.expression) == 0 {
		return []Insertion{{At: f.start, Words: tests}}
	}
	return []Insertion{
		{At: f.start, Words: append(tests, "(")},
		{At: end, Words: []string{")"}},
	}
}

// endOfExec returns the index of the word that ends the command after an -exec, or the length of words.
func endOfExec(words []Word) int {
	for i, word := range words {
		endsBatch := word.Text == "+" && i > 0 && words[i-1].Text == "{}"
		if word.Text == ";" || endsBatch {
			return i
		}
	}
	return len(words)
}

// listing returns the same search with -print0 in place of each action.
func (f find) listing() []string {
	args := append([]string{"find"}, texts(f.head[1:])...)
	if f.has("-delete") { // It turns -depth on, under which -prune protects nothing.
		args = append(args, "-depth")
	}
	hasAction := false
	for i := 0; i < len(f.expression); i++ {
		text := f.expression[i].Text
		switch {
		case among(text, findExecActions):
			i += endOfExec(f.expression[i:])
		case among(text, "-printf -fprint -fprint0 -fls"):
			i++
		case text == "-fprintf":
			i += 2
		case !among(text, "-delete -print -print0 -ls"):
			args = append(args, text)
			continue
		}
		hasAction = true
		args = append(args, "-print0")
	}
	if hasAction {
		return args
	}
	if len(f.expression) == 0 {
		return append(args, "-print0")
	}
	return append(slices.Insert(args, len(f.head), "("), ")", "-print0")
}

// Deletes reports whether c is a find that removes what it finds.
func (c Command) Deletes() bool {
	f, ok := c.find()
	return ok && f.has("-delete")
}

// Listing returns a command that changes nothing, and prints the files that c finds, each with a NUL after it.
// If there is none, roots are the folders that hold all of those files, as far as that is known.
func (c Command) Listing() (command []string, roots []Word) {
	if f, ok := c.find(); ok {
		if !allKnown(c.Words) {
			return nil, f.roots
		}
		return f.listing(), nil
	}
	git, isGit := c.Git()
	if isGit && git.verb == "ls-files" && allKnown(c.Words) {
		return git.Command(append([]string{"ls-files", "-z"}, texts(git.words[1:])...)...), nil
	}
	return nil, []Word{{Text: placeholder}}
}
