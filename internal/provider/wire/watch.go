package wire

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// SilenceLimit is how long a stream may be silent before the server is checked.
const SilenceLimit = 5 * time.Second

// The ways in which a reply breaks off.
var (
	ErrCut  = &llm.Error{Kind: llm.Transient, Message: "the connection closed before the reply was complete"}
	ErrGone = &llm.Error{Kind: llm.Transient, Message: "the server stopped in the middle of the request"}
)

// Route says which model of which server a request goes to, and how it is watched.
type Route struct {
	Server *server.Server
	// Format names the API in errors.
	Format       string
	ModelID      string
	SilenceLimit time.Duration
	// Hosted marks a cloud service, which is never asked about its health.
	Hosted bool
	// Do, if set, sends the request in place of the server's Do.
	Do Do
}

// Exchange watches over one request, which has no time limit. While nothing arrives, it reports the time that has passed. It cancels
// the request only if the server is gone.
type Exchange struct {
	route       Route
	started     time.Time
	parent, ctx context.Context
	cancel      context.CancelCauseFunc
	// heard says that bytes have arrived since the last check.
	heard atomic.Bool
	// complete says that the reply is complete, except for its usage.
	complete atomic.Bool
	done     chan struct{}

	mu      sync.Mutex
	deliver func(llm.Delta)
	// emitted says that a delta was emitted since the last check.
	emitted  bool
	progress llm.Progress
}

// Begin starts an exchange, which the caller must [Exchange.End].
func (r Route) Begin(ctx context.Context, emit func(llm.Delta)) *Exchange {
	if r.Do == nil {
		r.Do = r.Server.Do
	}
	x := &Exchange{route: r, started: time.Now(), parent: ctx, deliver: emit, done: make(chan struct{})}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	go x.watch()
	return x
}

func (x *Exchange) watch() {
	defer close(x.done)
	// The server must be idle at two checks in a row, since a request can be moving between two slots.
	wasIdle := false
	for {
		select {
		case <-x.ctx.Done():
			return
		case <-time.After(x.route.SilenceLimit):
		}
		if x.complete.Load() && !x.heard.Load() {
			x.cancel(ErrCut)
			return
		}
		x.reportWaiting()
		health := server.Working
		if !x.heard.Swap(false) && !x.route.Hosted {
			health = x.route.Server.Check(x.ctx, x.route.ModelID)
		}
		lost := health == server.Gone || (health == server.Idle && wasIdle)
		if lost && !x.heard.Load() {
			x.cancel(ErrGone)
		}
		wasIdle = health == server.Idle
	}
}

// End closes the request. Nothing is emitted after it.
func (x *Exchange) End() {
	x.cancel(nil)
	<-x.done
}

// Emit passes on a delta of the reply.
func (x *Exchange) Emit(d llm.Delta) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if d.Type == llm.Waiting {
		d.Progress.Elapsed = time.Since(x.started)
		x.progress = d.Progress
	}
	x.emitted = true
	x.deliver(d)
}

func (x *Exchange) reportWaiting() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.emitted {
		x.progress.Elapsed = time.Since(x.started)
		x.deliver(llm.Delta{Type: llm.Waiting, Progress: x.progress})
	}
	x.emitted = false
}
