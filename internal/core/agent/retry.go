package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pith/pith/llm"
)

// Retry says how failures that can heal are tried again. The zero value tries
// without limit, after 2 s at first and then twice as long each time, up to 30 s.
type Retry struct {
	Disabled bool
	// MaxRetries, if above zero, limits the retries of one request.
	MaxRetries            int
	BaseDelay, MaxBackoff time.Duration
}

// erraticRetries bounds the retries of a failure that may well be for good.
const erraticRetries = 3

// Tries counts the retries of one request.
type Tries struct {
	Count int
	// Limit is the count at which the latest failure will stand; zero for never.
	Limit   int
	erratic int
}

// Next says whether to try again after err, and how long to wait first.
func (t *Tries) Next(policy Retry, err error) (delay time.Duration, again bool) {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || policy.Disabled || failure.Kind != llm.Transient && failure.Kind != llm.Erratic {
		return 0, false
	}
	t.Limit = policy.MaxRetries
	if failure.Kind == llm.Erratic {
		limit := t.Count + erraticRetries - t.erratic
		t.Limit = min(limit, cmp.Or(policy.MaxRetries, limit))
		t.erratic++
	}
	if t.Limit > 0 && t.Count >= t.Limit {
		return 0, false
	}
	ceiling := cmp.Or(policy.MaxBackoff, 30*time.Second)
	delay = cmp.Or(policy.BaseDelay, 2*time.Second)
	for i := 0; i < t.Count && delay < ceiling; i++ {
		delay *= 2
	}
	t.Count++
	return max(min(delay, ceiling), failure.RetryAfter), true
}

// Sleep waits, and reports whether it did so to the end.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
