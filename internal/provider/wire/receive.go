package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

const maxEvent = 64 << 20

// Send posts the pieces of a body without joining them, and gives add each
// JSON event of the answer, to add to reply. A stream that merely ends is no
// error: the caller looks at [Reply.Complete].
func (x *Exchange) Send(post *http.Request, body [][]byte, reply *Reply, add func([]byte) error) error {
	post = post.WithContext(x.ctx)
	// A request on a connection that the server has closed would fail. Without TLS a new one is cheap.
	traits := x.route.Server.Known().Traits(x.route.ModelID)
	post.Close = x.route.Server.SelfHosted() && traits.ClosesStreams
	setBody(post, body)
	err := x.receive(post, traits, reply, add)
	if err == nil && reply.Message.RawStopReason == "" && traits.SilentFailure != nil {
		err = traits.SilentFailure
	}
	switch {
	case x.parent.Err() != nil:
		return x.parent.Err()
	case errors.Is(err, ErrCut) && reply.Complete:
		// Only the usage can be missing.
		return nil
	case err != nil && x.ctx.Err() != nil:
		return context.Cause(x.ctx)
	}
	return fault.Redact(x.route.Server.Explain(x.route.ModelID, err), post)
}

func (x *Exchange) receive(post *http.Request, traits server.Traits, reply *Reply, add func([]byte) error) error {
	resp, err := send(post, x.route.Do)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body := &responseBody{last: lastBytes{heard: &x.heard, kept: bounded.Tail{Max: 4 << 10}}}
	progress := progressComments{traits.ProgressComment, x.Emit}
	body.Reader = bufio.NewReader(io.TeeReader(resp.Body, io.MultiWriter(&body.last, progress, &body.stray)))
	switch firstByte(body.Reader) {
	case '<':
		return fmt.Errorf("%s answers with a web page, not as a model server; check %s", fault.Address(post.URL), x.route.Server.Remedies().BaseURL)
	case '{':
		return x.receiveWhole(body, reply, add)
	default:
		return x.receiveEvents(body, reply, add)
	}
}

// responseBody reads a response, and keeps the parts of it that can explain a failure.
type responseBody struct {
	*bufio.Reader
	last  lastBytes
	stray strayLines
}

// receiveWhole reads a reply that is one JSON object, from a server that does not stream.
func (x *Exchange) receiveWhole(body *responseBody, reply *Reply, add func([]byte) error) error {
	whole, err := io.ReadAll(io.LimitReader(body, maxEvent))
	if err != nil {
		return cmp.Or[error](body.stray.failure(), ErrCut)
	}
	if !jsonio.Valid(whole) {
		return cmp.Or(body.stray.failure(), x.notAReply(body.last.kept.String()))
	}
	err = addEvent(whole, reply, add)
	reply.Complete = err == nil
	return err
}

// receiveEvents reads a reply that is a stream of server-sent events.
func (x *Exchange) receiveEvents(body *responseBody, reply *Reply, add func([]byte) error) error {
	accepted := 0
	received := 0
	// unread is the latest data that was not JSON. If nothing else comes, it is the server's reason.
	unread := ""
	var banner server.Banner
	// The added blank line brings out a last event that the server left open.
	events := sse.Read(io.MultiReader(body, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxEvent})
	for event, err := range events {
		received += len(event.Data)
		if err := x.checkSize(reply, received); err != nil {
			return err
		}
		data := bytes.TrimSpace([]byte(event.Data))
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return fmt.Errorf("the server sent an event of over %d MB", maxEvent>>20)
		case err != nil && reply.answered():
			return ErrCut
		case err != nil:
			return cmp.Or[error](body.stray.failure(), ErrCut)
		case string(data) == "[DONE]":
			if failure := body.stray.failure(); failure != nil && !reply.answered() {
				return failure
			}
			if accepted == 0 && unread != "" {
				return x.notAReply(unread)
			}
			reply.Complete = true
			// A body that was read to its end leaves the connection fit for reuse.
			timer := time.AfterFunc(50*time.Millisecond, func() { x.cancel(nil) })
			defer timer.Stop()
			_, _ = io.Copy(io.Discard, body)
			return nil
		case strings.EqualFold(event.Type, "error"):
			return fault.FromBody(0, data)
		case banner.Consume(data):
			accepted++
		case bytes.HasPrefix(data, []byte("{")):
			if err := addEvent(data, reply, add); err != nil {
				return err
			}
			accepted++
			x.complete.Store(reply.Complete)
		case len(data) > 0:
			if failure := fault.InEvent(data); failure != nil {
				return failure
			}
			unread = string(data)
		}
	}
	if failure := body.stray.failure(); failure != nil && !reply.answered() {
		return failure
	}
	if accepted == 0 {
		return x.notAReply(body.last.kept.String())
	}
	return nil
}

// addEvent adds an event to the reply, unless it reports a failure. Only an event that added no text is searched for a failure, so
// that most events are decoded only once.
func addEvent(data []byte, reply *Reply, add func([]byte) error) error {
	before := reply.pieces
	err := add(data)
	if reply.pieces > before && reply.Failure == nil {
		return err
	}
	return cmp.Or(fault.InEvent(data), err)
}

// firstByte skips blank space and returns what follows, or 0. A read error
// shows again at the next read.
func firstByte(body *bufio.Reader) byte {
	for {
		next, err := body.Peek(1)
		if err != nil {
			return 0
		}
		if len(bytes.TrimSpace(next)) > 0 {
			return next[0]
		}
		// The byte is in the buffer, so Discard cannot fail.
		_, _ = body.Discard(1)
	}
}

// lastBytes notes every read, keep-alive comments included. It keeps the end of
// a body, to explain one that is no reply.
type lastBytes struct {
	heard *atomic.Bool
	kept  bounded.Tail
}

func (l *lastBytes) Write(p []byte) (int, error) {
	l.heard.Store(true)
	return l.kept.Write(p)
}

func (x *Exchange) notAReply(body string) error {
	body = strings.TrimSpace(body)
	if body != "" {
		return &llm.Error{
			Kind:    llm.Erratic,
			Message: fmt.Sprintf("the server's reply is not in the %s format: %.200q", x.route.Format, body),
		}
	}
	return errEmpty
}

// Decode reads an event into v.
func Decode(data []byte, v any) error {
	err := jsonio.Unmarshal(data, v)
	switch {
	case err == nil:
		return nil
	case !jsonio.Valid(data):
		return ErrCut
	}
	return &llm.Error{Kind: llm.Erratic, Message: "the server sent a chunk that pith cannot read: " + err.Error()}
}
