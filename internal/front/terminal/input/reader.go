package input

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
)

// A source is input whose Read can be interrupted.
type source interface {
	io.ReadCloser
	// Cancel reports whether a waiting Read will now return.
	Cancel() bool
}

// Reader reads a terminal's events. While no input comes, it does nothing.
type Reader struct {
	source   source
	events   chan []Event
	stop     chan struct{}
	readDone chan struct{}
	stopOnce sync.Once
}

// Start begins to read from in, which the caller has put into raw mode.
// TermType is the value of TERM.
func Start(in *os.File, termType string) (*Reader, error) {
	source, err := uv.NewCancelReader(in)
	if err != nil {
		return nil, fmt.Errorf("cannot read keys from %s: %w", in.Name(), err)
	}
	return start(source, termType), nil
}

func start(source source, termType string) *Reader {
	r := &Reader{source: source, events: make(chan []Event), stop: make(chan struct{}), readDone: make(chan struct{})}
	chunks := make(chan []byte, 1)
	go r.read(chunks)
	go r.deliver(chunks, &decoder{console: strings.HasPrefix(termType, "linux")})
	return r
}

// Events delivers events in order, each batch holding all that is waiting. The
// channel is never closed.
func (r *Reader) Events() <-chan []Event { return r.events }

// Stop ends the reading, and drops events that were not received. Once it has
// returned, all further input is left to others. It may be called again.
func (r *Reader) Stop() {
	r.stopOnce.Do(func() {
		close(r.stop)
		if r.source.Cancel() {
			<-r.readDone
		}
		_ = r.source.Close() // This frees what Cancel needs. The terminal stays open.
	})
}

func (r *Reader) read(chunks chan<- []byte) {
	defer close(r.readDone)
	defer close(chunks)
	buffer := make([]byte, 32<<10)
	for {
		n, err := r.source.Read(buffer)
		if n > 0 {
			select {
			case chunks <- bytes.Clone(buffer[:n]):
			case <-r.stop:
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// deliver decodes the chunks and sends the events. It never blocks on the receiver alone: the decoder judges by the
// pauses in the input, which a busy receiver must not distort.
func (r *Reader) deliver(chunks <-chan []byte, d *decoder) {
	var waiting []Event
	var silence <-chan time.Time
	for chunks != nil || len(waiting) > 0 {
		var events chan<- []Event
		if len(waiting) > 0 {
			events = r.events
		}
		select {
		case <-r.stop:
			return
		case events <- waiting:
			waiting = nil
		case <-silence:
			if len(chunks) == 0 { // If input is waiting, it was this process that paused, and not the terminal.
				waiting = append(waiting, d.expire()...)
			}
		case chunk, ok := <-chunks:
			silence = nil
			if ok {
				waiting = append(waiting, d.feed(chunk)...)
				if timeout := d.timeout(); timeout > 0 {
					silence = time.After(timeout)
				}
				continue
			}
			select {
			case <-r.stop: // Stop has ended the reading, and the terminal is still there.
				return
			default:
				chunks = nil
				waiting = append(waiting, d.expire()...)
				waiting = append(waiting, Event{Kind: Closed})
			}
		}
	}
}
