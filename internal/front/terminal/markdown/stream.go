// Package markdown styles a model's Markdown for a terminal, as it streams in.
//
// The result is meant to be copied from scrollback. So, except in tables, each
// source line gives one line, with its own indentation and markers, and it is
// final as soon as it ends. Whatever is not clearly markup stays as written.
//
// That is why there is no CommonMark parser here. One needs a whole block
// before it can say what any line of it means, and it takes characters out of
// text such as __init__.py, 2*3*4, C:\*.txt and &amp;.
package markdown

import (
	"strings"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// Options say how to render. Only Theme is required.
type Options struct {
	Theme *theme.Theme

	// Width returns the cells that a table or a rule may take; by default 80.
	// Nothing else is fitted to a width.
	Width func() int

	// Base, if set, is the one colour of everything, code included.
	Base theme.Role

	// CodeIndent goes before each line of a code block that is not empty.
	CodeIndent string

	// LinkPath, if set, returns shown as a link to the file of this name, if there is one. It is asked for each span of code.
	LinkPath func(name, shown string) string
}

func (o *Options) width() int {
	if o.Width == nil {
		return 80
	}
	return o.Width()
}

func (o *Options) paint(role theme.Role, text string) string {
	if o.Base != "" {
		role = o.Base
	}
	// Colour alone would not tell thinking from a tool's output.
	if role == theme.ThinkingText {
		text = o.Theme.Italic(text)
	}
	return o.Theme.Paint(role, text)
}

// Render renders a whole text. A [Stream] gives the same lines, however the text is cut into pieces.
func Render(text string, opts Options) []string {
	s := NewStream(opts)
	return append(s.Write(text), s.Close()...)
}

// A Stream renders one text. Escape sequences in the text never get through,
// and blank lines at its start and end are dropped.
type Stream struct {
	opts    Options
	cleaner cells.Cleaner
	out     []string // These lines are final, and not yet returned.
	started bool     // At least one line has been final.
	context blockContext

	// At most one of these is set.
	blanks []string // These blank lines count only if text follows.
	header string   // This line heads a table if the next one is a delimiter row.
	table  *table
	fence  *fence

	tail tail
}

// NewStream returns an empty stream.
func NewStream(opts Options) *Stream { return &Stream{opts: opts} }

// Write adds text, cut anywhere, and returns the lines that are now final.
// Its cost depends on the length of delta, on average, and not on earlier text.
func (s *Stream) Write(delta string) (finished []string) {
	for _, line := range s.cleaner.Write(delta) {
		s.addLine(line)
	}
	finished = s.out
	s.out = nil
	return finished
}

// Close ends the text and returns its remaining lines.
func (s *Stream) Close() (finished []string) {
	for _, line := range s.cleaner.Close() {
		s.addLine(line)
	}
	s.flushTable()
	finished = s.out
	*s = Stream{opts: s.opts}
	return finished
}

// addLine handles a whole source line.
func (s *Stream) addLine(line string) {
	s.tail = tail{}
	if s.continueFence(line) || s.continueTable(line) {
		return
	}
	s.flushTable()
	if isBlank(line) {
		if s.started {
			s.blanks = append(s.blanks, line)
		}
		s.context.inParagraph = false
		return
	}
	s.emit(s.blanks...)
	s.blanks = nil

	b := s.context.parse(line)
	s.context.enter(b)
	if b.kind == paragraph && mayHeadTable(b) {
		s.header = line
		return
	}
	if b.kind == fenceStart {
		s.fence = newFence(b, &s.opts)
	}
	s.emit(s.opts.block(b))
}

func (s *Stream) continueFence(line string) bool {
	if s.fence == nil {
		return false
	}
	styled, place := s.fence.line(line, true)
	if place != inFence {
		s.fence = nil
	}
	if place != pastFence {
		s.emit(styled)
	}
	return place != pastFence
}

func (s *Stream) continueTable(line string) bool {
	if s.header != "" {
		s.table = newTable(s.header, line, &s.opts)
		if s.table != nil {
			s.header = ""
		}
		return s.table != nil
	}
	if s.table == nil || !s.table.accepts(line) {
		return false
	}
	s.emit(s.table.add(line)...)
	return true
}

// flushTable makes final what was waiting for a table to start or to end.
func (s *Stream) flushTable() {
	if s.header != "" {
		s.emit(s.opts.inline(s.header, ""))
	}
	if s.table != nil {
		s.emit(s.table.flush()...)
	}
	s.header = ""
	s.table = nil
}

func (s *Stream) emit(lines ...string) {
	s.out = append(s.out, lines...)
	if len(lines) > 0 {
		s.started = true
	}
}

func isBlank(line string) bool { return strings.TrimLeft(line, spaces) == "" }
