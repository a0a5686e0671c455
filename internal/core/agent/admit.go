package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// ErrBrokenGuard marks the refusal of a guard that is set up wrongly. The model can do
// nothing about that, so the run ends.
var ErrBrokenGuard = errors.New("a guard cannot decide")

var errAborted = errors.New("the run was aborted before this call started")

// admission is a call that may run, or the reason why it may not.
type admission struct {
	tool tool.Tool
	call tool.Call
	// written is the call as the model wrote it.
	written llm.Block
	// shown is the call for events: under its real name, and otherwise as it was written.
	shown   llm.Block
	refusal error
	// asks says that a guard wants an answer before the call runs.
	asks bool
	// given is a result that came with the answer.
	given *tool.Result
	// decided says that the session's caller has refused the call or given its
	// result, which then goes to the model as it is.
	decided bool
	// draft is the name of the call's long text, if it has one.
	draft string

	// The other fields are for the calls that the tool makes itself.

	// depth is 0 for a call of the model's, and offered are the tools that the model has.
	depth   int
	offered []tool.Tool
	record  *nestedRecord
}

// resolve finds the tool for a call.
func (p *Pipeline) resolve(ctx context.Context, tools []tool.Tool, block llm.Block) admission {
	a := admission{call: p.Session.NewCall(), written: block, shown: block}
	a.call.ID = block.ID
	a.call.Name = block.Name
	a.call.Arguments = bytes.Clone(block.Arguments)
	if block.Fault == "" && ctx.Err() == nil {
		a.refusal = Contain(func() error { return p.route(ctx, &a) })
	}
	if a.refusal == nil && a.tool.Name == "" {
		a.tool, a.refusal = findTool(tools, a.call.Name)
	}
	if block.Fault != "" {
		a.refusal = errors.New(block.Fault)
	}
	a.call.ReadOnly = a.tool.ReadOnly
	return a
}

// route shows a call to the Route hooks, until one brings a tool or refuses.
func (p *Pipeline) route(ctx context.Context, a *admission) error {
	for _, route := range p.Route {
		brought, err := route(ctx, &a.call)
		a.shown.Name = a.call.Name
		a.shown.Arguments = a.call.Arguments
		if brought != nil {
			a.tool = *brought
		}
		if brought != nil || err != nil {
			return err
		}
	}
	return nil
}

func findTool(tools []tool.Tool, name string) (tool.Tool, error) {
	if len(tools) == 0 {
		return tool.Tool{}, errors.New("there are no tools in this session")
	}
	names := make([]string, len(tools))
	for i, t := range tools {
		if t.Name == name {
			return t, nil
		}
		names[i] = t.Name
	}
	return tool.Tool{}, fmt.Errorf("there is no tool named %q; the tools are %s", name, strings.Join(names, ", "))
}

// admit checks the arguments of resolved calls, and asks the guards about them.
func (p *Pipeline) admit(ctx context.Context, admissions []admission) {
	for i := range admissions {
		a := &admissions[i]
		if a.refusal == nil && ctx.Err() != nil {
			a.refusal = errAborted
		}
		if a.refusal == nil {
			withTrial := p.offerTrial(ctx, a, admissions[:i])
			a.refusal = Contain(func() error { return p.check(withTrial, a) })
		}
	}
}

// check returns the reason why a call may not run, or nil.
func (p *Pipeline) check(ctx context.Context, a *admission) error {
	if err := p.checkArguments(ctx, a); err != nil {
		return err
	}
	if err := p.callBefore(ctx, a); err != nil {
		return err
	}
	return p.permit(ctx, a)
}

func (p *Pipeline) checkArguments(ctx context.Context, a *admission) error {
	unrepaired := a.call.Arguments
	if err := repair(ctx, a); err != nil {
		return err
	}
	// A repair can merge repeated keys, and it can bring them out of a string.
	if err := cmp.Or(arguments.Repeated(unrepaired), arguments.Repeated(a.call.Arguments)); err != nil {
		return invalidArguments(a.tool, err)
	}
	if err := p.conform(a); err != nil {
		return err
	}
	if err := p.schemas.Undeclared(a.tool.Parameters, a.call.Arguments); err != nil {
		return invalidArguments(a.tool, err)
	}
	return nil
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

// conform converts a call's arguments to the types of its tool's schema.
func (p *Pipeline) conform(a *admission) (err error) {
	a.call.Arguments, err = p.schemas.Conform(a.tool.Parameters, a.call.Arguments)
	if err != nil {
		return invalidArguments(a.tool, err)
	}
	return nil
}

func invalidArguments(t tool.Tool, cause error) error {
	return fmt.Errorf("invalid arguments for %s: %w", t.Name, cause)
}

// callBefore shows a call to the Before hooks, and checks the arguments that they change.
func (p *Pipeline) callBefore(ctx context.Context, a *admission) error {
	for _, before := range p.Before {
		proposed := a.call
		checked := string(a.call.Arguments)
		if err := before(ctx, &proposed); err != nil {
			return err
		}
		a.call.Arguments = proposed.Arguments
		a.call.Sandbox = proposed.Sandbox
		a.call.Env = proposed.Env
		if string(a.call.Arguments) == checked {
			continue
		}
		if err := p.conform(a); err != nil {
			return err
		}
	}
	return nil
}

// permit asks all guards, since a later one may refuse what an earlier one would hold.
func (p *Pipeline) permit(ctx context.Context, a *admission) error {
	asks := false
	for _, permit := range p.Permit {
		err := permit(ctx, a.call)
		if errors.Is(err, ErrAsk) {
			asks = true
		} else if err != nil {
			return err
		}
	}
	if asks && p.Confirm != nil {
		return p.Confirm(ctx, a.call)
	}
	a.asks = asks
	return nil
}
