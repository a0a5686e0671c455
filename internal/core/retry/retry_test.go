package retry_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/pith/pith/internal/core/retry"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestDelaysUntilAFailureIsFinal(t *testing.T) {
	const most = 6
	transient := &llm.Error{Kind: llm.Transient}
	erratic := &llm.Error{Kind: llm.Erratic}
	for _, c := range []struct {
		name   string
		policy retry.Policy
		// failures come in this order, and the last one again and again.
		failures []error
		want     string
	}{
		{"the default", retry.Policy{}, []error{transient}, "[2s 4s 8s 16s 30s 30s]"},
		{"other delays", retry.Policy{BaseDelay: time.Second, MaxBackoff: 3 * time.Second}, []error{transient}, "[1s 2s 3s 3s 3s 3s]"},
		{"a limit", retry.Policy{MaxRetries: 2}, []error{transient}, "[2s 4s]"},
		{"disabled", retry.Policy{Disabled: true}, []error{transient}, "[]"},
		{"a wrapped failure", retry.Policy{MaxRetries: 1}, []error{fmt.Errorf("asking: %w", transient)}, "[2s]"},
		{"the server's own delay", retry.Policy{MaxRetries: 1}, []error{&llm.Error{Kind: llm.Transient, RetryAfter: time.Hour}}, "[1h0m0s]"},
		{"an erratic failure", retry.Policy{}, []error{erratic}, "[2s 4s 8s]"},
		{"an erratic failure under a limit", retry.Policy{MaxRetries: 1}, []error{erratic}, "[2s]"},
		{"an erratic failure after an outage", retry.Policy{}, []error{transient, transient, erratic}, "[2s 4s 8s 16s 30s]"},
		{"a permanent failure", retry.Policy{}, []error{transient, &llm.Error{Kind: llm.Permanent}}, "[2s]"},
		{"an overflow", retry.Policy{}, []error{&llm.Error{Kind: llm.Overflow}}, "[]"},
		{"an error of another type", retry.Policy{}, []error{errors.New("other")}, "[]"},
		{"success", retry.Policy{}, []error{nil}, "[]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var tries retry.Tries
			var delays []time.Duration
			for i := range most {
				delay, again := tries.Next(c.policy, c.failures[min(i, len(c.failures)-1)])
				if !again {
					break
				}
				delays = append(delays, delay)
			}
			Equal(t, fmt.Sprint(delays), c.want)
			Equal(t, tries.Count, len(delays))
		})
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	Equal(t, retry.Sleep(ctx, 0), true)
	cancel()
	Equal(t, retry.Sleep(ctx, time.Hour), false)
}

func TestOnlyADeadlineGetsACause(t *testing.T) {
	refused := errors.New("connection refused")
	const both = "context deadline exceeded while retrying: connection refused"
	for _, c := range []struct {
		name         string
		err, retried error
		want         string
	}{
		{"a deadline", context.DeadlineExceeded, refused, both},
		{"a deadline without a retry", context.DeadlineExceeded, nil, "context deadline exceeded"},
		{"a cause that has the deadline already", context.DeadlineExceeded, retry.WithCause(context.DeadlineExceeded, refused), both},
		{"an abort", context.Canceled, refused, "context canceled"},
		{"success", nil, refused, "<nil>"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := retry.WithCause(c.err, c.retried)
			Equal(t, fmt.Sprint(err), c.want)
			Equal(t, errors.Is(err, c.err), true)
		})
	}
}
