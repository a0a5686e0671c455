package tasks

import (
	"bytes"
	"sync"
)

// recentBytes is how much of a command's output the pager shows. The rest is in its file.
const recentBytes = 256 << 10

// recentOutput keeps the end of what a command prints, as it came, for the user to watch.
type recentOutput struct {
	// changed has a value if there is news since the last one was taken.
	changed chan struct{}

	mu      sync.Mutex
	kept    []byte
	dropped bool
}

func newRecentOutput() *recentOutput { return &recentOutput{changed: make(chan struct{}, 1)} }

// Write drops old output in large steps, so that lines seldom move under the reader.
func (r *recentOutput) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept, data...)
	if len(r.kept) > 2*recentBytes {
		end := r.kept[len(r.kept)-recentBytes:]
		if lineEnd := bytes.IndexByte(end[:len(end)/2], '\n'); lineEnd >= 0 {
			end = end[lineEnd+1:]
		}
		r.kept = append(r.kept[:0], end...)
		r.dropped = true
	}
	r.signal()
	return len(data), nil
}

func (r *recentOutput) signal() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// text returns what is kept, and reports whether that is all.
func (r *recentOutput) text() (text string, whole bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.kept), !r.dropped
}
