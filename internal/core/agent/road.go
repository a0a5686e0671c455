package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Road is the one way that every tool call takes: its arguments are repaired
// and checked, extensions are asked, permission is checked, it runs, and its
// output is capped.
type Road struct {
	Tools []tool.Tool
	// Lend returns a call with all that the session lends to a tool.
	Lend func() tool.Call
	// Route may rename a call, and bring a tool for it that is not among Tools.
	Route []func(context.Context, *tool.Call) (*tool.Tool, error)
	// Before may change a call's arguments, sandbox and variables, and Permit sees them as they will
	// run. An error from either refuses the call.
	Before []func(context.Context, *tool.Call) error
	Permit []func(context.Context, tool.Call) error
	// Around wraps the running of a call, the first outermost. It refuses by not calling run.
	Around []func(ctx context.Context, call tool.Call, run runFunc) (tool.Result, error)
	// After may change a result. An error withholds it.
	After []func(context.Context, tool.Call, *tool.Result) error
	// Mask, if set, sees every result last, that of a refusal too.
	Mask func(*tool.Result)

	schemas arguments.Schemas
}

// runFunc has the shape of [tool.Tool.Run].
type runFunc = func(context.Context, tool.Call) (tool.Result, error)

// admission is a call that may run, or the reason why it may not.
type admission struct {
	tool tool.Tool
	call tool.Call
	// shown is the call for events: under its real name, and otherwise as it was written.
	shown   llm.Block
	refusal error
	// asks says that a guard wants an answer first; given is a result that came as one.
	asks  bool
	given *tool.Result
	// decided says that the session's caller has refused the call or given its result, which then goes to the model as it is.
	decided bool
	// draft is the name of the call's long text, if it has one.
	draft string
}

var errAborted = errors.New("the run was aborted before this call started")

// resolve finds the tool for a call.
func (r *Road) resolve(ctx context.Context, block llm.Block) admission {
	a := admission{call: r.Lend(), shown: block}
	a.call.ID = block.ID
	a.call.Name = block.Name
	a.call.Arguments = bytes.Clone(block.Arguments)
	a.refusal = Contain(func() (err error) {
		if block.Fault == "" && ctx.Err() == nil {
			err = r.route(ctx, &a)
		}
		if err == nil && a.tool.Name == "" {
			a.tool, err = r.find(a.call.Name)
		}
		if err == nil && block.Fault != "" {
			err = errors.New(block.Fault)
		}
		return err
	})
	a.call.ReadOnly = a.tool.ReadOnly
	return a
}

// admit checks the arguments of resolved calls, and asks the guards about them.
func (r *Road) admit(ctx context.Context, admissions []admission) {
	for i := range admissions {
		a := &admissions[i]
		if a.refusal == nil && ctx.Err() != nil {
			a.refusal = errAborted
		}
		if a.refusal == nil {
			a.refusal = Contain(func() error { return r.consult(ctx, a) })
		}
	}
}

func (r *Road) route(ctx context.Context, a *admission) error {
	for _, route := range r.Route {
		brought, err := route(ctx, &a.call)
		a.shown.Name, a.shown.Arguments = a.call.Name, a.call.Arguments
		if brought != nil {
			a.tool = *brought
		}
		if brought != nil || err != nil {
			return err
		}
	}
	return nil
}

func (r *Road) find(name string) (tool.Tool, error) {
	names := make([]string, len(r.Tools))
	for i, t := range r.Tools {
		names[i] = t.Name
		if t.Name == name {
			return t, nil
		}
	}
	if len(names) == 0 {
		return tool.Tool{}, errors.New("there are no tools in this session")
	}
	return tool.Tool{}, fmt.Errorf("there is no tool named %q; the tools are %s", name, strings.Join(names, ", "))
}

// repair brings a call's arguments into the shape that its tool expects.
func repair(ctx context.Context, a *admission) error {
	if a.tool.Repair != nil {
		a.call.Arguments = a.tool.Repair(a.call.Arguments)
	}
	if a.tool.Draft == "" {
		return nil
	}
	return useDraft(ctx, a)
}

func (r *Road) consult(ctx context.Context, a *admission) error {
	t := a.tool
	call := &a.call
	// A repair can merge repeated keys, and it can bring them out of a string.
	written := call.Arguments
	if err := repair(ctx, a); err != nil {
		return err
	}
	if err := cmp.Or(arguments.Repeated(written), arguments.Repeated(call.Arguments)); err != nil {
		return fmt.Errorf("invalid arguments for %s: %w", t.Name, err)
	}
	if err := r.conform(t, call); err != nil {
		return err
	}
	if err := r.schemas.Undeclared(t.Parameters, call.Arguments); err != nil {
		return fmt.Errorf("invalid arguments for %s: %w", t.Name, err)
	}
	for _, before := range r.Before {
		proposed := *call
		checked := string(call.Arguments)
		if err := before(ctx, &proposed); err != nil {
			return err
		}
		call.Arguments = proposed.Arguments
		call.Sandbox = proposed.Sandbox
		call.Env = proposed.Env
		if string(call.Arguments) == checked {
			continue
		}
		if err := r.conform(t, call); err != nil {
			return err
		}
	}
	for _, permit := range r.Permit {
		if err := permit(ctx, *call); errors.Is(err, ErrAsk) {
			a.asks = true // a later guard may still refuse
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *Road) conform(t tool.Tool, call *tool.Call) (err error) {
	call.Arguments, err = r.schemas.Conform(t.Parameters, call.Arguments)
	if err != nil {
		return fmt.Errorf("invalid arguments for %s: %w", t.Name, err)
	}
	return nil
}

func (r *Road) run(ctx context.Context, a admission) tool.Result {
	if a.refusal == nil && ctx.Err() != nil {
		a.refusal = errAborted
	}
	var result tool.Result
	if a.refusal != nil {
		result = failure(a.refusal)
	} else {
		result = r.execute(ctx, a)
	}
	if result.IsError && a.draft != "" && !a.decided {
		result.Content = llm.Content{llm.Text(strings.TrimSuffix(result.Content.Text(), "\n") + "\n\n" + draftNote(a))}
	}
	if r.Mask != nil {
		r.Mask(&result)
	}
	result.Content = capText(context.WithoutCancel(ctx), a.call, result.Content)
	if !jsonio.Valid(result.Details) {
		result.Details = nil
	}
	return result
}

func (r *Road) execute(ctx context.Context, a admission) (result tool.Result) {
	ran := false
	run := func(ctx context.Context, call tool.Call) (tool.Result, error) {
		ran = true
		return a.tool.Run(ctx, call)
	}
	for _, around := range slices.Backward(r.Around) {
		inner := run
		run = func(ctx context.Context, call tool.Call) (tool.Result, error) { return around(ctx, call, inner) }
	}
	err := Contain(func() (err error) {
		if a.given != nil {
			result = *a.given
			return nil
		}
		result, err = run(ctx, a.call)
		return err
	})
	if err != nil && !ran {
		return failure(err) // the hooks that follow a call do not hear of a refusal
	}
	if err != nil {
		result = failure(err)
	}
	unfinished := result.Unfinished
	defer func() { result.Unfinished = unfinished }() // whatever the hooks make of the result
	for _, after := range r.After {
		if err := Contain(func() error { return after(ctx, a.call, &result) }); err != nil {
			return failure(fmt.Errorf("the call ran, but its result was withheld: %w", err))
		}
	}
	return result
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

// Contain turns a panic into an error: a faulty tool costs one call, and a
// faulty guard refuses.
func Contain(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return f()
}
