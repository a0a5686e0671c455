package piext

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/tool/callctx"
)

const (
	// maxLine bounds one message from the host.
	maxLine = 256 << 20
	// abortTime is how long a host may be too busy to notice that a call is aborted.
	abortTime = 3 * time.Second
)

// message is a line in either direction: a call if it has a Method, and otherwise about the call with its ID.
type message struct {
	ID int64 `json:"id,omitzero"`
	// SetID names the set of extensions that a call is from, or for.
	SetID  int             `json:"of,omitzero"`
	Method string          `json:"method,omitzero"`
	Params json.RawMessage `json:"params,omitzero"`
	// Blocks says that the host does nothing until it has the answer.
	Blocks bool `json:"blocks,omitzero"`
	// Background says that the handler which made the call has returned.
	Background bool            `json:"background,omitzero"`
	Cancel     bool            `json:"cancel,omitzero"`
	Update     json.RawMessage `json:"update,omitzero"`
	Result     json.RawMessage `json:"result,omitzero"`
	Error      string          `json:"error,omitzero"`
}

// process is one run of Node. Its methods may be called concurrently.
type process struct {
	// lifetime ends when the process has ended or must end. Its cause says why.
	lifetime context.Context
	end      context.CancelCauseFunc
	// exited closes after that, once the process is gone.
	exited chan struct{}
	serve  func(context.Context, message) (any, error)
	// servesChild reports whether pith is at work for a child, for which a handler may be waiting.
	servesChild func() bool

	lastID atomic.Int64
	// outgoing holds an *outgoingCall for each call of pith's that has no answer yet, by its id.
	outgoing sync.Map
	// incoming holds an *incomingCall for each call of Node's that has no answer yet, by its id.
	incoming sync.Map

	// outbox has no bound, so that sending an event never waits for the host.
	mu     sync.Mutex
	outbox []byte
	filled chan struct{}
}

// incomingCall is a call from the Node process that pith is answering.
type incomingCall struct {
	method string
	cancel context.CancelFunc
	// done closes once the call is answered.
	done <-chan struct{}
	// A slow call keeps the host waiting through no fault of its own, unless it is in the background.
	slow, background atomic.Bool
}

func (p *process) markSlow(id int64) {
	if s, ok := p.incoming.Load(id); ok {
		s.(*incomingCall).slow.Store(true)
	}
}

// waitsForSlowCall reports whether Node is waiting for a slow call, and so is not to blame for its silence.
func (p *process) waitsForSlowCall() bool {
	for _, s := range p.incoming.Range {
		if s := s.(*incomingCall); s.slow.Load() && !s.background.Load() {
			return true
		}
	}
	return false
}

// outgoingCall is a call to the Node process that waits for its answer.
type outgoingCall struct {
	answer   chan message
	onUpdate func(json.RawMessage)
}

func startProcess(command tether.Command, serve func(context.Context, message) (any, error)) (*process, error) {
	fromHost, hostOut, outErr := os.Pipe()
	hostIn, toHost, inErr := os.Pipe()
	hostAnswers, answers, answersErr := os.Pipe()
	if err := errors.Join(outErr, inErr, answersErr); err != nil {
		return nil, err
	}
	p := &process{exited: make(chan struct{}), serve: serve, filled: make(chan struct{}, 1)}
	p.lifetime, p.end = context.WithCancelCause(context.Background())
	command.Files = []*os.File{hostOut, hostIn, hostAnswers}
	go func() {
		defer close(p.exited)
		code, err := tether.Run(p.lifetime, command)
		p.end(cmp.Or(err, fmt.Errorf("it has ended with the exit code %d", code)))
		for _, file := range append(command.Files, fromHost, toHost, answers) {
			_ = file.Close() // Nobody is left to read the pipe.
		}
	}()
	go p.write(toHost)
	go p.read(fromHost, answers)
	return p, nil
}

func (p *process) send(m message) {
	line := append(jsonio.MustMarshal(m), '\n')
	p.mu.Lock()
	p.outbox = append(p.outbox, line...)
	p.mu.Unlock()
	select {
	case p.filled <- struct{}{}:
	default:
	}
}

func (p *process) write(to io.Writer) {
	for {
		select {
		case <-p.lifetime.Done():
			return
		case <-p.filled:
		}
		p.mu.Lock()
		lines := p.outbox
		p.outbox = nil
		p.mu.Unlock()
		_, _ = to.Write(lines) // A write fails only if the process has ended, which is reported elsewhere.
	}
}

func (p *process) read(from io.Reader, answers io.Writer) {
	lines := jsonio.Lines(from, maxLine)
	for lines.Scan() {
		var m message
		if err := jsonio.Unmarshal(lines.Bytes(), &m); err != nil {
			p.end(fmt.Errorf("it has sent what cannot be read: %w", err))
			return
		}
		p.receive(m, answers)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.end(fmt.Errorf("it has sent over %d MB at once", maxLine>>20))
	}
}

// receive deals with one line from Node. Answers is the pipe for the answers to calls that block.
func (p *process) receive(m message, answers io.Writer) {
	switch {
	case m.Method != "":
		p.startServing(m, answers)
	case m.Cancel:
		if s, ok := p.incoming.Load(m.ID); ok {
			s.(*incomingCall).cancel()
		}
	case m.Background:
		if s, ok := p.incoming.Load(m.ID); ok {
			s.(*incomingCall).background.Store(true)
		}
	default:
		p.deliver(m)
	}
}

// startServing answers a call on a goroutine of its own.
func (p *process) startServing(m message, answers io.Writer) {
	ctx, cancel := context.WithCancel(p.lifetime)
	done := make(chan struct{})
	s := &incomingCall{method: m.Method, cancel: cancel, done: done}
	s.background.Store(m.Background)
	p.incoming.Store(m.ID, s)
	go func() {
		defer cancel()
		defer close(done)
		defer p.incoming.Delete(m.ID)
		answer := p.answer(ctx, m)
		if !m.Blocks {
			p.send(answer)
			return
		}
		// A write fails only if the process has ended, which is reported elsewhere.
		_, _ = answers.Write(append(jsonio.MustMarshal(answer), '\n'))
	}()
}

// deliver passes an update or an answer to the call that it is for, unless the caller has given up.
func (p *process) deliver(m message) {
	stored, ok := p.outgoing.Load(m.ID)
	if !ok {
		return
	}
	call := stored.(*outgoingCall)
	if m.Update != nil {
		call.onUpdate(m.Update)
		return
	}
	p.outgoing.Delete(m.ID)
	call.answer <- m
}

func (p *process) answer(ctx context.Context, m message) message {
	answer := message{ID: m.ID}
	result, err := p.serve(ctx, m)
	if err == nil {
		answer.Result, err = jsonio.Marshal(result)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	return answer
}

// request is a call to the host.
type request struct {
	method         string
	params, result any
	onUpdate       func(json.RawMessage)
	// event is the name of the event that the call fires, if any.
	event string
	// timeout, unless it is zero, is how long pith waits for the answer. Node then counts as hung
	// if it does not answer a ping either, unless mayBlock is set.
	timeout  time.Duration
	mayBlock bool
	// jobs, if set, are run while the call waits.
	jobs <-chan func(context.Context)
}

func (p *process) call(ctx context.Context, setID int, r request) error {
	params, err := jsonio.Marshal(r.params)
	if err != nil {
		return err
	}
	var delivering sync.Mutex // The lock keeps an update from being delivered after the call has returned.
	over := false
	id := p.lastID.Add(1)
	asked := &outgoingCall{make(chan message, 1), func(update json.RawMessage) {
		delivering.Lock()
		defer delivering.Unlock()
		if r.onUpdate != nil && !over {
			r.onUpdate(update)
		}
	}}
	p.outgoing.Store(id, asked)
	defer func() {
		p.outgoing.Delete(id)
		delivering.Lock()
		defer delivering.Unlock()
		over = true
	}()
	p.send(message{ID: id, SetID: setID, Method: r.method, Params: params})
	answer, err := p.await(ctx, r, asked.answer)
	switch {
	case errors.Is(err, errNoAnswer):
		p.send(message{ID: id, Cancel: true})
		p.giveUp(setID, r, err)
		return err
	case err != nil && p.lifetime.Err() == nil:
		p.send(message{ID: id, Cancel: true})
		go p.probe()
		return err
	case err != nil:
		return err
	case answer.Error != "":
		return errors.New(answer.Error)
	case r.result == nil || answer.Result == nil:
		return nil
	}
	if err := jsonio.Unmarshal(answer.Result, r.result); err != nil {
		return fmt.Errorf("the extension's answer has the wrong shape: %w", err)
	}
	return nil
}

func (p *process) await(ctx context.Context, r request, answer <-chan message) (message, error) {
	const tick = 100 * time.Millisecond
	var ticks <-chan time.Time
	if r.timeout > 0 {
		ticks = time.Tick(tick)
	}
	// A handler may wait for a child as long as that works, unless the child is waiting for the handler, or pith is ending.
	mayAwaitChild := r.method != "ping" && r.method != "close" && !callctx.IsOutside(ctx)
	for waited := time.Duration(0); ; {
		select {
		case m := <-answer:
			return m, nil
		case job := <-r.jobs:
			job(ctx)
		case <-ticks:
			if mayAwaitChild && p.servesChild() {
				waited = 0
			} else if !p.waitsForSlowCall() {
				waited += tick
			}
			if waited >= r.timeout {
				return message{}, fmt.Errorf("%w for %v", errNoAnswer, r.timeout)
			}
		case <-ctx.Done():
			return message{}, ctx.Err()
		case <-p.lifetime.Done():
			return message{}, fmt.Errorf("the extension host has stopped: %s", context.Cause(p.lifetime).Error())
		}
	}
}

var errNoAnswer = errors.New("it has not answered")

// giveUp follows a call that has timed out. A slow handler costs only its own event, while a process that is stuck is ended.
func (p *process) giveUp(setID int, r request, cause error) {
	if r.method == "ping" {
		p.end(cause)
		return
	}
	p.send(message{SetID: setID, Method: "giveUp", Params: jsonio.MustMarshal(object{"event": r.event, "cause": cause.Error()})})
	if !r.mayBlock {
		p.probe()
	}
}

// probe pings Node, and so ends a process that is too busy to answer.
func (p *process) probe() {
	// Any answer will do, even an error.
	_ = p.call(context.Background(), 0, request{method: "ping", timeout: abortTime})
}

// hasFailed reports whether the process has stopped, and not because pith is ending.
func (p *process) hasFailed() bool {
	return p.lifetime.Err() != nil && !errors.Is(context.Cause(p.lifetime), errClosed)
}
