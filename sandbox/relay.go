package sandbox

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// drainTime is how long output is awaited after the shell has exited, if a
// background process still holds the pipe.
const drainTime = 100 * time.Millisecond

// relays carry a command's output from pipes to writers.
type relays struct {
	writeEnds []*os.File
	all       []*relay
}

// add returns the pipe that leads to w, or nil for a nil w.
func (r *relays) add(w io.Writer) (io.Writer, error) {
	if w == nil {
		return nil, nil
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r.writeEnds = append(r.writeEnds, writeEnd)
	r.all = append(r.all, newRelay(readEnd, w))
	return writeEnd, nil
}

// drain returns once the pipes have closed, or drainTime has passed and what
// they held is delivered. Later output is read and dropped, so that a
// background process neither blocks nor dies of a broken pipe.
func (r *relays) drain() error {
	var errs []error
	for _, writeEnd := range r.writeEnds {
		errs = append(errs, writeEnd.Close())
	}
	deadline := time.Now().Add(drainTime)
	for _, relay := range r.all {
		errs = append(errs, relay.finish(deadline))
	}
	return errors.Join(errs...)
}

// detachableWriter accepts every write, so that the pipe is still emptied after
// the real writer has failed or been detached.
type detachableWriter struct {
	mu  sync.Mutex
	w   io.Writer
	err error
}

func (p *detachableWriter) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		_, p.err = p.w.Write(data)
	}
	return len(data), nil
}

// detach stops the writing, and returns the error that stopped it before.
func (p *detachableWriter) detach() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.w = io.Discard
	return p.err
}
