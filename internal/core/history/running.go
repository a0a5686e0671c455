package history

import (
	"slices"

	"github.com/pith/pith/llm"
)

// WhileRunning returns the messages of [Log.Prompt] for a request beside a run, and reports whether they end in open calls.
// A call that has no result is not said to be interrupted, but to be still running.
func (l *Log) WhileRunning() (messages []*llm.Message, hasOpenCalls bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.context.transcript
	t.results = slices.Clone(t.results)
	for i, result := range t.results {
		if result == nil {
			t.results[i] = errorResult(t.calls[i], "No result yet: the call is still running.")
			t.results[i].IsError = false
		}
	}
	return t.complete(), len(t.calls) > 0
}
