package sandbox

import (
	"io"
	"os"
	"time"
)

// relay copies a pipe to a writer until it is finished, and then to nowhere.
type relay struct {
	out    *detachableWriter
	closed chan struct{}
}

func newRelay(pipe *os.File, w io.Writer) *relay {
	r := &relay{out: &detachableWriter{w: w}, closed: make(chan struct{})}
	go func() {
		_, _ = io.Copy(r.out, pipe)
		_ = pipe.Close()
		close(r.closed)
	}()
	return r
}

// finish returns when the writer has had its last write. A read of a Windows
// pipe takes no deadline, so the copying goes on behind a detached writer.
func (r *relay) finish(deadline time.Time) error {
	select {
	case <-r.closed:
	case <-time.After(time.Until(deadline)):
	}
	return r.out.detach()
}
