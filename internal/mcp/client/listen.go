package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/retry"
)

const (
	// streamTimeout is how long connecting waits for the stream to open.
	streamTimeout = time.Second
	// The pause before the stream is reopened doubles from shortestPause up to longestPause.
	shortestPause = time.Second
	longestPause  = time.Minute
)

// listen answers the SDK's GET for the server's own notifications with a stream that lasts as long as the connection. Without it,
// the SDK would wait for ever on a server that holds its headers back, and give up the session after a proxy has cut a few idle
// streams.
func (t *roundTripper) listen(req *http.Request) *http.Response {
	body, events := io.Pipe()
	context.AfterFunc(req.Context(), func() { _ = events.Close() })
	answered := make(chan struct{})
	go t.relay(req, events, sync.OnceFunc(func() { close(answered) }))
	select {
	case <-answered:
	case <-t.connection.ctx.Done():
	case <-time.After(streamTimeout):
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"text/event-stream"}},
		Body:       body,
		Request:    req,
	}
}

// relay copies the server's events, and reopens the stream whenever it ends. It calls answered after each attempt.
func (t *roundTripper) relay(req *http.Request, events io.Writer, answered func()) {
	pause := shortestPause
	streamed := false
	for {
		resp, err := t.sendAuthorized(req, false)
		answered()
		switch {
		case errors.Is(err, ErrSignIn):
			return
		case err != nil:
		case resp.StatusCode == http.StatusOK && isStream(resp):
			if streamed { // A change may have been announced while the stream was closed.
				t.connection.markListsChanged()
			}
			began := time.Now()
			copyEvents(events, resp.Body) // However the stream ends, it is reopened.
			streamed = true
			if time.Since(began) > longestPause {
				pause = shortestPause
			}
			_ = resp.Body.Close()
		default:
			_ = resp.Body.Close()
			if !streamed {
				return // The server has no such stream.
			}
			if resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest {
				t.connection.retire()
			}
		}
		if !retry.Sleep(t.connection.ctx, pause) {
			return
		}
		pause = min(2*pause, longestPause)
	}
}

// copyEvents copies whole events only. A truncated one would spoil the first event of the next stream.
func copyEvents(to io.Writer, stream io.Reader) {
	lines := jsonio.Lines(stream, maxMessage)
	var event []byte
	for lines.Scan() && len(event) <= maxMessage {
		event = append(event, lines.Bytes()...)
		event = append(event, '\n')
		if len(lines.Bytes()) == 0 {
			_, _ = to.Write(event) // This fails only once the connection has ended, which also ends the stream.
			event = event[:0]
		}
	}
}
