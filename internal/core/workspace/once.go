package workspace

import (
	"context"
	"sync"
)

// once is a value that is worked out when it is first needed. Callers at the
// same time share the work, and a failure is forgotten.
type once[T any] struct {
	init sync.Once
	turn chan struct{} // a lock that a waiter can give up on

	value T
	done  bool
}

func (o *once[T]) get(ctx context.Context, work func() (T, error)) (value T, err error) {
	o.init.Do(func() { o.turn = make(chan struct{}, 1) })
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if !o.done {
		o.value, err = work()
		o.done = err == nil
	}
	return o.value, err
}
