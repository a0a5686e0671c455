package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/words"
)

// Entry is a file or a folder that a command would come upon.
type Entry struct {
	// Root is one of the command's [Trees], and Path leads from there. Path is "" for the root itself.
	Root, Path string
	// IsDir and IsFile are both set for a link, which a program may take for either.
	IsDir, IsFile bool
}

// String returns the path as the command would print it.
func (e Entry) String() string {
	if e.Path == "" {
		return e.Root
	}
	return strings.TrimSuffix(e.Root, "/") + "/" + e.Path
}

// Insertion is a list of words to add to a script. At is an offset at which a word ends.
type Insertion struct {
	At    int
	Words []string
}

// Insert returns the script with the words added. Insertions at the same offset keep their order.
func Insert(script string, insertions []Insertion) string {
	insertions = slices.Clone(insertions)
	slices.SortStableFunc(insertions, func(a, b Insertion) int { return cmp.Compare(a.At, b.At) })
	var changed strings.Builder
	from := 0
	for _, insertion := range insertions {
		changed.WriteString(script[from:insertion.At])
		changed.WriteString(" " + words.Quote(insertion.Words...))
		from = insertion.At
	}
	return changed.String() + script[from:]
}

// CanExclude reports whether words can be added to c that make it leave files out. That takes a program
// with such options, and a command that stands in the script itself rather than in a string.
func (c Command) CanExclude() bool {
	if s, ok := c.search(); ok {
		return s.line.optionsEnd > 0
	}
	if f, ok := c.find(); ok {
		return f.start > 0 && c.end() > 0
	}
	git, ok := c.Git()
	return ok && c.end() > 0 && git.takesPathspecs()
}

func (c Command) end() int { return c.Words[len(c.Words)-1].End }

// Excluding returns the insertions that make c leave out the entries. Grep and diff then leave out all files of the same names.
func (c Command) Excluding(entries []Entry) []Insertion {
	if f, ok := c.find(); ok {
		return f.excluding(entries, c.end())
	}
	var options []string
	for _, e := range entries {
		name := escapeGlob(path.Base(e.String()))
		switch {
		case c.Program() == "rg": // Of all its filters, the last --iglob wins.
			options = append(options, "--iglob=!**/"+escapeGlob(cmp.Or(e.Path, path.Base(e.Root))))
		case c.Program() == "diff", e.IsFile:
			options = append(options, "--exclude="+name)
		}
		if c.isGrep() && e.IsDir {
			options = append(options, "--exclude-dir="+name)
		}
	}
	slices.Sort(options)
	s, _ := c.search()
	return []Insertion{{At: s.line.optionsEnd, Words: slices.Compact(options)}}
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, "}", `\}`).Replace(name)
}
