// Package agent has the parts of a run that know no storage, provider or front end:
// the pipeline of a tool call, the loop breaker, and the summarizer.
package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Pipeline is the one way that every tool call takes. The call's arguments are
// repaired and checked, extensions and guards are asked, it runs, and its output
// is capped. A pipeline serves one reply at a time.
type Pipeline struct {
	Session Session

	// Route may rename a call, and bring a tool for it that was not offered.
	Route []func(context.Context, *tool.Call) (*tool.Tool, error)
	// Before may change a call's arguments, sandbox and variables. An error refuses the call.
	Before []func(context.Context, *tool.Call) error
	// Permit sees a call as it will run. [ErrAsk] holds the call, and another error refuses it.
	Permit []func(context.Context, tool.Call) error
	// Confirm, if set, decides at once about a call that would be held.
	Confirm func(context.Context, tool.Call) error
	// Around wraps the running of a call, the first outermost. It refuses by not calling run.
	Around []func(ctx context.Context, call tool.Call, run runFunc) (tool.Result, error)
	// After may change a result. An error withholds it.
	After []func(context.Context, tool.Call, *tool.Result) error
	// Mask, if set, sees every result last, that of a refusal too.
	Mask func(*tool.Result)
	// CanPause says that a function of Permit may hold a call.
	CanPause bool
	// Attended says that there is a user to ask, so that the Before hooks have use for a [Trial].
	Attended bool
	// Screen, if set, is a function of Permit that has no effects, so that a [Trial] can heed it.
	Screen func(context.Context, tool.Call) error

	schemas arguments.Schemas
	// admitting shows nested calls to the guards one at a time. The model's calls are admitted only while no tool runs.
	admitting sync.Mutex
	// lines order the calls that tools make, by the depth of the calling tool.
	lines [maxDepth]line
}

// Session is what a [Pipeline] needs of the conversation. Emit and Park are called concurrently.
type Session interface {
	// NewCall returns a call with the sandbox, variables and limits that every tool gets.
	NewCall() tool.Call
	// Steered returns a channel that is closed once a steering message waits.
	Steered() <-chan struct{}
	// Emit announces an event.
	Emit(llm.Event)
	// Park keeps a result safe until the results before it have been recorded.
	Park(*llm.Message) error
}

// runFunc has the shape of [tool.Tool.Run].
type runFunc = func(context.Context, tool.Call) (tool.Result, error)

// run returns the result of an admitted or refused call as the model gets it.
// The error is the one that the result tells of, if there is one.
func (p *Pipeline) run(ctx context.Context, a admission) (tool.Result, error) {
	err := a.refusal
	if err == nil && ctx.Err() != nil {
		err = errAborted
	}
	var result tool.Result
	if err != nil {
		result = failure(err)
	} else {
		result, err = p.execute(ctx, a)
	}
	if result.IsError && a.draft != "" && !a.decided {
		text := strings.TrimSuffix(result.Content.Text(), "\n")
		result.Content = llm.Content{llm.Text(text + "\n\n" + draftHint(a))}
	}
	p.mask(&result)
	if a.depth == 0 {
		result.Content = capText(context.WithoutCancel(ctx), a.call, result.Content)
	}
	if !jsonio.Valid(result.Details) {
		result.Details = nil
	}
	return result, err
}

func (p *Pipeline) mask(result *tool.Result) {
	if p.Mask != nil {
		p.Mask(result)
	}
}

// execute runs a call inside the Around hooks, and then shows its result to the After hooks.
func (p *Pipeline) execute(ctx context.Context, a admission) (tool.Result, error) {
	if a.given != nil {
		return p.review(ctx, a.call, *a.given, nil)
	}
	ran := false
	run := p.wrap(func(inner context.Context, call tool.Call) (tool.Result, error) {
		ran = true
		caller := p.newCaller(ctx, a)
		return caller.serve(inner, a.tool.Run, call)
	})
	var result tool.Result
	err := Contain(func() (err error) {
		result, err = run(ctx, a.call)
		return err
	})
	if err != nil {
		result = failure(err)
	}
	if err != nil && !ran {
		return result, err // The hooks that follow a call do not hear of a refusal.
	}
	return p.review(ctx, a.call, result, err)
}

// wrap puts the Around hooks around run.
func (p *Pipeline) wrap(run runFunc) runFunc {
	for _, around := range slices.Backward(p.Around) {
		inner := run
		run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
			return around(ctx, call, inner)
		}
	}
	return run
}

// review lets the After hooks change or withhold a result. They cannot change whether it is unfinished.
func (p *Pipeline) review(ctx context.Context, call tool.Call, result tool.Result, runErr error) (tool.Result, error) {
	unfinished := result.Unfinished
	for _, after := range p.After {
		err := Contain(func() error { return after(ctx, call, &result) })
		if err != nil {
			result = failure(fmt.Errorf("the call ran, but its result was withheld: %w", err))
			runErr = errors.Join(runErr, err)
			break
		}
	}
	result.Unfinished = unfinished
	return result, runErr
}

// capText holds all the text of a result together to the output cap.
func capText(ctx context.Context, call tool.Call, content llm.Content) llm.Content {
	text := content.Text()
	capped := output.Cap(ctx, call.Sandbox, text, call.MaxBytes)
	if capped == text {
		return content
	}
	others := slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return b.Type == llm.BlockText })
	return append(llm.Content{llm.Text(capped)}, others...)
}

func failure(err error) tool.Result {
	result := tool.Text(err.Error())
	result.IsError = true
	return result
}
