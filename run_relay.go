package pith

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/llm"
)

// deltaRelay turns the pieces of one attempt into events, and cuts off a reply that loops.
type deltaRelay struct {
	run *Run
	cut context.CancelCauseFunc
	// watch is nil if loops are allowed.
	watch *agent.Watch
	// begun says that a part of the reply has been announced.
	begun bool
	// ends are the ends of blocks. They wait for what follows, since the reply may yet go on.
	ends []llm.Delta
	// inRest says that the request in hand goes on from what was announced, and grown that it has added to that.
	inRest, grown bool
	// closedThought says that the reply's thought was closed for the user. Closing announces that, once the server has gone on from it.
	closedThought bool
	closing       *llm.Delta
}

func (r *Run) newRelay(cut context.CancelCauseFunc, window int) *deltaRelay {
	relay := &deltaRelay{run: r, cut: cut}
	if !r.allowLoops {
		relay.watch = agent.NewWatch(window, r.extensions > 0)
	}
	return relay
}

func (d *deltaRelay) pass(ctx context.Context, delta llm.Delta) {
	r := d.run
	switch delta.Type {
	case llm.Waiting:
		r.emit(llm.Event{Type: llm.ModelWaiting, Delta: delta})
	case llm.Warning:
		r.notices = append(r.notices, delta.Text)
		if !d.begun {
			r.flushNotices()
		}
	default:
		d.passPiece(ctx, delta)
	}
}

func (d *deltaRelay) passPiece(ctx context.Context, delta llm.Delta) {
	isEnd := delta.Type == llm.TextEnd || delta.Type == llm.ThinkingEnd || delta.Type == llm.ToolCallEnd
	if !d.run.thought.admit(delta) || d.loop() != agent.NoLoop || d.inRest && delta.Replayed {
		return
	}
	if d.closing != nil {
		d.run.emit(llm.Event{Type: llm.MessageUpdate, Delta: *d.closing})
		d.closing = nil
	}
	if d.inRest && !d.grown {
		d.ends = nil // The blocks have not ended after all.
		d.grown = true
	}
	d.begun = true
	if isEnd {
		d.ends = append(d.ends, delta)
		return
	}
	d.flushEnds()
	d.run.emit(llm.Event{Type: llm.MessageUpdate, Delta: delta})
	if d.watch != nil && !delta.Replayed && ctx.Err() == nil && d.watch.Add(delta) {
		d.cut(agent.ErrRunaway)
	}
}

// beginRest precedes a request that goes on from the reply so far.
func (d *deltaRelay) beginRest() {
	d.inRest = true
	d.grown = false
}

func (d *deltaRelay) flushEnds() {
	for _, end := range d.ends {
		d.run.emit(llm.Event{Type: llm.MessageUpdate, Delta: end})
	}
	d.ends = nil
}

func (d *deltaRelay) loop() agent.Loop {
	if d.watch == nil {
		return agent.NoLoop
	}
	return d.watch.Loop()
}

// endLoop takes the loop out of a reply that was cut. After a loop of calls, the reply is
// whole with their first round. Any other has failed, and the error says whether the run goes on.
func (r *Run) endLoop(reply *llm.Message, watch *agent.Watch) error {
	r.loop = watch.Loop()
	reply.Content = watch.Trim(reply.Content)
	reply.RawStopReason = "" // The server may have got to the end, but that is no part of the reply.
	if len(reply.Content.ToolCalls()) > 0 {
		reply.StopReason = llm.StopToolUse
		return nil
	}
	err := r.breaker.Runaway(r.loop)
	reply.StopReason = llm.StopError
	reply.ErrorMessage = err.Error()
	if errors.Is(err, agent.ErrRunaway) {
		r.notices = append(r.notices, "The model's "+r.loop.Part()+" went in circles. pith cut it off and told it so.")
	}
	return err
}
