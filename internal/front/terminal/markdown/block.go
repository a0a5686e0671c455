package markdown

import (
	"strings"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

const (
	spaces = " \t"

	codeIndent = 4 // This much indentation makes a line code.
	maxMarkers = 16
	ruleWidth  = 24
)

// A block is a source line that is not in a fence or a table, taken apart.
type block struct {
	kind    kind
	markers []marker
	quotes  int    // This many of the markers are quote marks.
	indent  string // These are the spaces after the markers.
	text    string // This is the rest of the line.
}

type kind uint8

const (
	paragraph kind = iota
	heading
	rule
	fenceStart
	indentedCode
)

// A marker is a quote mark, a list's bullet or number, or a task's box.
type marker struct {
	indent, text string
	role         theme.Role
}

// A blockContext is what earlier lines decide about the next one.
type blockContext struct{ inList, inParagraph bool }

func (c blockContext) parse(line string) block {
	var b block
	b.indent, b.text = cutIndent(line)
	deep := !c.inList && cells.Width(b.indent) >= codeIndent
	if deep && !c.inParagraph && fenceLength(b.text) == 0 && bulletLength(b.text) == 0 {
		b.kind = indentedCode
		return b
	}
	for len(b.markers) < maxMarkers && !isRule(b.text) {
		if !b.takeMarker() {
			break
		}
	}
	switch {
	case fenceLength(b.text) > 0:
		b.kind = fenceStart
	case deep:
		// A deeply indented line is neither a rule nor a heading.
	case isRule(b.text):
		b.kind = rule
	case headingLevel(b.text) > 0 && len(b.markers) == b.quotes: // A line such as "- # of files" is not a heading.
		b.kind = heading
	}
	return b
}

func (c *blockContext) enter(b block) {
	c.inParagraph = b.kind == paragraph
	if len(b.markers) > b.quotes {
		c.inList = true
	} else if b.indent == "" {
		c.inList = false
	}
}

// takeMarker moves a marker from the start of the text, if one is there.
func (b *block) takeMarker() bool {
	length := bulletLength(b.text)
	role := theme.MdListBullet
	afterBullet := len(b.markers) > 0 && b.markers[len(b.markers)-1].role == theme.MdListBullet
	switch {
	case strings.HasPrefix(b.text, ">") && !strings.HasPrefix(b.text, ">="):
		length = 1
		role = theme.MdQuoteBorder
		b.quotes++
	case afterBullet && strings.HasPrefix(b.text, "[ ] "):
		length = len("[ ]")
	case afterBullet && (strings.HasPrefix(b.text, "[x] ") || strings.HasPrefix(b.text, "[X] ")):
		length = len("[x]")
		role = theme.Success
	case length == 0:
		return false
	}
	b.markers = append(b.markers, marker{indent: b.indent, text: b.text[:length], role: role})
	b.indent, b.text = cutIndent(b.text[length:])
	return true
}

func cutIndent(line string) (indent, text string) {
	text = strings.TrimLeft(line, spaces)
	return line[:len(line)-len(text)], text
}

// runLength counts the bytes at the start of text that are in set.
func runLength(text, set string) int { return len(text) - len(strings.TrimLeft(text, set)) }

// bulletLength returns the length of the "-" or "12." that starts text, or 0.
func bulletLength(text string) int {
	digits := runLength(text, "0123456789")
	signs := "-*+"
	if digits > 0 {
		signs = ".)"
	}
	if digits > 9 || len(text) < digits+2 {
		return 0
	}
	if !isOneOf(text[digits], signs) || !isOneOf(text[digits+1], spaces) {
		return 0
	}
	return digits + 1
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isRule(text string) bool {
	if text == "" || !isOneOf(text[0], "-*_") {
		return false
	}
	sign := text[:1]
	return runLength(text, sign+spaces) == len(text) && strings.Count(text, sign) >= 3
}

func headingLevel(text string) int {
	level := runLength(text, "#")
	if level > 6 || isBlank(text[level:]) || !isOneOf(text[level], spaces) {
		return 0
	}
	return level
}

// block styles a line.
func (o *Options) block(b block) string {
	var out strings.Builder
	for _, m := range b.markers {
		out.WriteString(m.indent)
		out.WriteString(o.paint(m.role, m.text))
	}
	out.WriteString(b.indent)
	switch b.kind {
	case heading:
		out.WriteString(o.heading(b.text))
	case rule:
		width := max(min(ruleWidth, o.width()/2), 1)
		out.WriteString(o.paint(theme.MdHr, strings.Repeat("─", width)))
	case fenceStart:
		out.WriteString(o.paint(theme.MdCodeBlockBorder, b.text))
	case indentedCode:
		out.WriteString(o.paint(theme.MdCodeBlock, b.text))
	case paragraph:
		var role theme.Role
		if b.quotes > 0 {
			role = theme.MdQuote
		}
		out.WriteString(o.inline(b.text, role))
	}
	return out.String()
}

// heading keeps the # marks, dimmed: a terminal has no other way to show six
// levels, and a line that only looks like a heading loses nothing.
func (o *Options) heading(text string) string {
	level := headingLevel(text)
	gap, title := cutIndent(text[level:])
	return o.paint(theme.Dim, text[:level]) + gap + o.Theme.Bold(o.inline(title, theme.MdHeading))
}
