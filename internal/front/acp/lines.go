package acp

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
)

// maxLine is where the SDK hangs up, as if the editor had.
const maxLine = 10 << 20

// lineWatch notes a line that is too long, so that the user can be told.
type lineWatch struct {
	in     io.Reader
	length atomic.Int64
}

func (w *lineWatch) Read(p []byte) (int, error) {
	n, err := w.in.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		w.length.Store(int64(n - end - 1))
	} else {
		w.length.Add(int64(n))
	}
	return n, err
}

func (w *lineWatch) err() error {
	if w.length.Load() >= maxLine {
		return fmt.Errorf("a message from the editor is over the limit of %d MB; attach less, or name the file in the prompt", maxLine>>20)
	}
	return nil
}
