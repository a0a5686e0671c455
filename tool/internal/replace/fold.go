package replace

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// level says which differences a match overlooks. Each includes those before.
type level int

const (
	exact level = iota
	lineEndings
	// typography covers spaces at the ends of lines, the kinds of quote, dash and
	// space, and bytes that are not UTF-8.
	typography
	indentation
)

const byteOrderMark = "\uFEFF"

// line is a line, or the piece of one with which a text starts or ends, split so
// that a match at some level need only agree in the body.
type line struct {
	indent, body, trail, ending string
}

// splitLine takes a line with its ending, if it has one.
func splitLine(text string, level level) line {
	l := line{body: text}
	if body, ok := strings.CutSuffix(text, "\n"); ok {
		l.body = strings.TrimSuffix(body, "\r")
		l.ending = text[len(l.body):]
	}
	if level >= typography {
		body := strings.TrimRightFunc(l.body, isBlank)
		l.trail = l.body[len(body):]
		l.body = body
	}
	if level >= indentation {
		body := strings.TrimLeftFunc(l.body, isBlank)
		l.indent = l.body[:len(l.body)-len(body)]
		l.body = body
	}
	return l
}

// splitLines returns one line more than text has line feeds.
func splitLines(text string, level level) []line {
	var lines []line
	for piece := range strings.SplitAfterSeq(text, "\n") {
		lines = append(lines, splitLine(piece, level))
	}
	return lines
}

func isBlank(r rune) bool { return r == '\t' || r == '\r' || plain(r) == ' ' }

// plain returns the character that a model is likely to write for r.
func plain(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case r >= '‘' && r <= '‛':
		return '\''
	case r >= '“' && r <= '‟':
		return '"'
	case r >= '\u2010' && r <= '\u2015', r == '\u2212':
		return '-'
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

// nextChar returns the plain form of text's first character, and its width. A
// run of bad bytes and U+FFFD is one character, as decoders count them
// differently.
func nextChar(text string) (rune, int) {
	first, width := utf8.DecodeRuneInString(text)
	for first == utf8.RuneError && width < len(text) {
		r, size := utf8.DecodeRuneInString(text[width:])
		if r != utf8.RuneError {
			break
		}
		width += size
	}
	return plain(first), width
}

// fold returns what must agree for texts to match at a level: the bodies of the
// lines, joined by line feeds.
func fold(text string, level level) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for piece := range strings.Lines(text) {
		l := splitLine(piece, level)
		folded.WriteString(foldChars(l.body, level))
		if l.ending != "" {
			folded.WriteByte('\n')
		}
	}
	return folded.String()
}

func foldChars(text string, level level) string {
	if level < typography || !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	folded := make([]byte, 0, len(text))
	for text != "" {
		r, width := nextChar(text)
		folded = utf8.AppendRune(folded, r)
		text = text[width:]
	}
	return string(folded)
}

// unfoldedWidth returns how many bytes of text fold to n bytes.
func unfoldedWidth(text string, n int, level level) int {
	if level < typography {
		return n
	}
	offset := 0
	for n > 0 && offset < len(text) {
		r, width := nextChar(text[offset:])
		n -= utf8.RuneLen(r)
		offset += width
	}
	return offset
}
