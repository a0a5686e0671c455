package tool

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/tool/output"
)

// Base64 and the like mean nothing to a model, and one plot in a notebook would fill a small
// context. So read shows a note in their place. Shorter runs, such as hashes and keys, stay.
const (
	minEncodedRun = 512
	// Data that is wrapped counts from minWrappedLines of one width, which is at least minWrappedWidth.
	minWrappedLines = 20
	minWrappedWidth = 60
)

func encodedNote(size int) string {
	return fmt.Sprintf("[%s of encoded data left out]", output.Size(int64(size)))
}

// encodedRun counts the characters in a run of those that encodings use.
type encodedRun struct{ size, upper, lower, digits, escapes int }

// add takes in a character, and reports false for one that ends the run.
func (r *encodedRun) add(c byte) bool {
	switch {
	case 'A' <= c && c <= 'Z':
		r.upper++
	case 'a' <= c && c <= 'z':
		r.lower++
	case '0' <= c && c <= '9':
		r.digits++
	case c == '\\':
		// JSON has the line breaks of wrapped data as \n.
		r.escapes++
	case strings.IndexByte("+/=-_", c) < 0:
		return false
	}
	r.size++
	return true
}

// isData tells data from a long word, a long number, and text that is written as escapes.
func (r encodedRun) isData() bool {
	return r.size >= minEncodedRun && r.digits > 0 && r.upper+r.lower > 0 && r.escapes*20 < r.size
}

// mixesCases tells a line of base64, which has about as many capitals as small letters, from a path or the name of a constant.
func (r encodedRun) mixesCases() bool {
	return r.upper*4 >= r.size && r.lower*10 >= r.size
}

// lineFilter takes one line in pieces, and keeps its start with notes in place of encoded data.
type lineFilter struct {
	// limit is the size beyond which nothing more is kept.
	limit int
	kept  []byte
	run   encodedRun
	// runStart is where run begins in kept.
	runStart int
}

// add reports false once the rest of the line would make no difference.
func (f *lineFilter) add(piece []byte) bool {
	for _, c := range piece {
		inRun := f.run.add(c)
		if !inRun {
			f.endRun()
		}
		if len(f.kept) <= f.limit {
			f.kept = append(f.kept, c)
		} else if !inRun {
			return false
		}
		if !inRun {
			f.runStart = len(f.kept)
		}
	}
	return true
}

func (f *lineFilter) endRun() {
	if f.run.isData() {
		f.kept = append(f.kept[:f.runStart], encodedNote(f.run.size)...)
	}
	f.run = encodedRun{}
}

func (f *lineFilter) line() string {
	f.endRun()
	return string(f.kept)
}

// page collects lines, with one note in place of each block of wrapped data.
type page struct {
	text []byte
	// The latest lines form a block that starts at blockStart in text, and whose lines all have blockWidth bytes.
	blockStart, blockWidth, blockLines int
}

// add appends a line, unless the page would then be over maxBytes.
func (p *page) add(line string, maxBytes int) bool {
	run, wrapped := wrappedRun(line)
	switch {
	case wrapped && len(line) == p.blockWidth:
		p.blockLines++
	case wrapped && run.mixesCases():
		p.blockStart = len(p.text)
		p.blockWidth = len(line)
		p.blockLines = 1
	default:
		p.blockWidth = 0
		p.blockLines = 0
	}
	if p.blockLines >= minWrappedLines {
		p.text = append(p.text[:p.blockStart], encodedNote(p.blockLines*p.blockWidth)+"\n"...)
		return true
	}
	if len(p.text)+len(line) > maxBytes {
		return false
	}
	p.text = append(p.text, line...)
	return true
}

// wrappedRun reports whether a line could be one of wrapped data, bare or as a string in a list.
func wrappedRun(line string) (run encodedRun, ok bool) {
	for _, c := range []byte(strings.Trim(line, " \t\r\n\"',")) {
		if !run.add(c) {
			return run, false
		}
	}
	return run, run.size >= minWrappedWidth
}

// withoutEncodedData returns a whole text as read would show it.
func withoutEncodedData(text string) string {
	var shown page
	for line := range strings.Lines(text) {
		if len(line) >= minEncodedRun {
			filter := lineFilter{limit: len(line)}
			filter.add([]byte(line))
			line = filter.line()
		}
		shown.add(line, len(text))
	}
	return string(shown.text)
}

func hasEncodedData(text string) bool { return len(withoutEncodedData(text)) != len(text) }
