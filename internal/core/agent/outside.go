package agent

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Outside takes the calls of a model whose conversation is held elsewhere, such as in another process, through a
// session's pipeline. They enter no history. Its methods may be called concurrently, once the session is made.
type Outside struct {
	Pipeline *Pipeline
	// ToolContext adds what tools need to know of the session.
	ToolContext func(context.Context) context.Context

	mu sync.Mutex
	// messages are the calls and their results, from which the tools tell what that model has seen.
	messages []*llm.Message
	// nested keeps what the calls with a ParentID have written.
	nested nestedRecord
}

// OutsideCall is a call for [Outside.Run].
type OutsideCall struct {
	ID        string
	Tool      tool.Tool
	Arguments json.RawMessage
	// MaxBytes, unless it is zero, replaces [tool.Call.MaxBytes]. Env is added to the call's.
	MaxBytes int
	Env      []string
	// ParentID is set if another call has made this one, so that the model will not see the result. AsData is as [callctx.Nested.AsData].
	ParentID string
	AsData   bool
	// Progress, if set, gets the result so far.
	Progress func(tool.Result)
}

type outsideKey struct{}

// WithOutside returns the context in which a session's extensions are set up.
func WithOutside(ctx context.Context, o *Outside) context.Context {
	return context.WithValue(ctx, outsideKey{}, o)
}

// OutsideOf returns the value of [WithOutside], given the context of an extension's Setup.
func OutsideOf(ctx context.Context) *Outside { return ctx.Value(outsideKey{}).(*Outside) }

// Run returns the result of a call as its model may see it. A refusal is a result with IsError.
// Of the other fields, a call with a ParentID has Ran and Value.
func (o *Outside) Run(ctx context.Context, call OutsideCall) NestedResult {
	p := o.Pipeline
	ctx = callctx.WithOutside(o.ToolContext(ctx))
	view, _ := callctx.ConversationFrom(ctx)
	view.Messages = o.transcript
	ctx = callctx.WithConversation(ctx, view)

	block := llm.Block{Type: llm.BlockToolCall, ID: call.ID, Name: call.Tool.Name, Arguments: call.Arguments}
	if call.ParentID != "" {
		return o.runNested(ctx, call, block)
	}
	o.record(&llm.Message{Role: llm.RoleAssistant, Content: llm.Content{block}})
	a := o.admit(ctx, call, block)
	var returned atomic.Bool
	a.call.Progress = func(partial tool.Result) {
		if call.Progress != nil && !returned.Load() {
			p.mask(&partial)
			call.Progress(partial)
		}
	}
	result, _ := p.run(ctx, a) // The result tells of the error.
	returned.Store(true)
	o.record(resultMessage(block, result))
	return NestedResult{Result: result}
}

// runNested runs a call whose result is not capped, and does not count as seen.
func (o *Outside) runNested(ctx context.Context, call OutsideCall, block llm.Block) NestedResult {
	var value atomic.Pointer[json.RawMessage]
	ctx = callctx.WithNested(ctx, &callctx.Nested{
		ParentID: call.ParentID,
		SetValue: func(given json.RawMessage) { value.Store(&given) },
		AsData:   call.AsData,
		Written:  o.nested.writtenSoFar,
	})
	a := o.admit(ctx, call, block)
	a.depth = 1
	a.call.MaxBytes = 0
	a.draft = ""
	caller := &Caller{pipeline: o.Pipeline, id: call.ParentID}
	outcome, isOwn, _ := caller.execute(ctx, a, &block, call.Progress) // The result tells of the error.
	if given := value.Load(); isOwn && given != nil {
		outcome.Value = o.Pipeline.maskJSON(*given)
	}
	o.nested.finish(nil, resultMessage(block, outcome.Result))
	return outcome
}

// admit asks the guards about a call. No Route hook sees it, since its tool is known.
func (o *Outside) admit(ctx context.Context, call OutsideCall, block llm.Block) admission {
	p := o.Pipeline
	a := admission{tool: call.Tool, call: p.Session.NewCall(), written: block, shown: block, record: new(nestedRecord)}
	a.call.ID = block.ID
	a.call.Name = block.Name
	a.call.Arguments = slices.Clone(block.Arguments)
	a.call.ReadOnly = call.Tool.ReadOnly
	a.call.Env = append(a.call.Env, call.Env...)
	if call.MaxBytes > 0 {
		a.call.MaxBytes = call.MaxBytes
	}
	p.admitting.Lock()
	defer p.admitting.Unlock()
	alone := []admission{a}
	p.admit(ctx, alone)
	a = alone[0]
	if a.refusal == nil && a.asks {
		a.refusal = errCannotPause
	}
	return a
}

func (o *Outside) record(m *llm.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.messages = append(o.messages, m)
}

func (o *Outside) transcript() []*llm.Message {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clip(o.messages)
}
