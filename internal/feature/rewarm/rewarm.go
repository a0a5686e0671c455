// Package rewarm has the server read the conversation again at the moments when
// its chat template makes that unavoidable, so that the next prompt need not wait for it.
package rewarm

import (
	"context"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/llm"
)

// Options connect the extension to its session. The functions are called from a goroutine of its own.
type Options struct {
	// Allowed reports whether the cache may be warmed now.
	Allowed func() bool
	// Shape returns how the template of the session's model treats a request.
	Shape func(context.Context, *llm.Request) template.Shape
	// Progress is told how far a warm-up is, and gets the zero value at its end.
	Progress func(llm.Progress)
}

// Extension warms the cache when a turn ends that the template will rewrite,
// and at midnight if the template prints the date.
func Extension(opts Options) pith.Extension {
	return pith.Extension{
		Name: "rewarm",
		Setup: func(ctx context.Context, session *pith.Session) (pith.Hooks, error) {
			ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
			turnEnded := make(chan struct{}, 1)
			var watcher sync.WaitGroup
			watcher.Go(func() { opts.watch(ctx, session, turnEnded) })
			return pith.Hooks{
				OnEvent: func(e llm.Event) {
					if e.Type != llm.AgentSettled || e.Aborted || e.Err != nil {
						return
					}
					select {
					case turnEnded <- struct{}{}:
					default:
					}
				},
				Close: func() error {
					cancel()
					watcher.Wait()
					return nil
				},
			}, nil
		},
	}
}

func (o Options) watch(ctx context.Context, session *pith.Session, turnEnded <-chan struct{}) {
	for {
		midnight := false
		select {
		case <-ctx.Done():
			return
		case <-turnEnded:
		case <-time.After(untilMidnight(time.Now())):
			midnight = true
		}
		if !o.Allowed() {
			continue
		}
		req := session.Request()
		shape := o.Shape(ctx, req)
		stale := shape.ChangesAtMidnight()
		if !midnight {
			stale = shape.Rewrites(req.Messages)
		}
		if stale {
			_, _ = session.Warm(ctx, o.Progress) // The next request meets the same fault, and reports it.
			o.Progress(llm.Progress{})
		}
	}
}

// untilMidnight allows for a server whose clock is a little behind.
func untilMidnight(now time.Time) time.Duration {
	year, month, day := now.Date()
	return time.Date(year, month, day+1, 0, 0, 30, 0, now.Location()).Sub(now)
}
