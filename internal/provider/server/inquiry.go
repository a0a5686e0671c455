package server

import (
	"context"
	"errors"
	"time"

	"github.com/pith/pith/llm"
)

// briefWait is how long requests wait for the answer to one inquiry. After that they go out without it.
const briefWait = 2500 * time.Millisecond

// inquiry is a round of questions to the server, whose outcome many callers share.
type inquiry[T any] struct {
	started time.Time
	done    chan struct{}
	answer  T
	err     error
	took    time.Duration
}

// inquire runs ask in the background. No caller may cancel it, so each of its requests needs a timeout.
func inquire[T any](ask func(context.Context) (T, error)) *inquiry[T] {
	q := &inquiry[T]{started: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		q.answer, q.err = ask(context.Background())
		q.took = time.Since(q.started)
	}()
	return q
}

// wait returns the outcome, unless ctx ends first.
func (q *inquiry[T]) wait(ctx context.Context) (answer T, err error) {
	select {
	case <-ctx.Done():
		return answer, ctx.Err()
	case <-q.done:
		return q.answer, q.err
	}
}

// metOutage reports whether the inquiry has ended because the server was down or still loading.
// One that ran out of time does not count, since another would hold up each request.
func (q *inquiry[T]) metOutage() bool {
	select {
	case <-q.done:
		failure, ok := errors.AsType[*llm.Error](q.err)
		return ok && failure.Kind == llm.Transient && q.took < briefWait
	default:
		return false
	}
}

// waitBriefly is [inquiry.wait], but only until the inquiry has had its [briefWait]. It reports whether there is an answer.
func (q *inquiry[T]) waitBriefly(ctx context.Context) (answer T, ok bool) {
	select {
	case <-q.done:
		return q.answer, q.err == nil
	default:
	}
	ctx, cancel := context.WithDeadline(ctx, q.started.Add(briefWait))
	defer cancel()
	answer, err := q.wait(ctx)
	return answer, err == nil
}
