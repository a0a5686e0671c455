// Package outline lists the functions, types and headings of a file with their line numbers.
package outline

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/tool/output"
)

const (
	// maxScanned is how much of a file is looked through.
	maxScanned = 4 << 20
	// A line of over maxLine bytes is generated or data, and no declaration.
	maxLine = 1 << 10
	// An entry is cut to wideEntry bytes, or to narrowEntry if room is short.
	wideEntry   = 100
	narrowEntry = 50
)

// Known reports whether a file that starts with these bytes is in a language that has an outline.
func Known(name string, start []byte) bool { return patternFor(name, start) != "" }

// Outline is a list of the places in a file.
type Outline struct {
	entries []entry
	// partial says that some places are not among the entries.
	partial bool
}

type entry struct {
	line int
	text string
	// depth is the indentation, or the level of a heading.
	depth int
}

// Scan returns the outline of a file that is [Known]. Mask takes the secrets out of a line, before that may be cut.
func Scan(name string, file io.Reader, mask func(string) string) (Outline, error) {
	limited := &io.LimitedReader{R: file, N: maxScanned}
	reader := bufio.NewReaderSize(limited, 16*maxLine)
	start, _ := reader.Peek(maxLine) // An error comes again with the first line.
	source := patternFor(name, start)
	m := matcher{pattern: regexp.MustCompile(source), markdown: source == markdownLines}
	var o Outline
	for number := 1; ; number++ {
		line, err := reader.ReadSlice('\n')
		if len(line) <= maxLine {
			line = bytes.TrimRight(bytes.TrimPrefix(line, []byte("\uFEFF")), " \t\r\n")
			if depth, ok := m.match(line); ok {
				o.entries = append(o.entries, entry{line: number, text: mask(strings.ToValidUTF8(string(line), "\uFFFD")), depth: depth})
			}
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = reader.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			o.partial = limited.N == 0
			return o, nil
		}
		if err != nil {
			return Outline{}, err
		}
	}
}

// matcher is shown the lines of a file in their order.
type matcher struct {
	pattern  *regexp.Regexp
	markdown bool
	// fence is what opened the block of code in which a line of Markdown stands.
	fence []byte
}

func (m *matcher) match(line []byte) (depth int, ok bool) {
	text := bytes.TrimLeft(line, " \t")
	if m.markdown {
		if m.inCode(text) || !m.pattern.Match(line) {
			return 0, false
		}
		return bytes.IndexByte(line, ' '), true
	}
	if len(text) == 0 || isStatement(text) || !m.pattern.Match(line) {
		return 0, false
	}
	return len(line) - len(text), true
}

func (m *matcher) inCode(text []byte) bool {
	if m.fence != nil {
		if bytes.HasPrefix(text, m.fence) {
			m.fence = nil
		}
		return true
	}
	if bytes.HasPrefix(text, []byte("```")) || bytes.HasPrefix(text, []byte("~~~")) {
		m.fence = bytes.Clone(text[:len(text)-len(bytes.TrimLeft(text, "`~"))])
	}
	return m.fence != nil
}

// isStatement reports whether a line starts with a keyword that makes it look like a function, as in "if (x) {".
func isStatement(text []byte) bool {
	end := bytes.IndexAny(text, " (")
	if end < 0 {
		return false
	}
	switch string(text[:end]) {
	case "if", "else", "for", "foreach", "while", "switch", "catch", "return", "new", "throw":
		return true
	}
	return false
}

// After returns the part of the outline that follows a line.
func (o Outline) After(line int) Outline {
	o.entries = slices.DeleteFunc(slices.Clone(o.entries), func(e entry) bool { return e.line <= line })
	return o
}

// Text returns a row for each place, within maxBytes, and reports whether those are all. If room is short, it
// shortens the rows, then drops the innermost, and then keeps an even sample, so that the whole file is covered.
func (o Outline) Text(maxBytes int) (text string, complete bool) {
	entries := o.entries
	if text := rows(entries, wideEntry); len(text) <= maxBytes {
		return text, !o.partial
	}
	for {
		text = rows(entries, narrowEntry)
		if len(text) <= maxBytes {
			return text, !o.partial && len(entries) == len(o.entries)
		}
		outer := withoutInnermost(entries)
		// A class with many methods would be left with one row.
		if len(rows(outer, narrowEntry)) >= maxBytes/2 {
			entries = outer
			continue
		}
		entries = sample(entries, min(len(entries)*maxBytes/len(text), len(entries)-1), outer)
	}
}

func withoutInnermost(entries []entry) []entry {
	deepest := slices.MaxFunc(entries, func(a, b entry) int { return a.depth - b.depth }).depth
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.depth == deepest })
}

// sample returns count of the entries, evenly spread. Those in always are among them, if count leaves room for that.
func sample(entries []entry, count int, always []entry) []entry {
	if len(always) > count {
		always = nil
	}
	others := len(entries) - len(always)
	wanted := count - len(always)
	var kept []entry
	passed := 0
	for _, e := range entries {
		if len(always) > 0 && always[0].line == e.line {
			kept = append(kept, e)
			always = always[1:]
			continue
		}
		passed++
		if passed*wanted/others > (passed-1)*wanted/others {
			kept = append(kept, e)
		}
	}
	return kept
}

func rows(entries []entry, width int) string {
	var text strings.Builder
	for _, e := range entries {
		row := strings.TrimRightFunc(strings.TrimSuffix(e.text, "{"), unicode.IsSpace)
		if len(row) > width {
			row = output.Prefix(row, width) + "..."
		}
		fmt.Fprintf(&text, "%d: %s\n", e.line, row)
	}
	return text.String()
}
