package history

import (
	"slices"

	"github.com/pith/pith/llm"
)

// Prompt is the context as a provider takes it.
type Prompt struct {
	System   string
	Messages []*llm.Message
	// Epoch stays the same while System does and Messages merely grows. It is
	// zero if Messages ends in some that were made up for this one request.
	Epoch int
	// Tokens estimates its size.
	Tokens int
}

// Prompt returns the context for a request. Its cost does not depend on the
// length of the history.
func (l *Log) Prompt() Prompt {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &l.context
	p := Prompt{System: c.system.text, Messages: c.transcript.complete(), Epoch: c.epoch}
	p.Tokens, _ = c.tokens()
	if len(p.Messages) > len(c.transcript.messages) {
		p.Epoch = 0
	}
	return p
}

// SetIncomingPrefix puts a text before each of the user's messages when it is sent.
func (l *Log) SetIncomingPrefix(prefix string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if prefix != l.incomingPrefix {
		l.incomingPrefix = prefix
		l.rebuild()
	}
}

// Before returns the context up to a message, for a request that replaces it.
func (l *Log) Before(entryID string) []*llm.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.context.nodes, int(l.byID[entryID]))
	if at < 0 {
		at = len(l.context.messages)
	}
	return l.before(at)
}

// before returns what the first count messages of the context amount to.
func (l *Log) before(count int) []*llm.Message {
	t := transcript{prefix: l.incomingPrefix}
	for _, m := range l.context.messages[:count] {
		t.add(m, false)
	}
	return t.complete()
}
