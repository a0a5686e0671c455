package highlight

import (
	"strings"

	"github.com/alecthomas/chroma/v3"

	"github.com/pith/pith/internal/front/terminal/theme"
)

// A Stream colours code a line at a time, without waiting for later lines.
//
// chroma cannot resume, so each line is lexed behind the few earlier ones that
// decide its meaning. That keeps the cost of a line from growing with the code.
type Stream struct {
	theme *theme.Theme
	lexer chroma.Lexer
	// nested is set for a language in which a line's meaning depends on the lines that it is indented under.
	nested bool
	// total counts the bytes so far.
	total int

	// parents are the lines that the latest line is indented under.
	parents []string
	// openers are the lines that led into an unfinished comment or string, and open is its kind.
	openers []string
	open    chroma.TokenType
}

// maxContext bounds each of a stream's lists of earlier lines.
const maxContext = 8

// NewStream returns a stream for a language or a file name, or nil if it would
// add no colour.
func NewStream(t *theme.Theme, languageOrFileName string) *Stream {
	if !t.Coloured() {
		return nil
	}
	lexer := lexerFor(languageOrFileName)
	if lexer == nil {
		return nil
	}
	s := &Stream{theme: t, lexer: lexer}
	switch strings.ToLower(lexer.Config().Name) {
	case "json", "yaml", "css", "scss", "html", "xml", "vue", "svelte", "react", "typescript":
		s.nested = true
	}
	return s
}

// Line colours the next line.
func (s *Stream) Line(line string) string {
	painted, open := s.lex(line)
	s.total += len(line) + 1
	if len(line) <= maxLine {
		s.remember(line, open)
	}
	return painted
}

// Peek colours the start of the next line, and leaves the stream as it was.
func (s *Stream) Peek(line string) string {
	painted, _ := s.lex(line)
	return painted
}

// lex colours line. It also returns the kind of comment or string that line leaves open, or zero.
func (s *Stream) lex(line string) (painted string, open chroma.TokenType) {
	if line == "" || len(line) > maxLine || s.total >= maxTotal {
		return line, s.open
	}
	var text strings.Builder
	for _, lines := range [...][]string{s.parentsOf(line), s.openers, {line}} {
		for _, line := range lines {
			text.WriteString(line)
			text.WriteByte('\n')
		}
	}
	kinds := classify(s.lexer, text.String())
	if probe := kinds[text.Len()]; probe.InCategory(chroma.Comment) || probe.InSubCategory(chroma.LiteralString) {
		open = probe
	}
	return paint(s.theme, line, kinds[text.Len()-len(line)-1:]), open
}

func (s *Stream) remember(line string, open chroma.TokenType) {
	if s.nested && s.open == 0 && strings.TrimSpace(line) != "" {
		s.parents = s.parentsOf(line)
		// A tag whose attributes have lines of their own ends with one of them.
		last := len(s.parents) - 1
		if last >= 0 && isOpenTag(s.parents[last]) && strings.HasSuffix(line, ">") {
			s.parents[last] += ">"
		}
		if open == 0 && len(s.parents) < maxContext {
			s.parents = append(s.parents, line)
		}
	}
	switch {
	case open == 0 || len(s.openers) == maxContext:
		s.openers = nil
		open = 0
	case open != s.open:
		s.openers = append(s.openers, line)
	}
	s.open = open
}

func (s *Stream) parentsOf(line string) []string {
	parents := s.parents
	for s.open == 0 && len(parents) > 0 && indentOf(parents[len(parents)-1]) >= indentOf(line) {
		parents = parents[:len(parents)-1]
	}
	return parents
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func isOpenTag(line string) bool {
	return strings.HasPrefix(line[indentOf(line):], "<") && !strings.Contains(line, ">")
}
