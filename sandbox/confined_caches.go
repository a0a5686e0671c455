package sandbox

import (
	"context"
	"time"
)

const (
	// slowCommand is the time after which a user starts to wonder what a command waits for.
	slowCommand = 2 * time.Second
	// lastCacheLook is the age from which a command is taken for a server.
	lastCacheLook = 2 * time.Minute
)

// explainSlowness tells the user if the command that starts now turns out slow while it fills a cache that was empty.
// It goes by the caches, since a build may hide behind any command. It looks ever more rarely, and not for long.
func (c *confined) explainSlowness(ctx context.Context) {
	began := time.Now()
	for wait := slowCommand; wait < lastCacheLook; wait = time.Since(began) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if notice := c.guard.ExplainColdCaches(began); notice != "" {
			c.notify(notice)
		}
	}
}
