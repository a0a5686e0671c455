package pith

import (
	"cmp"
	"context"
	"errors"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
)

// Run is the agent's work on a prompt, and on all that is queued meanwhile.
type Run struct {
	session *Session
	cancel  context.CancelFunc
	done    chan struct{}
	// steered, unless nil, is to be closed when a steering message is queued. The session's mutex guards it.
	steered chan struct{}

	thought thought

	// The other fields belong to the run's goroutine until done is closed.

	reply *llm.Message
	err   error
	usage llm.Usage

	// opening is what the run has to do first. Each part is cleared once it is used.
	opening opening
	// started says that [llm.AgentStart] has been announced, and messages are those since.
	started  bool
	messages []*llm.Message
	// notices wait for the end of the reply, which they would split on the screen.
	notices []string
	// declared is the toolset that the history has, and placed the one whose skills the sandbox has.
	declared, placed *toolset
	// prefilled says that the latest request went on from the start of a reply.
	prefilled bool
	// routedFor stands for the choice of a model under which the request was routed, and routeErr is why that has failed.
	routedFor *promptMemo
	routeErr  error
	// retried is the failure that the run is trying to get past.
	retried error

	// limitIsUsers says that the latest request had an output limit which the user chose.
	limitIsUsers bool
	// extensions counts the times in a row that a reply has gone on beyond the output limit.
	extensions int
	// closings counts the times that a thought was closed for the reply in hand.
	closings int
	hurry    hurry
	// wholeAnswer joins the replies that are parts of one answer.
	wholeAnswer agent.Answer

	allowLoops bool
	breaker    agent.Breaker
	// loop is the loop for which the latest reply was cut off.
	loop agent.Loop
	// looping is set once the breaker has given up on the model. The next reply fails with it.
	looping error
}

// opening is what a run begins with.
type opening struct {
	// input is recorded first.
	input []*llm.Message
	// prefill is a reply for the first request to go on from.
	prefill *llm.Message
	// replaces, if it has an EntryID, is the reply whose place the run's first reply takes.
	replaces history.Item
	// continues says that the first reply is meant to go on from the one that it replaces.
	continues bool
	// calls is a recorded reply whose calls are run in place of a first request.
	calls *llm.Message
	// decisions are for those of its calls that were held.
	decisions map[string]agent.Decision
}

// Wait returns the last reply once the run has settled and its events are
// delivered. With an error, the reply is the partial one, or nil. The error
// for an aborted run matches [context.Canceled]. If the output limit split
// the answer over several replies, the one returned has the text of all.
func (r *Run) Wait() (*llm.Message, error) {
	<-r.done
	return r.reply, r.err
}

// Done is closed once [Run.Wait] would return.
func (r *Run) Done() <-chan struct{} { return r.done }

// work is the outer loop of a run. It goes round once for the first input, and
// again for each input that arrives when the model has finished.
func (r *Run) work(ctx context.Context) {
	defer close(r.done)
	defer r.cancel()
	s := r.session
	ctx = s.toolContext(ctx)
	r.allowLoops = s.Behavior().AllowLoops

	input := r.opening.input
	if len(input) > 0 {
		input = append(input, s.takeSteering()...)
	}
	for {
		input, r.err = r.answer(ctx, input)
		if len(input) > 0 {
			continue
		}
		r.announceEnd()
		input = r.settle(ctx)
		if len(input) == 0 {
			break
		}
	}
	s.events.drain()
	if err := s.listenerErr.Load(); err != nil {
		r.err = *err
	}
}

// answer works on an input until the model has finished, and returns the follow-ups, if there are any.
func (r *Run) answer(ctx context.Context, input []*llm.Message) (followUps []*llm.Message, err error) {
	err = agent.Contain(func() error {
		if err := r.runTurns(ctx, input); err != nil {
			return err
		}
		if r.isStopping(ctx) {
			return nil
		}
		followUps, err = r.session.followUpsTo(ctx, r.reply)
		if err != nil && !errors.Is(err, ErrDone) {
			// An earlier hook's note is about this reply. If it waited, it would start a run after a move in the tree.
			_ = r.add(r.session.takeNotesIfWaking()...) // The hook's error matters more.
		}
		return err
	})
	if errors.Is(err, ErrDone) {
		return nil, nil
	}
	return followUps, err
}

// runTurns is the inner loop of a run. It goes on while the model calls tools or is steered.
func (r *Run) runTurns(ctx context.Context, input []*llm.Message) (err error) {
	if !r.started {
		input, err = r.begin(ctx, input)
		if err != nil {
			return err
		}
	}
	r.extensions = 0
	for {
		reply, err := r.turn(ctx, input)
		r.reply = r.wholeAnswer.Whole(reply)
		if errors.Is(err, agent.ErrRunaway) {
			input = []*llm.Message{agent.RunawayMessage(r.loop)}
			continue
		}
		if err != nil {
			return err
		}
		input = nil
		if !r.isStopping(ctx) {
			input = r.session.admitQueued(ctx, r.session.takeSteering())
		}
		if r.hurry == hurryDue && !r.isStopping(ctx) {
			r.hurry = hurrySent
			input = append(input, agent.AnswerNowMessage(reply))
		}
		if len(input) == 0 && !r.isStopping(ctx) {
			input, err = r.askForRest(reply)
			if err != nil {
				return err
			}
		}
		if len(input) == 0 && len(reply.Content.ToolCalls()) == 0 {
			return nil
		}
	}
}

// isStopping reports whether the run must take no more input.
func (r *Run) isStopping(ctx context.Context) bool { return ctx.Err() != nil || r.looping != nil }

// begin announces the start of the agent's work, and returns what is to be recorded of its first input.
func (r *Run) begin(ctx context.Context, input []*llm.Message) ([]*llm.Message, error) {
	r.started = true
	r.reply = nil
	r.looping = nil
	r.breaker = agent.Breaker{}
	r.emit(llm.Event{Type: llm.AgentStart})
	input, err := r.session.admit(ctx, input)
	if err != nil {
		return nil, err
	}
	if patch := r.declare(); patch != nil {
		input = append([]*llm.Message{patch}, input...)
	}
	return input, nil
}

func (r *Run) announceEnd() {
	r.emit(llm.Event{Type: llm.AgentEnd, Messages: r.messages})
	r.messages = nil
	r.started = false
}

// settle makes the session idle, unless it finds input that was queued after the
// run last looked. It does both under one lock, so that no message is stranded.
func (r *Run) settle(ctx context.Context) (late []*llm.Message) {
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.err == nil && ctx.Err() == nil {
		if late := s.takeAnyInput(); len(late) > 0 {
			return late
		}
	}
	if errors.Is(r.err, ErrPaused) {
		// The turn keeps its settings, and nothing may come between its calls and their results.
		s.run = nil
	} else {
		r.err = cmp.Or(r.err, s.becomeIdle())
	}
	settled := llm.Event{Type: llm.AgentSettled, Aborted: ctx.Err() != nil, Usage: &r.usage}
	if !errors.Is(r.err, ctx.Err()) {
		settled.Err = r.err
	}
	s.events.push(settled)
	return nil
}

// toolContext adds what the built-in tools and guards need to know of the session.
func (s *Session) toolContext(ctx context.Context) context.Context {
	if s.opts.Hints.Manual {
		ctx = callctx.WithManual(ctx, manualPages)
	}
	ctx = callctx.WithNested(ctx, nil) // The run may be that of a subagent which a script has started.
	ctx = callctx.WithSkills(ctx, s.skillPaths)
	ctx = callctx.WithEvents(ctx, s.events.send)
	ctx = context.WithValue(ctx, sessionKey{}, s)
	return callctx.WithConversation(ctx, callctx.Conversation{Messages: s.log.Messages, Mask: s.mask})
}

func (r *Run) emit(e llm.Event) { r.session.events.send(e) }

// add announces and records messages that were not streamed.
func (r *Run) add(messages ...*llm.Message) error {
	for _, m := range messages {
		r.emit(llm.Event{Type: llm.MessageStart, Message: m})
		if err := r.finish(m); err != nil {
			return err
		}
	}
	return nil
}

// finish records a message. Listeners get it even if that fails, so that a
// full disk does not cost the user the reply.
func (r *Run) finish(m *llm.Message) (err error) {
	r.usage = r.usage.Add(m.Usage)
	r.wholeAnswer.Add(m)
	if r.isReplacing() && m.Role == llm.RoleAssistant {
		err = r.replace(m)
	} else {
		err = r.session.record(m)
	}
	r.messages = append(r.messages, m)
	r.emit(llm.Event{Type: llm.MessageEnd, Message: m})
	r.flushNotices()
	return err
}

func (r *Run) flushNotices() {
	for _, text := range r.notices {
		r.emit(llm.Event{Type: llm.Notice, Text: text})
	}
	r.notices = nil
}
