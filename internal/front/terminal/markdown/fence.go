package markdown

import (
	"strings"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/highlight"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// A fence is a code block that has not been closed.
type fence struct {
	opts *Options
	// mark is the backticks or tildes that opened the block.
	mark string
	// column is where the mark stood, counted from the last quote mark.
	column int
	// quotes is the number of block quotes that the fence is in.
	quotes int
	// code highlights the lines. It is nil if they all get one colour.
	code *highlight.Stream
}

// A place says where a line is in relation to a fence.
type place uint8

const (
	inFence place = iota
	fenceEnd
	pastFence // The quote that held the fence is over.
)

// fenceLength returns the length of the fence that text opens, or 0.
func fenceLength(text string) int {
	if text == "" || !isOneOf(text[0], "`~") {
		return 0
	}
	n := runLength(text, text[:1])
	if n < 3 || strings.Contains(text[n:], text[:1]) {
		return 0
	}
	return n
}

func newFence(b block, opts *Options) *fence {
	n := fenceLength(b.text)
	f := &fence{opts: opts, mark: b.text[:n], quotes: b.quotes}
	for _, m := range b.markers {
		f.column += cells.Width(m.indent + m.text)
		if m.role == theme.MdQuoteBorder {
			f.column = 0
		}
	}
	f.column += cells.Width(b.indent)
	if opts.Base == "" {
		f.code = highlight.NewStream(opts.Theme, language(b.text[n:]))
	}
	return f
}

// language finds the language in such info as `go title="x"`, `rust,ignore`,
// `{.python}` or `ts:src/main.ts`.
func language(info string) string {
	info = strings.TrimLeft(info, " \t{.")
	if end := strings.IndexAny(info, " \t,:{}"); end >= 0 {
		return info[:end]
	}
	return info
}

// line styles the next line. If the line is not whole yet, the fence's state does not change.
func (f *fence) line(line string, whole bool) (string, place) {
	body := line
	for range f.quotes {
		var quoted bool
		body, quoted = strings.CutPrefix(strings.TrimLeft(body, spaces), ">")
		if !quoted {
			return "", pastFence
		}
	}
	prefix := f.opts.paint(theme.MdQuoteBorder, line[:len(line)-len(body)])

	indent, text := cutIndent(body)
	isOnlyMark := strings.HasPrefix(text, f.mark) && isBlank(strings.TrimLeft(text, f.mark[:1]))
	if isOnlyMark && cells.Width(indent) < f.column+codeIndent {
		return prefix + indent + f.opts.paint(theme.MdCodeBlockBorder, text), fenceEnd
	}
	if body != "" {
		prefix += f.opts.CodeIndent
	}
	if f.code == nil {
		return prefix + f.opts.paint(theme.MdCodeBlock, body), inFence
	}
	// The lexer must not see the indentation of a list: a diff's signs and the
	// end of a here-document count only in the first column.
	margin := min(len(indent), f.column)
	prefix += body[:margin]
	body = body[margin:]
	if whole {
		return prefix + f.code.Line(body), inFence
	}
	return prefix + f.code.Peek(body), inFence
}
