// Package agent is the loop: ask the model, run its tool calls, and ask again.
// It works through the functions that it is given, and knows no storage,
// provider or front end.
package agent

import (
	"context"
	"errors"

	"github.com/pith/pith/llm"
)

// Loop holds what a run needs. Emit and Park are called concurrently.
type Loop struct {
	// Ask requests a reply to all that has been recorded, going on from prefill
	// unless that is nil. It fills in reply, with what arrived even if it fails.
	Ask func(ctx context.Context, reply, prefill *llm.Message, emit func(llm.Delta)) error
	// Compaction returns the work of making room in the context, or nil if that
	// is not called for or cannot be done. Overflowed says that the server ran out.
	Compaction func(overflowed bool) func(context.Context) error
	// Window returns the size of the context in tokens, or zero.
	Window func() int
	// NewReply returns an empty reply from the model in force.
	NewReply func() *llm.Message
	// Record stores a finished message; Park keeps a tool result safe until its turn.
	Record, Park func(*llm.Message) error
	// Prepare runs before each request and its calls. Pause stores the calls on which the run ends.
	Prepare func() error
	Pause   func([]Held) error
	// Admit returns what is recorded of the first input.
	Admit func(context.Context, []*llm.Message) ([]*llm.Message, error)
	// Steering and FollowUps give the next input: after any reply, and after one that calls nothing.
	Steering  func(context.Context) []*llm.Message
	FollowUps func(ctx context.Context, reply *llm.Message) ([]*llm.Message, error)
	// Remark returns text for the end of a reply's last result. An error ends the run after that.
	Remark func(ctx context.Context, results []*llm.Message) (string, error)
	// News returns what the model must be told after a compaction.
	News func() []*llm.Message
	Emit func(llm.Event)
	// Retry returns the policy in force.
	Retry func() Retry
	Road  Road
	// AllowLoops turns the loop breaker off.
	AllowLoops bool
	// Steered returns a channel that is closed once Steering has something to give.
	Steered func() <-chan struct{}
	// CanPause says that a guard of the Road may return [ErrAsk].
	CanPause bool
}

// run is the state of one [Loop.Run].
type run struct {
	*Loop
	stop    context.CancelCauseFunc
	breaker breaker
	// messages are those since the last AgentStart.
	messages []*llm.Message
	start    Start
	// remarks are notices that wait for the end of the reply, which they would split on the screen.
	remarks []string
}

// Start is what a run begins with.
type Start struct {
	// Input is recorded first.
	Input []*llm.Message
	// Prefill is a reply for the first request to go on from.
	Prefill *llm.Message
	// Calls is a recorded reply whose calls are run in place of a first request.
	Calls *llm.Message
	// Decisions are for those of its calls that were held.
	Decisions map[string]Decision
}

// Run records the input and works until the model has nothing more to do and
// both queues are empty. It returns the last reply, even with an error; if
// ctx ends, that is the partial one.
func (l *Loop) Run(ctx context.Context, start Start) (*llm.Message, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{Loop: l, stop: stop, start: start}
	r.Emit(llm.Event{Type: llm.AgentStart})
	defer func() { r.Emit(llm.Event{Type: llm.AgentEnd, Messages: r.messages}) }()
	input, err := r.Admit(ctx, start.Input)
	if err != nil {
		return nil, err
	}
	for {
		reply, err := r.turn(ctx, input)
		if errors.Is(err, errRunaway) {
			input = []*llm.Message{runawayNote()}
			continue
		}
		if err != nil {
			return reply, err
		}
		input = nil
		if ctx.Err() == nil {
			input = r.Steering(ctx)
		}
		if len(input) > 0 || len(reply.Content.ToolCalls()) > 0 {
			continue
		}
		if ctx.Err() == nil {
			input, err = r.FollowUps(ctx, reply)
		}
		if len(input) == 0 {
			return reply, err
		}
	}
}

// turn gets one reply to the input, and the results of its calls.
func (r *run) turn(ctx context.Context, input []*llm.Message) (*llm.Message, error) {
	r.Emit(llm.Event{Type: llm.TurnStart})
	for _, m := range input {
		if err := r.add(m); err != nil {
			return nil, err
		}
		if m.Role == llm.RoleUser {
			r.breaker = breaker{}
		}
	}
	reply := r.start.Calls
	prefill := r.start.Prefill
	decisions := r.start.Decisions
	r.start = Start{}
	err := r.Prepare()
	if reply == nil && err == nil {
		if compact := r.Compaction(false); compact != nil && ctx.Err() == nil {
			_ = compact(ctx) // it has been announced, and the request may fit all the same
			if prefill == nil {
				err = r.add(r.News()...)
			}
		}
		if err == nil {
			reply, err = r.askUntilAnswered(ctx, prefill)
		}
	}
	var results []*llm.Message
	if err == nil {
		results, err = r.runCalls(ctx, reply, decisions)
	}
	if reply != nil {
		r.Emit(llm.Event{Type: llm.TurnEnd, Message: reply, Messages: results})
	}
	return reply, err
}

// add announces and records messages that were not streamed.
func (r *run) add(messages ...*llm.Message) error {
	for _, m := range messages {
		r.Emit(llm.Event{Type: llm.MessageStart, Message: m})
		if err := r.finish(m); err != nil {
			return err
		}
	}
	return nil
}

// finish records a message. Listeners get it even if that fails, so that a
// full disk does not cost the user the reply.
func (r *run) finish(m *llm.Message) error {
	err := r.Record(m)
	r.messages = append(r.messages, m)
	r.Emit(llm.Event{Type: llm.MessageEnd, Message: m})
	r.remark()
	return err
}
