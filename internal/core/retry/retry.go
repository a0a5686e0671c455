// Package retry decides whether a failed request is tried again, and how long to wait first.
package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pith/pith/llm"
)

// Policy says how failures that can heal are tried again. The zero value tries
// without limit, after 2 s at first and then twice as long each time, up to 30 s.
type Policy struct {
	Disabled bool
	// MaxRetries, if above zero, limits the retries of one request.
	MaxRetries int
	// BaseDelay is the first wait, and MaxBackoff is the longest.
	BaseDelay, MaxBackoff time.Duration
}

// delay returns the wait that follows the given number of earlier retries.
func (p Policy) delay(retries int) time.Duration {
	ceiling := cmp.Or(p.MaxBackoff, 30*time.Second)
	delay := cmp.Or(p.BaseDelay, 2*time.Second)
	for i := 0; i < retries && delay < ceiling; i++ {
		delay *= 2
	}
	return min(delay, ceiling)
}

// erraticRetries bounds the retries of a failure that may never heal.
const erraticRetries = 3

// Tries counts the retries of one request. The zero value is ready.
type Tries struct {
	Count int
	// Limit is the count at which the latest failure is final. Zero means never.
	Limit   int
	erratic int
}

// Next says whether to try again after err, and how long to wait first.
func (t *Tries) Next(policy Policy, err error) (delay time.Duration, again bool) {
	failure, ok := errors.AsType[*llm.Error](err)
	canHeal := ok && (failure.Kind == llm.Transient || failure.Kind == llm.Erratic)
	if !canHeal || policy.Disabled {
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
	delay = max(policy.delay(t.Count), failure.RetryAfter)
	t.Count++
	return delay, true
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

// WithCause adds the failure that was being retried to the error of a deadline, which alone
// does not say what was wrong. The result matches both. Any other err is returned as it is.
func WithCause(err, retried error) error {
	if retried == nil || !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if errors.Is(retried, context.DeadlineExceeded) {
		return retried
	}
	return fmt.Errorf("%w while retrying: %w", err, retried)
}
