package client

import (
	"context"
	"sync"
	"time"
)

// clock times a server, but not the user whom the server waits for.
type clock struct {
	mu      sync.Mutex
	pauses  int
	resumed time.Time
}

func (c *clock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauses = c.pauses - 1
		c.resumed = time.Now()
	}
}

// left returns how much of a limit that has run out is owed because of a pause.
func (c *clock) left(limit time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses > 0 {
		return limit
	}
	return time.Until(c.resumed.Add(limit))
}

// limit returns a context that ends with cause after that long. The time starts
// again with each signal on alive, and after a pause.
func (c *clock) limit(ctx context.Context, limit time.Duration, cause error, alive <-chan struct{}) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for wait := limit; wait > 0; {
			select {
			case <-ctx.Done():
				return
			case <-alive:
				wait = limit
			case <-time.After(wait):
				wait = c.left(limit)
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
