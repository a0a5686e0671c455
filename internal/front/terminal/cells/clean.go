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

	line        []byte // This is the unfinished line, without styles.
	spans       []span
	style       style
	atLineStart bool   // A carriage return has come, and no text since.
	partialRune string // These are the first bytes of a character that a Write has cut.
	escape      escape
}

// A span is the style of a line from start on.
type span struct {
	start int
	style style
}

// Write takes more text and returns the lines that it ends.
func (c *Cleaner) Write(text string) (lines []string) {
	text = c.partialRune + text
	c.partialRune = ""
	for text != "" {
		if n := printableASCII(text); n > 0 && c.escape.state == outside {
			c.prepareForText()
			c.line = append(c.line, text[:n]...)
			text = text[n:]
			continue
		}
		if !utf8.FullRuneInString(text) {
			c.partialRune = text
			break
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		if r == '\n' {
			lines = append(lines, c.endLine())
		} else {
			c.addRune(r)
		}
	}
	return lines
}

// Unfinished returns the text of the line that has not ended, without styles.
// It is valid until the next call of another method.
func (c *Cleaner) Unfinished() []byte { return c.line }

// Close returns the last line, unless that is empty.
func (c *Cleaner) Close() []string {
	if c.partialRune != "" {
		c.partialRune = ""
		c.addRune(utf8.RuneError)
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

func (c *Cleaner) addRune(r rune) {
	kind := c.escape.next(r)
	switch {
	case kind == command:
		c.applyCommand(r, string(c.escape.parameters))
	case kind == inSequence:
	case r == '\r':
		c.atLineStart = true
	case r == '\b' && !c.atLineStart:
		_, size := utf8.DecodeLastRune(c.line)
		c.truncate(len(c.line) - size)
	case r == '\t' || !unicode.IsControl(r):
		c.prepareForText()
		c.line = utf8.AppendRune(c.line, r)
	}
}

// applyCommand applies colours, and the commands with which progress bars redraw their line.
func (c *Cleaner) applyCommand(final rune, parameters string) {
	switch {
	case final == 'm' && c.KeepColour:
		c.style.apply(parameters)
	case final == 'G' && (parameters == "" || parameters == "0" || parameters == "1"):
		c.atLineStart = true
	case final == 'K' && c.atLineStart:
		c.truncate(0)
	}
}

// prepareForText clears the line after a carriage return, and starts a span if the style has changed.
func (c *Cleaner) prepareForText() {
	if c.atLineStart {
		c.atLineStart = false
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
	c.atLineStart = false
	c.escape.state = outside
	return out.String()
}
