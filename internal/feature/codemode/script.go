package codemode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/codemode/protocol"
	"github.com/pith/pith/tool"
)

const (
	// maxRequests ends a loop of calls, in which the script itself uses next to no time.
	maxRequests = 10_000
	// maxWaitingRequests is more than the engine ever has open, so that its messages are always read.
	maxWaitingRequests = 128
)

// These are reasons for which a script is cancelled.
var (
	errTimedOut  = errors.New("the script's time is up")
	errDismissed = errors.New("the user has put a question away")
)

// script is one run of a script.
type script struct {
	agent  *feature.Agent
	caller *feature.Caller
	call   tool.Call
	code   string

	engine *process
	cancel context.CancelCauseFunc
	// deadline is nil if the script has set none.
	deadline *deadline
	output   collected
	// work counts the goroutines that serve the script's requests.
	work sync.WaitGroup

	// mu guards calls, which has the calls to tools in the order in which they were started.
	mu    sync.Mutex
	calls []*madeCall
}

func run(ctx context.Context, call tool.Call, args parameters) (tool.Result, error) {
	began := time.Now()
	opts, err := parseOptions(args.Code)
	if err != nil {
		return tool.Result{}, err
	}
	s := &script{agent: feature.AgentOf(ctx), caller: feature.CallerOf(ctx), call: call, code: args.Code}
	end := s.execute(ctx, opts.timeout)
	if end.Type == protocol.Done {
		if err := saveStore(s.agent, end.Changes); err != nil {
			end = failed("Its values could not be stored: " + err.Error())
		}
	}
	return s.result(context.WithoutCancel(ctx), end, opts, time.Since(began)), nil
}

func failed(text string) protocol.Message { return protocol.Message{Type: protocol.Failed, Text: text} }

// execute runs the script, and returns its last message once all of its calls have ended.
func (s *script) execute(outer context.Context, timeout time.Duration) protocol.Message {
	ctx, cancel := context.WithCancelCause(outer)
	s.cancel = cancel
	defer s.work.Wait()
	defer cancel(nil)
	if timeout > 0 {
		s.deadline = newDeadline(timeout, func() { cancel(errTimedOut) })
		defer s.deadline.pause()
	}
	var err error
	s.engine, err = startEngine(ctx, s.agent.Host.Env("TZ"))
	if err != nil && ctx.Err() == nil {
		return failed("The script's engine could not be started: " + err.Error())
	}
	var end protocol.Message
	if err == nil {
		s.engine.send(s.job())
		end = s.serve(ctx)
		if crash := s.engine.stop(); end.Type == "" && ctx.Err() == nil {
			return failed(crash)
		}
	}
	switch {
	case errors.Is(context.Cause(ctx), errDismissed):
		return failed("The user refused a call and stopped the script; do not try that call in another way.")
	case end.Type != "":
		return end
	case errors.Is(context.Cause(ctx), errTimedOut):
		return failed(fmt.Sprintf("The script was stopped after its timeout_ms of %d.", timeout.Milliseconds()))
	}
	return failed("The script was aborted.")
}

func (s *script) job() protocol.Job {
	job := protocol.Job{
		Code:    s.code,
		Tools:   []protocol.Tool{},
		Store:   loadStore(s.agent),
		Seconds: maxSeconds.In(s.agent.Project.Settings),
	}
	for _, t := range s.caller.Tools() {
		job.Tools = append(job.Tools, protocol.Tool{Name: identifier(t.Name), Description: t.Description})
	}
	return job
}

// serve acts on the engine's messages, and returns the last one. That has no type if the engine has ended without one.
func (s *script) serve(ctx context.Context) protocol.Message {
	// One goroutine starts all calls, so that they keep their order even if one has to wait for its server.
	calls := make(chan protocol.Message, maxWaitingRequests)
	defer close(calls)
	s.work.Go(func() {
		for request := range calls {
			s.startCall(ctx, request)
		}
	})
	for message := range s.engine.messages {
		if message.ID > maxRequests {
			return failed(fmt.Sprintf("The script was stopped after %d calls. Look for an endless loop, or do that much with bash.", maxRequests))
		}
		switch message.Type {
		case protocol.Done, protocol.Failed:
			return message
		case protocol.Call:
			s.showProgress()
			calls <- message
		case protocol.Lookup:
			s.work.Go(func() {
				value, err := s.lookUp(ctx, message.Name, message.Arguments)
				s.reply(message.ID, value, err)
			})
		default:
			if err := s.output.add(message); err != nil {
				return failed(err.Error())
			}
			if time.Since(s.output.shownAt) > progressInterval {
				s.showProgress()
			}
		}
	}
	return protocol.Message{}
}

func (s *script) showProgress() {
	if text, isNew := s.output.latest(); isNew && s.call.Progress != nil {
		s.call.Progress(tool.Text(text))
	}
}

func (s *script) reply(id int, value json.RawMessage, err error) {
	if err != nil {
		s.engine.send(protocol.Reply{ID: id, Error: err.Error()})
		return
	}
	s.engine.send(protocol.Reply{ID: id, Value: value})
}
