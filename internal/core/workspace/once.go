package workspace

import (
	"context"
	"sync"
)

// once is a value that is worked out when it is first needed. Callers at the
// same time share the work, and a failure is forgotten.
type once[T any] struct {
	init sync.Once
	// lock is a mutex on which a waiter can give up.
	lock chan struct{}

	value T
	done  bool
}

func (o *once[T]) get(ctx context.Context, work func() (T, error)) (value T, err error) {
	o.init.Do(func() { o.lock = make(chan struct{}, 1) })
	select {
	case o.lock <- struct{}{}:
		defer func() { <-o.lock }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if !o.done {
		o.value, err = work()
		o.done = err == nil
	}
	return o.value, err
}
