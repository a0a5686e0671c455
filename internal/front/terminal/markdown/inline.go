package markdown

import (
	"strings"

	"github.com/pith/pith/internal/front/terminal/theme"
)

// styleFlags say how one byte of a line is shown.
type styleFlags uint8

const (
	hidden styleFlags = 1 << iota
	gap               // The byte is shown as a space.
	bold
	italic
	struck
	code
	linkText
	linkTarget
)

const (
	// maxOpen bounds the emphases and brackets that wait to be closed, and
	// maxTicks the backticks around code. Both keep the work on a line linear.
	maxOpen  = 16
	maxTicks = 4
)

// A scanner finds the markup within a line, in one pass.
type scanner struct {
	text      string
	flags     []styleFlags
	keepTicks bool
	openers   []opener
	brackets  []int
	spans     codeSpans
}

// inline styles the text of a line, which has the colour of role where markup
// gives it no other.
func (o *Options) inline(text string, role theme.Role) string {
	if !strings.ContainsAny(text, "*_~`[") && !strings.Contains(text, "://") {
		return o.paint(role, text)
	}
	// Where code has no colour of its own, its backticks must tell it apart.
	s := scanner{text: text, flags: make([]styleFlags, len(text)), keepTicks: o.Base != "" || !o.Theme.Coloured()}
	s.scan()

	var out strings.Builder
	for start := 0; start < len(text); {
		end := start + 1
		for end < len(text) && s.flags[end] == s.flags[start] {
			end++
		}
		out.WriteString(o.show(text[start:end], s.flags[start], role))
		start = end
	}
	return out.String()
}

func (o *Options) show(text string, flags styleFlags, role theme.Role) string {
	switch {
	case flags&hidden != 0:
		return ""
	case flags&gap != 0:
		return " "
	case flags&linkTarget != 0:
		role = theme.MdLinkURL
	case flags&code != 0:
		role = theme.MdCode
	case flags&linkText != 0:
		role = theme.MdLink
	}
	if flags&(code|linkTarget) != 0 && o.LinkPath != nil {
		text = o.LinkPath(strings.Trim(text, "`()"), text)
	}
	if flags&bold != 0 {
		text = o.Theme.Bold(text)
	}
	if flags&italic != 0 {
		text = o.Theme.Italic(text)
	}
	if flags&struck != 0 {
		text = o.Theme.Strike(text)
	}
	if flags&linkText != 0 {
		text = o.Theme.Underline(text)
	}
	return o.paint(role, text)
}

func (s *scanner) scan() {
	for i := 0; i < len(s.text); {
		switch s.text[i] {
		case '\\':
			// A backslash disarms markup, but stays: paths and patterns need it.
			i++
			if i < len(s.text) && isOneOf(s.text[i], "\\*_~`[]") {
				i++
			}
		case '`':
			i = s.code(i)
		case '*', '_', '~':
			i = s.emphasis(i)
		case '[':
			s.brackets = push(s.brackets, i)
			i++
		case ']':
			i = s.link(i)
		case 'h':
			i = s.address(i)
		default:
			i++
		}
	}
}

func (s *scanner) mark(start, end int, flags styleFlags) {
	for i := start; i < end; i++ {
		s.flags[i] |= flags
	}
}

// push adds to a stack, which forgets its oldest entry when it is full.
func push[T any](stack []T, entry T) []T {
	if len(stack) == maxOpen {
		stack = append(stack[:0], stack[1:]...)
	}
	return append(stack, entry)
}

// code handles the backticks at start, and returns where to go on.
func (s *scanner) code(start int) int {
	ticks, end := s.spans.at(s.text, start)
	if end == 0 {
		return start + ticks
	}
	s.mark(start, end, code)
	inner := s.text[start+ticks : end-ticks]
	if !s.keepTicks && !isBlank(inner) {
		if ticks > 1 && inner[0] == ' ' && inner[len(inner)-1] == ' ' {
			ticks++
		}
		s.mark(start, start+ticks, hidden)
		s.mark(end-ticks, end, hidden)
	}
	return end
}

// codeSpans finds the code spans of one line, from left to right. It remembers
// which numbers of backticks have no further match, and does not search again.
type codeSpans struct{ unmatched [maxTicks + 1]bool }

// at returns the number of backticks at start, and the end of their span or 0.
func (c *codeSpans) at(text string, start int) (ticks, end int) {
	ticks = runLength(text[start:], "`")
	if ticks > maxTicks || c.unmatched[ticks] {
		return ticks, 0
	}
	end = start + ticks
	for {
		next := strings.IndexByte(text[end:], '`')
		if next < 0 {
			c.unmatched[ticks] = true
			return ticks, 0
		}
		run := runLength(text[end+next:], "`")
		end += next + run
		if run == ticks {
			return ticks, end
		}
	}
}
