package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

// readerTime is how long a write may wait for its reader once a signal has asked pith to end.
const readerTime = 2 * time.Second

// outlet is an output that cannot keep pith from ending. Until a signal comes, a write waits for as long as its reader needs.
type outlet struct {
	ctx context.Context
	to  io.Writer

	mu sync.Mutex
	// givenUp is the signal after which a write has run out of time. Nothing is written behind that one.
	givenUp error
}

// untilSignal returns w as an [outlet]. Ctx is the one that [cli.stop] ends.
func untilSignal(ctx context.Context, w io.Writer) io.Writer { return &outlet{ctx: ctx, to: w} }

func (o *outlet) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.givenUp != nil {
		return 0, o.givenUp
	}
	type outcome struct {
		n   int
		err error
	}
	written := make(chan outcome, 1)
	data = bytes.Clone(data) // The write may outlast this call.
	go func() {
		n, err := o.to.Write(data)
		written <- outcome{n, err}
	}()
	stopped := o.ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case w := <-written:
			return w.n, w.err
		case <-stopped:
			stopped = nil
			if _, ok := errors.AsType[signalled](context.Cause(o.ctx)); ok {
				overdue = time.After(readerTime)
			}
		case <-overdue:
			o.givenUp = context.Cause(o.ctx)
			return 0, o.givenUp
		}
	}
}
