package client

import (
	"context"
	"sync"
	"time"
)

// clock measures a server's timeouts. It is paused while the server waits for the user.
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
		c.pauses--
		c.resumed = time.Now()
	}
}

// remaining returns how much longer to wait once a limit has run out. It is positive only
// during a pause, or if the last pause ended less than limit ago.
func (c *clock) remaining(limit time.Duration) time.Duration {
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
		wait := limit
		for wait > 0 {
			select {
			case <-ctx.Done():
				return
			case <-alive:
				wait = limit
			case <-time.After(wait):
				wait = c.remaining(limit)
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
