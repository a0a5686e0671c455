package pith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// askUntilAnswered retries what can heal, and records the outcome. A reply that
// is cut short goes on from where it was, so that one whole message is stored.
// Attempts that are retried are announced but not stored: a night without a
// server leaves no trace in the session.
func (r *Run) askUntilAnswered(ctx context.Context, given *llm.Message) (*llm.Message, error) {
	var tries retry.Tries
	r.closings = 0
	r.loop = agent.NoLoop
	prefill := given
	compacted := false
	var failed *llm.Message
	for {
		// The user may have chosen another model since the request was routed.
		if failed != nil || r.routedFor != r.session.config.Load().memo {
			r.route(ctx, failed)
		}
		if failed != nil && !isBy(failed, r.session.physical().model) {
			prefill = given // One model must not finish what another has begun.
		}
		reply, err := r.attempt(ctx, prefill)
		failed = asFailed(reply, err)
		if prefill != given && errors.Is(err, llm.ErrEchoMismatch) {
			err = &llm.Error{Kind: llm.Erratic, Message: err.Error() + ", so it starts afresh"}
		}
		prefill = given
		if agent.KindOf(err) != llm.Erratic && !reply.Blank() {
			prefill = reply
		}

		if !compacted && r.overflowed(reply, err) {
			if plan, ok := r.session.planAutoCompaction(reasonOverflow, r.opening.replaces.EntryID); ok {
				compacted = true
				r.emit(llm.Event{Type: llm.MessageEnd, Message: failed})
				if r.compact(ctx, plan) {
					continue
				}
				return r.giveUp(ctx, reply, err, tries)
			}
		}

		delay, again := tries.Next(r.session.Behavior().Retry, err)
		if !again {
			return reply, r.conclude(reply, err, tries)
		}
		if !r.waitToRetry(ctx, reply, err, tries, delay) {
			return r.giveUp(ctx, reply, err, tries)
		}
	}
}

func isBy(reply *llm.Message, model llm.Model) bool {
	return reply.Provider == model.Provider && reply.Model == model.ID
}

// overflowed reports whether the prompt did not fit the window, or the reply filled it.
func (r *Run) overflowed(reply *llm.Message, err error) bool {
	filled := reply.StopReason == llm.StopLength && r.filledWindow(reply)
	return filled || agent.KindOf(err) == llm.Overflow
}

func (r *Run) filledWindow(reply *llm.Message) bool {
	window := r.session.Model().ContextWindow
	return window > 0 && reply.Usage.TotalTokens >= window-1
}

// asFailed returns an attempt as listeners see one that will be made again.
func asFailed(reply *llm.Message, err error) *llm.Message {
	if err != nil {
		return reply
	}
	cut := *reply
	cut.StopReason = llm.StopError
	cut.ErrorMessage = "the reply filled the context window"
	return &cut
}

// waitToRetry announces a failed attempt as Pi does, as the end of the agent's work and a
// new start. It reports whether it has waited to the end.
func (r *Run) waitToRetry(ctx context.Context, reply *llm.Message, err error, tries retry.Tries, delay time.Duration) bool {
	r.retried = err
	r.emit(llm.Event{Type: llm.MessageEnd, Message: reply})
	r.emit(llm.Event{Type: llm.TurnEnd, Message: reply})
	r.emit(llm.Event{Type: llm.AgentEnd, Messages: append(r.messages, reply), WillRetry: true})
	r.messages = nil
	r.emit(llm.Event{Type: llm.RetryStart, Attempt: tries.Count, MaxAttempts: tries.Limit, Delay: delay, Err: err})
	waited := retry.Sleep(ctx, delay)
	r.emit(llm.Event{Type: llm.AgentStart})
	r.emit(llm.Event{Type: llm.TurnStart})
	return waited
}

// giveUp records an attempt that was announced as failed, since there will be no other.
func (r *Run) giveUp(ctx context.Context, reply *llm.Message, err error, tries retry.Tries) (*llm.Message, error) {
	last := *reply
	if ctx.Err() != nil {
		err = markFailed(ctx, &last, ctx.Err())
	}
	r.emit(llm.Event{Type: llm.MessageStart, Message: &last})
	return &last, r.conclude(&last, err, tries)
}

// conclude records the last attempt at a reply.
func (r *Run) conclude(reply *llm.Message, err error, tries retry.Tries) error {
	err = retry.WithCause(err, r.retried)
	r.retried = nil
	saveErr := r.finish(reply)
	if tries.Count > 0 {
		r.emit(llm.Event{Type: llm.RetryEnd, Attempt: tries.Count, Err: err})
	}
	return cmp.Or(saveErr, err)
}

// attempt streams one try at a reply. It returns a reply even with an error.
func (r *Run) attempt(ctx context.Context, prefill *llm.Message) (*llm.Message, error) {
	started := time.Now()
	config := r.session.physical()
	if r.routeErr != nil {
		config = r.session.config.Load() // No physical model has had a part in the failure.
	}
	pending := llm.Message{StopReason: llm.StopPending, Timestamp: started.UnixMilli()}
	labelReply(&pending, config.model, config.thinking)
	r.emit(llm.Event{Type: llm.MessageStart, Message: new(pending)})

	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	if r.looping != nil {
		cut(r.looping)
	}
	relay := r.newRelay(cut, config.model.Window(config.provider))
	r.thought.beginReply()
	reply, err := r.streamToEnd(ctx, prefill, relay)
	if reply == nil {
		reply = &pending
	}
	reply.Timestamp = pending.Timestamp
	reply.DurationMs = time.Since(started).Milliseconds()
	switch {
	case relay.loop() != agent.NoLoop:
		return reply, r.endLoop(reply, relay.watch)
	case errors.Is(err, errThoughtEnded) && ctx.Err() == nil:
		r.keepThought(reply)
		return reply, nil
	case err != nil:
		err = markFailed(ctx, reply, err)
	case len(reply.Content.ToolCalls()) > 0:
		reply.StopReason = llm.StopToolUse
	case reply.StopReason != llm.StopLength:
		reply.StopReason = llm.StopDone
	}
	if err != nil && r.prefilled && reply.Blank() {
		reply.Content = prefill.Content
	}
	return reply, err
}

// stream requests a reply that goes on from prefill, or a new one if the server cannot do that.
func (r *Run) stream(ctx context.Context, prefill *llm.Message, relay *deltaRelay) (*llm.Message, error) {
	r.prefilled = prefill != nil
	if err := cmp.Or(ctx.Err(), r.routeErr); err != nil {
		return nil, err
	}
	reply, err := r.requestReply(ctx, prefill, relay)
	if !errors.Is(err, llm.ErrNoPrefill) {
		return reply, err
	}
	r.emit(llm.Event{Type: llm.Notice, Text: "This server cannot continue a reply, so it is generated afresh."})
	r.prefilled = false
	return r.requestReply(ctx, nil, relay)
}

// requestReply sends the history to the model. If the reply is to replace another, the history ends before that.
func (r *Run) requestReply(ctx context.Context, prefill *llm.Message, relay *deltaRelay) (*llm.Message, error) {
	s := r.session
	config := s.physical()
	req := s.newRequest(config)
	req.Prefill = prefill
	if r.hurry == hurrySent && req.Model.ClampThinking(llm.ThinkingOff) == llm.ThinkingOff {
		req.Thinking = llm.ThinkingOff // A lower level would do little, and many templates write it into the cached prompt.
	}
	if r.isReplacing() {
		req.Messages = s.log.Before(r.opening.replaces.EntryID)
		req.Memo = nil
	}
	if bridged := history.Bridged(req.Messages); len(bridged) > len(req.Messages) {
		req.Messages = bridged
		req.Memo = nil
	}
	deliver := s.streamFrom(config.provider, func(d llm.Delta) { relay.pass(ctx, d) })
	r.limitIsUsers = wire.UserLimitsOutput(req)
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	r.thought.beginRequest(cancel)
	reply, err := s.send(asking, req, func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		r.limitIsUsers = wire.UserLimitsOutput(req) // A hook may have set one.
		return deliver(ctx, req)
	})
	if r.thought.endRequest() && ctx.Err() == nil {
		return reply, errThoughtEnded
	}
	if agent.KindOf(err) == llm.Overflow {
		const advice = "%w. The session no longer fits the model's context window: %s it, give the server a larger one, or start a new session"
		err = fmt.Errorf(advice, err, cmp.Or(s.opts.Hints.Compact, "compact"))
	}
	return reply, err
}

// markFailed writes on a reply why it ended, and returns that cause.
func markFailed(ctx context.Context, reply *llm.Message, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if ctx.Err() != nil && !errors.Is(err, ErrLooping) {
		reply.StopReason = llm.StopAborted
		reply.ErrorMessage = "The run was aborted."
		return ctx.Err()
	}
	reply.StopReason = llm.StopError
	reply.ErrorMessage = err.Error()
	return err
}
