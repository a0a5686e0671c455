// Package status tells the user on standard error what a run without an
// interface is doing, when there is something to tell.
package status

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

// A wait is mentioned after firstMention, and then once in each mentionEvery.
const (
	firstMention = 10 * time.Second
	mentionEvery = time.Minute
)

// Reporter writes lines of plain text. Its methods may be called concurrently.
type Reporter struct {
	mu        sync.Mutex
	out       io.Writer
	mentioned time.Duration
}

// New returns a reporter that writes to out.
func New(out io.Writer) *Reporter { return &Reporter{out: out} }

// Say writes a line.
func (r *Reporter) Say(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = fmt.Fprintln(r.out, "pith:", plain.Text(text)) // There is nowhere else to report a failure.
}

// Event reports notices, retries and long waits.
func (r *Reporter) Event(e llm.Event) {
	switch e.Type {
	case llm.Notice:
		r.Say(e.Text)
	case llm.RetryStart, llm.SummaryRetry:
		r.Say(plain.Retry(e.Err, e.Attempt, e.MaxAttempts, e.Delay))
	case llm.CompactionEnd:
		if e.Text == "manual" { // A command reports its own failure.
			return
		}
		if c := e.Compaction; c != nil {
			r.Say(fmt.Sprintf("compacted the history from %d to about %d tokens", c.TokensBefore, c.TokensAfter))
		} else if e.Err != nil {
			r.Say(e.Err.Error())
		}
	case llm.TurnStart, llm.CompactionStart:
		r.mentioned = 0
	case llm.ModelWaiting:
		r.waiting(e.Delta.Progress)
	}
}

func (r *Reporter) waiting(p llm.Progress) {
	if p.Elapsed < firstMention || r.mentioned > 0 && p.Elapsed < r.mentioned+mentionEvery {
		return
	}
	r.mentioned = p.Elapsed
	text := fmt.Sprintf("waiting for the model: %v so far", p.Elapsed.Round(time.Second))
	if p.Processed < p.Total {
		text += fmt.Sprintf(", %d of %d prompt tokens read", p.Processed, p.Total)
	}
	r.Say(text)
}
