//go:build unix

package sandbox

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// maxPipeContent is the most that an unprivileged process can make a pipe hold.
const maxPipeContent = 1 << 20

// relay copies a pipe to a writer until it is finished, and then to nowhere.
type relay struct {
	pipe *os.File
	done chan error
}

func newRelay(pipe *os.File, w io.Writer) *relay {
	r := &relay{pipe: pipe, done: make(chan error, 1)}
	go func() {
		out := &detachableWriter{w: w}
		_, err := io.Copy(out, pipe)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			err = r.flush(out)
		}
		r.done <- errors.Join(err, out.detach())
		_, _ = io.Copy(io.Discard, pipe)
		_ = pipe.Close()
	}()
	return r
}

// finish returns when the writer has had its last write.
func (r *relay) finish(deadline time.Time) error {
	// This fails only if the pipe has closed already.
	_ = r.pipe.SetReadDeadline(deadline)
	return <-r.done
}

// flush delivers what the pipe holds without waiting for more, so that a slow
// writer or a busy machine loses nothing to the deadline.
func (r *relay) flush(w io.Writer) error {
	if err := r.pipe.SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	conn, err := r.pipe.SyscallConn()
	if err != nil {
		return err
	}
	held := make([]byte, maxPipeContent)
	n := 0
	// The pipe does not block, and one read takes all that it holds.
	if err := conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), held) }); err != nil || n <= 0 {
		return err
	}
	_, err = w.Write(held[:n])
	return err
}
