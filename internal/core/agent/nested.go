package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// maxDepth is how deep calls may be nested. The model's own calls have depth 0.
const maxDepth = 8

// ErrDismissed is a guard's refusal of a call whose question the user has put away. If the call is a nested one, its
// caller's later calls are refused too, or a loop could put question after question with no way to stop it.
var ErrDismissed = errors.New("the user refused the call; do not try it in another way")

var (
	errAfterDismissed = errors.New("the call did not run, because the user has stopped at an earlier one")
	errCallerEnded    = errors.New("the call did not run, because the tool that made it has ended")
	errTooDeep        = fmt.Errorf("the call did not run, because tools may call each other only %d deep", maxDepth)
	errCannotPause    = errors.New("the call needs an answer that a turn cannot wait for inside another call; call the tool directly")
	errStillAtWork    = errors.New("the call did not run, because an earlier one is still at work")
	errNestedCancel   = errors.New("the call was cancelled before it started")
)

// Caller lets a running tool call other tools through the pipeline. Its methods may be called concurrently.
//
// The calls take effect in the order of [Caller.Start], and run side by side where those of a reply would. Their
// results are not capped, and do not enter the history. Calls that are still going when the tool returns are cancelled.
type Caller struct {
	pipeline *Pipeline
	id       string
	depth    int
	offered  []tool.Tool
	record   *nestedRecord
	// ctx has the values of the run, without those that hooks have added for the calling tool.
	ctx    context.Context
	cancel context.CancelFunc
	calls  sync.WaitGroup
	// unfinished says that a call has left its work going, on which later ones may depend.
	unfinished atomic.Bool
	// dismissed says that a call was refused with [ErrDismissed].
	dismissed atomic.Bool

	// mu guards the fields below it.
	mu      sync.Mutex
	started int
	ended   bool
}

// NestedCall is a call that a tool makes.
type NestedCall struct {
	Name      string
	Arguments json.RawMessage
	// Progress, if set, gets the result so far.
	Progress func(tool.Result)
	// AsData is as [callctx.Nested.AsData].
	AsData bool
	// Admitting, if set, is called before the guards see the call, which may ask the user. Done is called after them.
	Admitting func() (done func())
}

// NestedResult is the outcome of a [NestedCall]. A refusal is a result with IsError.
type NestedResult struct {
	tool.Result
	// ID is "<the caller's id>/<n>", and Name is the tool's after routing.
	ID, Name string
	// Ran says that the result comes from the tool, and is no refusal.
	Ran bool
	// Dismissed says that the refusal was [ErrDismissed].
	Dismissed bool
	// Value is what the tool has given to [callctx.Nested.SetValue], or nil.
	Value    json.RawMessage
	Duration time.Duration
}

type callerKey struct{}

// CallerOf returns the caller for the tool whose Run has this context. It is nil outside a session.
func CallerOf(ctx context.Context) *Caller {
	caller, _ := ctx.Value(callerKey{}).(*Caller)
	return caller
}

func (p *Pipeline) newCaller(ctx context.Context, a admission) *Caller {
	c := &Caller{pipeline: p, id: a.call.ID, depth: a.depth, offered: a.offered, record: a.record}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

// serve runs a tool, which may make calls of its own. It returns once those have ended too.
func (c *Caller) serve(ctx context.Context, run runFunc, call tool.Call) (result tool.Result, err error) {
	defer func() {
		c.end()
		result.Unfinished = result.Unfinished || c.unfinished.Load()
	}()
	return run(context.WithValue(ctx, callerKey{}, c), call)
}

func (c *Caller) end() {
	c.mu.Lock()
	c.ended = true
	c.mu.Unlock()
	c.cancel()
	c.calls.Wait()
}

// Offered returns the tools that the model has in this turn.
func (c *Caller) Offered() []tool.Tool { return slices.Clone(c.offered) }

// Start queues a call and returns at once. The channel gets one result. The context only serves to cancel the call.
// Tools are those among which the name is sought if no Route hook brings one.
func (c *Caller) Start(ctx context.Context, call NestedCall, tools []tool.Tool) <-chan NestedResult {
	results := make(chan NestedResult, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.started++
	id := fmt.Sprintf("%s/%d", c.id, c.started)
	if c.ended {
		results <- NestedResult{Result: failure(errCallerEnded), ID: id, Name: call.Name}
		return results
	}
	if c.depth == maxDepth {
		results <- NestedResult{Result: failure(errTooDeep), ID: id, Name: call.Name}
		return results
	}
	place := c.pipeline.lines[c.depth].join()
	c.calls.Go(func() {
		own, cancel := context.WithCancel(c.ctx)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		if ctx.Err() != nil {
			cancel()
		}
		results <- c.run(own, id, call, tools, place)
	})
	return results
}

// run takes a call through the pipeline when its turn has come.
func (c *Caller) run(ctx context.Context, id string, call NestedCall, tools []tool.Tool, place *place) NestedResult {
	p := c.pipeline
	defer place.leave()
	if !place.awaitFront(ctx) {
		return NestedResult{Result: failure(errNestedCancel), ID: id, Name: call.Name}
	}
	var value atomic.Pointer[json.RawMessage] // A command that has moved to the background sets it at any time.
	ctx = callctx.WithNested(ctx, &callctx.Nested{
		ParentID: c.id,
		SetValue: func(given json.RawMessage) { value.Store(&given) },
		AsData:   call.AsData,
		Written:  c.record.writtenSoFar,
	})
	a := c.resolve(ctx, id, call, tools)
	if a.refusal == nil && !place.awaitRoom(ctx, a.tool) {
		a.refusal = errNestedCancel
	}

	shown := a.shown
	shown.Arguments = p.maskJSON(shown.Arguments)
	entry := c.record.begin(shown)
	// The call is announced before the guards see it, so that a front end knows the call which a question is about.
	p.Session.Emit(llm.Event{Type: llm.ToolStart, Call: &shown, ParentCallID: c.id})
	c.admit(ctx, &a, call.Admitting)
	place.letNextIn()

	outcome, isOwn, err := c.execute(ctx, a, &shown, call.Progress)
	if given := value.Load(); isOwn && given != nil && jsonio.Valid(*given) {
		outcome.Value = p.maskJSON(*given)
	}
	if outcome.Unfinished {
		c.unfinished.Store(true)
	}

	end := llm.Event{Type: llm.ToolEnd, Call: &shown, Message: resultMessage(shown, outcome.Result), ParentCallID: c.id}
	end.Message.DurationMs = outcome.Duration.Milliseconds()
	if panicked, ok := errors.AsType[*PanicError](err); ok {
		end.Err = panicked
	}
	c.record.finish(entry, end.Message)
	p.Session.Emit(end)
	return outcome
}

// execute runs an admitted or refused call. IsOwn says that the result has the tool's content, which no hook has changed.
func (c *Caller) execute(
	ctx context.Context, a admission, shown *llm.Block, progress func(tool.Result),
) (outcome NestedResult, isOwn bool, err error) {
	p := c.pipeline
	outcome = NestedResult{ID: shown.ID, Name: shown.Name, Dismissed: errors.Is(a.refusal, ErrDismissed)}
	var returned atomic.Bool
	defer returned.Store(true)
	a.call.Progress = func(partial tool.Result) {
		if returned.Load() {
			return
		}
		p.mask(&partial)
		p.Session.Emit(llm.Event{Type: llm.ToolUpdate, Call: shown, Message: resultMessage(*shown, partial), ParentCallID: c.id})
		if progress != nil {
			progress(partial)
		}
	}
	var own tool.Result
	run := a.tool.Run
	a.tool.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		outcome.Ran = true
		result, err := run(ctx, call)
		own.Content = slices.Clone(result.Content)
		return result, err
	}
	callctx.NestedFrom(ctx).RanElsewhere = func(content llm.Content) {
		outcome.Ran = true
		own.Content = slices.Clone(content)
	}
	started := time.Now()
	result, err := p.run(ctx, a)
	outcome.Result = result
	outcome.Duration = time.Since(started)
	p.mask(&own)
	isSame := func(a, b llm.Block) bool { return a.Text == b.Text && a.Data == b.Data }
	return outcome, err == nil && slices.EqualFunc(own.Content, result.Content, isSame), err
}

// resolve finds the tool for a nested call.
func (c *Caller) resolve(ctx context.Context, id string, call NestedCall, tools []tool.Tool) admission {
	block := llm.Block{Type: llm.BlockToolCall, ID: id, Name: call.Name, Arguments: call.Arguments}
	if len(block.Arguments) == 0 {
		block.Arguments = json.RawMessage("{}")
	}
	if !jsonio.Valid(block.Arguments) {
		block.Arguments = json.RawMessage("{}")
		block.Fault = "the arguments are not valid JSON"
	}
	c.pipeline.admitting.Lock()
	defer c.pipeline.admitting.Unlock()
	a := c.pipeline.resolve(ctx, tools, block)
	a.depth = c.depth + 1
	a.offered = c.offered
	a.record = c.record
	a.call.MaxBytes = 0 // The size of the model's window does not matter to a tool.
	a.call.Steered = c.pipeline.Session.Steered()
	return a
}

// admit asks the guards about a nested call. What would pause the turn is refused, since the calling tool cannot be resumed.
func (c *Caller) admit(ctx context.Context, a *admission, admitting func() (done func())) {
	if admitting != nil {
		defer admitting()()
	}
	if a.refusal == nil && c.unfinished.Load() {
		a.refusal = errStillAtWork
	}
	if a.refusal == nil && c.dismissed.Load() {
		a.refusal = errAfterDismissed
	}
	if a.refusal == nil && a.tool.Run == nil {
		a.refusal = errCannotPause
	}
	c.pipeline.admitting.Lock()
	defer c.pipeline.admitting.Unlock()
	alone := []admission{*a}
	c.pipeline.admit(ctx, alone)
	*a = alone[0]
	switch {
	case ctx.Err() != nil:
		a.refusal = errNestedCancel
	case errors.Is(a.refusal, ErrDismissed):
		c.dismissed.Store(true)
	case a.refusal == nil && a.asks:
		a.refusal = errCannotPause
	}
	a.draft = "" // A draft is found in the history, which will not have this call.
}

func (p *Pipeline) maskJSON(value json.RawMessage) json.RawMessage {
	holder := tool.Result{Details: value}
	p.mask(&holder)
	return holder.Details
}
