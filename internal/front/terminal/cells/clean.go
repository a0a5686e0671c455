package cells

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean turns text from a model, tool or file into lines that are safe to show.
//
// What follows a carriage return replaces its line, a backspace takes back a
// character, and other control characters and escape sequences are dropped; a
// sequence that is never terminated ends with its line. With keepColour, colours
// and harmless attributes stay, opened and closed anew on each line. A newline
// at the very end adds no line.
func Clean(text string, keepColour bool) []string {
	c := Cleaner{KeepColour: keepColour}
	return append(c.Write(text), c.Close()...)
}

// A Cleaner is [Clean] for text that comes in pieces, cut anywhere.
// The zero value is ready to use.
type Cleaner struct {
	KeepColour bool

	line     []byte // the unfinished line, without styles
	spans    []span
	style    style
	returned bool   // a carriage return came, and no text since
	cut      string // the first bytes of a character
	escape   escape
}

// A span is the style of a line from start on.
type span struct {
	start int
	style style
}

// Write takes more text and returns the lines that it ends.
func (c *Cleaner) Write(text string) (lines []string) {
	text = c.cut + text
	c.cut = ""
	for text != "" {
		if n := printableASCII(text); n > 0 && c.escape.state == outside {
			c.prepare()
			c.line = append(c.line, text[:n]...)
			text = text[n:]
			continue
		}
		if !utf8.FullRuneInString(text) {
			c.cut = text
			break
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		if r == '\n' {
			lines = append(lines, c.endLine())
		} else {
			c.take(r)
		}
	}
	return lines
}

// Unfinished returns the text of the line that has not ended, without styles.
// It is valid until the next call of another method.
func (c *Cleaner) Unfinished() []byte { return c.line }

// Close returns the last line, unless that is empty.
func (c *Cleaner) Close() []string {
	if c.cut != "" {
		c.cut = ""
		c.take(utf8.RuneError)
	}
	if line := c.endLine(); line != "" {
		return []string{line}
	}
	return nil
}

func printableASCII(text string) int {
	n := 0
	for n < len(text) && text[n] >= ' ' && text[n] <= '~' {
		n++
	}
	return n
}

func (c *Cleaner) take(r rune) {
	switch kind := c.escape.next(r); {
	case kind == command:
		c.obey(r, string(c.escape.parameters))
	case kind == swallowed:
	case r == '\r':
		c.returned = true
	case r == '\b' && !c.returned:
		_, size := utf8.DecodeLastRune(c.line)
		c.truncate(len(c.line) - size)
	case r == '\t' || !unicode.IsControl(r):
		c.prepare()
		c.line = utf8.AppendRune(c.line, r)
	}
}

// obey follows colours, and the commands with which progress bars start over.
func (c *Cleaner) obey(final rune, parameters string) {
	switch {
	case final == 'm' && c.KeepColour:
		c.style.apply(parameters)
	case final == 'G' && (parameters == "" || parameters == "0" || parameters == "1"):
		c.returned = true
	case final == 'K' && c.returned:
		c.truncate(0)
	}
}

// prepare makes the line ready for more text.
func (c *Cleaner) prepare() {
	if c.returned {
		c.returned = false
		c.truncate(0)
	}
	var last style
	if len(c.spans) > 0 {
		last = c.spans[len(c.spans)-1].style
	}
	if shown := c.style.withoutBackground(); shown != last {
		c.spans = append(c.spans, span{len(c.line), shown})
	}
}

func (c *Cleaner) truncate(length int) {
	c.line = c.line[:length]
	for len(c.spans) > 0 && c.spans[len(c.spans)-1].start >= length {
		c.spans = c.spans[:len(c.spans)-1]
	}
}

func (c *Cleaner) endLine() string {
	var out strings.Builder
	out.Grow(len(c.line))
	var last span
	for _, s := range c.spans {
		out.Write(c.line[last.start:s.start])
		last.style.change(&out, s.style)
		last = s
	}
	out.Write(c.line[last.start:])
	last.style.change(&out, style{})
	c.truncate(0)
	c.returned = false
	c.escape.state = outside
	return out.String()
}
