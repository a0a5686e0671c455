package history

import (
	"cmp"

	"github.com/pith/pith/llm"
)

// A rough measure, used until the server has counted.
const (
	bytesPerToken = 4
	bytesPerImage = 1200 * bytesPerToken
)

// Tokens returns the size of the context: the server's last count, plus an
// estimate for what came after. Measured is false if it is all an estimate.
func (l *Log) Tokens() (tokens int, measured bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.tokens()
}

func (c *branchContext) tokens() (tokens int, measured bool) {
	t := &c.transcript
	if t.measured > 0 {
		return t.measured + c.scale().tokens(t.size-t.measuredSize), true
	}
	return c.scale().tokens(c.system.size() + t.size), false
}

// Scale turns lengths into tokens. It is the number of bytes in one.
type Scale float64

// Scale goes by the server's last count, within what real text can have.
func (l *Log) Scale() Scale {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.scale()
}

func (c *branchContext) scale() Scale {
	t := &c.transcript
	if t.measured <= 0 {
		return cmp.Or(c.lastScale, bytesPerToken)
	}
	observed := Scale(c.system.size()+t.measuredSize) / Scale(t.measured)
	return min(max(observed, 1), bytesPerToken)
}

func (s Scale) tokens(bytes int) int { return int(Scale(bytes) / s) }

// Tokens estimates the size of messages.
func (s Scale) Tokens(messages ...*llm.Message) int {
	bytes := 0
	for _, m := range messages {
		bytes += sizeOf(m)
	}
	return s.tokens(bytes)
}

// sizeOf returns about how many bytes a message takes up in a prompt.
func sizeOf(m *llm.Message) int {
	size := len(m.Summary) + len(m.Command) + len(m.Output)
	for _, b := range m.Content {
		size += len(b.Text) + len(b.Name) + len(b.Arguments)
		if b.Type == llm.BlockImage {
			size += bytesPerImage
		}
	}
	return size
}

// Compacted returns the size in tokens that the latest compaction left, or zero.
func (l *Log) Compacted() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.context.compacted
}

// Overhead estimates the tokens of the system prompt and the tools.
func (l *Log) Overhead() (system, tools int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.context.system
	scale := l.context.scale()
	return scale.tokens(len(s.text)), scale.tokens(s.size() - len(s.text))
}
