package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
)

const (
	// streamTime is how long connecting waits for the stream to open.
	streamTime = time.Second
	// The pause before the stream is opened again doubles between these.
	shortestPause, longestPause = time.Second, time.Minute
)

// listen answers the GET for what a server sends unasked with a stream that
// lasts as long as the link. The SDK would wait for ever on a server that holds
// the headers back, and give up the session after a proxy has cut a few idle streams.
func (t *roundTripper) listen(req *http.Request) *http.Response {
	body, events := io.Pipe()
	context.AfterFunc(req.Context(), func() { _ = events.Close() })
	answered := make(chan struct{})
	go t.relay(req, events, sync.OnceFunc(func() { close(answered) }))
	select {
	case <-answered:
	case <-t.link.ctx.Done():
	case <-time.After(streamTime):
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"text/event-stream"}},
		Body:       body,
		Request:    req,
	}
}

func (t *roundTripper) relay(req *http.Request, events io.Writer, answered func()) {
	for pause, streamed := shortestPause, false; ; pause = min(2*pause, longestPause) {
		resp, err := t.authorized(req, false)
		answered()
		switch {
		case errors.Is(err, ErrSignIn):
			return
		case err != nil:
		case resp.StatusCode == http.StatusOK && isStream(resp):
			if streamed { // a change may have gone unheard
				t.link.changed()
			}
			began := time.Now()
			copyEvents(events, resp.Body) // however it ends, it is opened again
			streamed = true
			if time.Since(began) > longestPause {
				pause = shortestPause
			}
			_ = resp.Body.Close()
		default:
			_ = resp.Body.Close()
			if streamed && (resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest) {
				t.link.retire()
			}
			if !streamed {
				return // the server has no such stream
			}
		}
		select {
		case <-t.link.ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// copyEvents leaves out an event that is cut off, which would spoil the next stream's first.
func copyEvents(to io.Writer, stream io.Reader) {
	lines := jsonio.Lines(stream, maxMessage)
	for event := []byte(nil); lines.Scan() && len(event) <= maxMessage; {
		event = append(append(event, lines.Bytes()...), '\n')
		if len(lines.Bytes()) == 0 {
			_, _ = to.Write(event) // it fails once the link has ended, and so does the stream
			event = event[:0]
		}
	}
}
