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
	// Of is the set of extensions that a call is from, or for.
	Of     int             `json:"of,omitzero"`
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
	// life ends with the reason why the process has, or must.
	life context.Context
	end  context.CancelCauseFunc
	// gone closes after that, once the process has.
	gone  chan struct{}
	serve func(context.Context, message) (any, error)

	lastID atomic.Int64
	// asked has an *asking for each of our calls, and serving a *service for each of the host's.
	asked, serving sync.Map

	// outbox has no bound, so that sending an event never waits for the host.
	mu     sync.Mutex
	outbox []byte
	filled chan struct{}
}

type service struct {
	method string
	cancel context.CancelFunc
	// done closes once the call is answered.
	done <-chan struct{}
	// A slow call keeps the host waiting through no fault of its own, unless it is in the background.
	slow, background atomic.Bool
}

func (p *process) markSlow(id int64) {
	if s, ok := p.serving.Load(id); ok {
		s.(*service).slow.Store(true)
	}
}

func (p *process) excused() bool {
	for _, s := range p.serving.Range {
		if s := s.(*service); s.slow.Load() && !s.background.Load() {
			return true
		}
	}
	return false
}

type asking struct {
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
	p := &process{gone: make(chan struct{}), serve: serve, filled: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancelCause(context.Background())
	command.Files = []*os.File{hostOut, hostIn, hostAnswers}
	go func() {
		defer close(p.gone)
		code, err := tether.Run(p.life, command)
		p.end(cmp.Or(err, fmt.Errorf("it has ended with the exit code %d", code)))
		for _, file := range append(command.Files, fromHost, toHost, answers) {
			_ = file.Close() // nobody is left to read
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
		case <-p.life.Done():
			return
		case <-p.filled:
		}
		p.mu.Lock()
		lines := p.outbox
		p.outbox = nil
		p.mu.Unlock()
		_, _ = to.Write(lines) // the end of the process says more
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

func (p *process) receive(m message, answers io.Writer) {
	switch asked, _ := p.asked.Load(m.ID); {
	case m.Method != "":
		ctx, cancel := context.WithCancel(p.life)
		done := make(chan struct{})
		s := &service{method: m.Method, cancel: cancel, done: done}
		s.background.Store(m.Background)
		p.serving.Store(m.ID, s)
		go func() {
			defer cancel()
			defer close(done)
			defer p.serving.Delete(m.ID)
			answer := p.answer(ctx, m)
			if m.Blocks {
				_, _ = answers.Write(append(jsonio.MustMarshal(answer), '\n')) // the end of the process says more
			} else {
				p.send(answer)
			}
		}()
	case m.Cancel:
		if s, ok := p.serving.Load(m.ID); ok {
			s.(*service).cancel()
		}
	case m.Background:
		if s, ok := p.serving.Load(m.ID); ok {
			s.(*service).background.Store(true)
		}
	case asked == nil: // it was given up
	case m.Update != nil:
		asked.(*asking).onUpdate(m.Update)
	default:
		p.asked.Delete(m.ID)
		asked.(*asking).answer <- m
	}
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
	// limit, unless zero, is how long it may take before the host counts as hung.
	limit time.Duration
	// errands, if set, are run while it waits.
	errands <-chan func(context.Context)
}

func (p *process) call(ctx context.Context, of int, r request) error {
	params, err := jsonio.Marshal(r.params)
	if err != nil {
		return err
	}
	var delivering sync.Mutex // no update comes after the return
	over := false
	id := p.lastID.Add(1)
	asked := &asking{make(chan message, 1), func(update json.RawMessage) {
		delivering.Lock()
		defer delivering.Unlock()
		if r.onUpdate != nil && !over {
			r.onUpdate(update)
		}
	}}
	p.asked.Store(id, asked)
	defer func() {
		p.asked.Delete(id)
		delivering.Lock()
		defer delivering.Unlock()
		over = true
	}()
	p.send(message{ID: id, Of: of, Method: r.method, Params: params})
	answer, err := p.await(ctx, r, asked.answer)
	switch {
	case err != nil && p.life.Err() == nil:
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
	if r.limit > 0 {
		ticks = time.Tick(tick)
	}
	for waited := time.Duration(0); ; {
		select {
		case m := <-answer:
			return m, nil
		case errand := <-r.errands:
			errand(ctx)
		case <-ticks:
			if !p.excused() {
				waited += tick
			}
			if waited >= r.limit {
				p.end(fmt.Errorf("it has not answered for %v", r.limit))
			}
		case <-ctx.Done():
			return message{}, ctx.Err()
		case <-p.life.Done():
			return message{}, fmt.Errorf("the extension host has stopped: %s", context.Cause(p.life).Error())
		}
	}
}

// probe ends a host that cannot even say that it does not know a call.
func (p *process) probe() {
	_ = p.call(context.Background(), 0, request{method: "ping", limit: abortTime}) // any answer will do
}
