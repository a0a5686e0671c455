package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

// writeGraceTime is how long a write may wait for its reader once a signal has asked pith to end.
const writeGraceTime = 2 * time.Second

// interruptibleWriter is an output that cannot keep pith from ending. Until a signal comes, a write waits for as long as its
// reader needs.
type interruptibleWriter struct {
	ctx context.Context
	to  io.Writer

	mu sync.Mutex
	// err is set once a write has run out of time after a signal. Nothing is written after that write.
	err error
}

// untilSignal returns w as an [interruptibleWriter]. Ctx is the one that [cli.stop] ends.
func untilSignal(ctx context.Context, w io.Writer) io.Writer {
	return &interruptibleWriter{ctx: ctx, to: w}
}

func (o *interruptibleWriter) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		return 0, o.err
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
			if _, ok := errors.AsType[signalError](context.Cause(o.ctx)); ok {
				overdue = time.After(writeGraceTime)
			}
		case <-overdue:
			o.err = context.Cause(o.ctx)
			return 0, o.err
		}
	}
}
