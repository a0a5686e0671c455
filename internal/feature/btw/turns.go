package btw

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
)

// hangUpTime is how long a server may go on with a request after its client has left. llama-server looks once a second.
const hangUpTime = 1500 * time.Millisecond

// turns has a side question and the session's own requests use the server one after the other. A server with slots keeps
// the conversation's cache in one of them. A second request would go to another slot and be read from the start,
// or, with one slot, would wait and then push the new reply out of the cache.
//
// The session's own requests never wait for each other here.
type turns struct {
	// gate has a value while either side has the server. Those who wait are served in order.
	gate chan struct{}
	// joining has a value while one of the session's requests is being counted in.
	joining chan struct{}
	// requests counts those of the session that are under way.
	requests atomic.Int32
	// replying says that one of them is for a reply, and lasts until the history has that.
	replying atomic.Bool
}

func newTurns() *turns { return &turns{gate: make(chan struct{}, 1), joining: make(chan struct{}, 1)} }

// take waits until the server is the caller's.
func (t *turns) take(ctx context.Context) error { return put(ctx, t.gate) }

// giveBack lets the next one have the server. With afterHangUp, the slot first gets time to become free.
func (t *turns) giveBack(afterHangUp bool) {
	if afterHangUp {
		time.AfterFunc(hangUpTime, func() { <-t.gate })
	} else {
		<-t.gate
	}
}

func put(ctx context.Context, queue chan<- struct{}) error {
	select {
	case queue <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// begin counts a request of the session in. The first takes the server for all.
func (t *turns) begin(ctx context.Context) error {
	if err := put(ctx, t.joining); err != nil {
		return err
	}
	defer func() { <-t.joining }()
	if t.requests.Add(1) > 1 {
		return nil
	}
	err := t.take(ctx)
	if err != nil {
		t.requests.Add(-1)
	}
	return err
}

// end counts a request out. The last gives the server back.
func (t *turns) end() {
	if t.requests.Add(-1) == 0 {
		t.giveBack(false)
	}
}

func (t *turns) hooks(log *history.Log) pith.Hooks {
	afterCalls := func(ctx context.Context, results []*llm.Message) error {
		t.awaitQuestion(ctx, log, results[len(results)-1])
		return nil
	}
	return pith.Hooks{AroundRequest: t.aroundRequest, AfterCalls: afterCalls, OnEvent: t.observe}
}

// awaitQuestion has the run wait for a side question before it takes the steering for its next request.
// If only that request waited, it would go without what the user has typed during the answer.
// The last result is recorded only afterwards, and so is parked, in case pith is killed meanwhile.
func (t *turns) awaitQuestion(ctx context.Context, log *history.Log, last *llm.Message) {
	questionHasServer := len(t.gate) > 0 && t.requests.Load() == 0
	if !questionHasServer {
		return
	}
	_ = log.Park(last) // If the disk fails, recording the result will say so.
	defer callctx.Wait(ctx, "Waiting for the side answer")()
	if t.begin(ctx) == nil { // It fails only if the run is ending anyway.
		t.end()
	}
}

func (t *turns) aroundRequest(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
	switch {
	case req.Purpose == llm.PurposeReply && !t.replying.Load():
		if err := t.begin(ctx); err != nil {
			return nil, err
		}
		t.replying.Store(true)
	case req.Purpose == llm.PurposeSummary, req.Purpose == llm.PurposeWarm:
		if err := t.begin(ctx); err != nil {
			return nil, err
		}
		defer t.end()
	}
	return send(ctx, req)
}

// observe ends a reply's turn once the history has the reply, so that a side question follows it in the cache too.
func (t *turns) observe(e llm.Event) {
	isReply := e.Type == llm.MessageEnd && e.Message.Role == llm.RoleAssistant
	if (isReply || e.Type == llm.AgentSettled) && t.replying.Swap(false) {
		t.end()
	}
}
