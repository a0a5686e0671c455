// Package future runs a function in the background, and shares its result among any number of callers.
package future

import (
	"context"
	"time"
)

// Future is the result of a function that may still be running.
type Future[T any] struct {
	started time.Time
	// done is closed once the fields below it are set.
	done  chan struct{}
	value T
	err   error
	took  time.Duration
}

// Start runs work in the background. Many callers share the result, so none of them
// can cancel it: whatever work waits for needs a time limit of its own.
func Start[T any](work func(context.Context) (T, error)) *Future[T] {
	f := &Future[T]{started: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(f.done)
		f.value, f.err = work(context.Background())
		f.took = time.Since(f.started)
	}()
	return f
}

// Of returns a future that has its value already.
func Of[T any](value T) *Future[T] {
	f := &Future[T]{started: time.Now(), done: make(chan struct{}), value: value}
	close(f.done)
	return f
}

// Done reports whether the work has ended.
func (f *Future[T]) Done() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

// Result waits for the work to end, and returns what it returned.
func (f *Future[T]) Result() (T, error) {
	<-f.done
	return f.value, f.err
}

// Took waits for the work to end, and returns how long it ran.
func (f *Future[T]) Took() time.Duration {
	<-f.done
	return f.took
}

// Wait is [Future.Result], unless ctx ends first.
func (f *Future[T]) Wait(ctx context.Context) (T, error) {
	select {
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	case <-f.done:
		return f.value, f.err
	}
}

// WaitAtMost is [Future.Wait] with a limit that counts from the start of the work, so that
// later callers do not wait all over again. It reports whether the work has succeeded.
func (f *Future[T]) WaitAtMost(ctx context.Context, limit time.Duration) (value T, ok bool) {
	if f.Done() {
		return f.value, f.err == nil
	}
	ctx, cancel := context.WithDeadline(ctx, f.started.Add(limit))
	defer cancel()
	value, err := f.Wait(ctx)
	return value, err == nil
}
