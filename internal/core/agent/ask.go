package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pith/pith/llm"
)

// askUntilAnswered retries what can heal, and records the outcome. A reply that
// is cut short goes on from where it was, so that one whole message is stored.
// Attempts that are retried are announced but not stored: a night without a
// server leaves no trace in the session.
func (r *run) askUntilAnswered(ctx context.Context, given *llm.Message) (*llm.Message, error) {
	var tries Tries
	for prefill, compacted := given, false; ; {
		reply, err := r.ask(ctx, prefill)
		if prefill != given && errors.Is(err, llm.ErrEchoMismatch) {
			err = &llm.Error{Kind: llm.Erratic, Message: err.Error() + ", so it starts afresh"}
		}
		prefill = given
		if kindOf(err) != llm.Erratic && !reply.Blank() {
			prefill = reply
		}
		if compact := r.roomAfter(reply, err); compact != nil && !compacted {
			compacted = true
			r.Emit(llm.Event{Type: llm.MessageEnd, Message: failed(reply, err)})
			if compact(ctx) == nil {
				continue
			}
			return r.keep(ctx, reply, err, tries)
		}
		delay, again := tries.Next(r.Retry(), err)
		if !again {
			return reply, r.conclude(reply, err, tries)
		}
		r.Emit(llm.Event{Type: llm.MessageEnd, Message: reply})
		r.Emit(llm.Event{Type: llm.TurnEnd, Message: reply})
		r.Emit(llm.Event{Type: llm.AgentEnd, Messages: append(r.messages, reply), WillRetry: true})
		r.messages = nil
		r.Emit(llm.Event{Type: llm.RetryStart, Attempt: tries.Count, MaxAttempts: tries.Limit, Delay: delay, Err: err})
		waited := Sleep(ctx, delay)
		r.Emit(llm.Event{Type: llm.AgentStart})
		r.Emit(llm.Event{Type: llm.TurnStart})
		if !waited {
			return r.keep(ctx, reply, err, tries)
		}
	}
}

func kindOf(err error) llm.ErrorKind {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Kind
	}
	return llm.Permanent
}

// roomAfter returns the compaction for a prompt that did not fit the window, or
// a reply that filled it.
func (r *run) roomAfter(reply *llm.Message, err error) func(context.Context) error {
	window := r.Window()
	if kindOf(err) == llm.Overflow || reply.StopReason == llm.StopLength && window > 0 && reply.Usage.TotalTokens >= window-1 {
		return r.Compaction(true)
	}
	return nil
}

// failed returns an attempt as listeners see one that will be made again.
func failed(reply *llm.Message, err error) *llm.Message {
	if err != nil {
		return reply
	}
	cut := *reply
	cut.StopReason = llm.StopError
	cut.ErrorMessage = "the reply filled the context window"
	return &cut
}

// keep records an attempt that was announced as failed, since there will be no other.
func (r *run) keep(ctx context.Context, reply *llm.Message, err error, tries Tries) (*llm.Message, error) {
	last := *reply
	if ctx.Err() != nil {
		err = markFailed(ctx, &last, ctx.Err())
	}
	r.Emit(llm.Event{Type: llm.MessageStart, Message: &last})
	return &last, r.conclude(&last, err, tries)
}

func (r *run) conclude(reply *llm.Message, err error, tries Tries) error {
	saveErr := r.finish(reply)
	if tries.Count > 0 {
		r.Emit(llm.Event{Type: llm.RetryEnd, Attempt: tries.Count, Err: err})
	}
	return cmp.Or(saveErr, err)
}

// ask streams one attempt at a reply.
func (r *run) ask(ctx context.Context, prefill *llm.Message) (*llm.Message, error) {
	started := time.Now()
	reply := r.NewReply()
	pending := *reply
	r.Emit(llm.Event{Type: llm.MessageStart, Message: &pending})

	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	var thought thoughtWatch
	begun := false
	emit := func(d llm.Delta) {
		switch d.Type {
		case llm.Waiting:
			r.Emit(llm.Event{Type: llm.ModelWaiting, Delta: d})
		case llm.Warning:
			r.remarks = append(r.remarks, d.Text)
			if !begun {
				r.remark()
			}
		default:
			begun = true
			r.Emit(llm.Event{Type: llm.MessageUpdate, Delta: d})
		}
		if d.Type == llm.ThinkingDelta && !d.Replayed && !r.AllowLoops && thought.circles(d.Text) && ctx.Err() == nil {
			cut(r.breaker.runaway())
		}
	}
	err := ctx.Err()
	if err == nil {
		err = r.Ask(ctx, reply, prefill, emit)
	}
	if errors.Is(err, llm.ErrNoPrefill) {
		r.Emit(llm.Event{Type: llm.Notice, Text: "This server cannot continue a reply, so it is generated afresh."})
		err = r.Ask(ctx, reply, nil, emit)
	} else if err != nil && prefill != nil && reply.Blank() {
		reply.Content = prefill.Content
	}
	reply.DurationMs = time.Since(started).Milliseconds()
	switch {
	case err != nil:
		err = markFailed(ctx, reply, err)
	case len(reply.Content.ToolCalls()) > 0:
		reply.StopReason = llm.StopToolUse
	case reply.StopReason != llm.StopLength:
		reply.StopReason = llm.StopDone
	}
	if errors.Is(err, errRunaway) {
		r.remarks = append(r.remarks, "The model's thinking went in circles. pith cut it off and told it so.")
	}
	return reply, err
}

func (r *run) remark() {
	for _, text := range r.remarks {
		r.Emit(llm.Event{Type: llm.Notice, Text: text})
	}
	r.remarks = nil
}

// markFailed notes on a reply why it ended, and returns that cause.
func markFailed(ctx context.Context, reply *llm.Message, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	reply.StopReason = llm.StopError
	reply.ErrorMessage = err.Error()
	if ctx.Err() != nil && !errors.Is(err, ErrLooping) && !errors.Is(err, errRunaway) {
		reply.StopReason = llm.StopAborted
		reply.ErrorMessage = "The run was aborted."
		return ctx.Err()
	}
	return err
}
