package permission

import (
	"context"
	"errors"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Adviser has a say in each call. In the command, it stands for the user's hooks.
type Adviser interface {
	// Advise comes before the rules. It may change the Arguments.
	Advise(ctx context.Context, call *tool.Call) Verdict
	// Answer takes the place of the dialog, unless its verdict is [access.Undecided]. It may change the Arguments.
	Answer(ctx context.Context, call *tool.Call) Verdict
	// Exporting returns where the call's commands have the variables that hooks have set.
	Exporting(box sandbox.Sandbox) sandbox.Sandbox
}

// NoAdviser is the [Adviser] that leaves every call to the rules.
type NoAdviser struct{}

// Advise implements [Adviser].
func (NoAdviser) Advise(context.Context, *tool.Call) Verdict { return Verdict{} }

// Answer implements [Adviser].
func (NoAdviser) Answer(context.Context, *tool.Call) Verdict { return Verdict{} }

// Exporting implements [Adviser].
func (NoAdviser) Exporting(box sandbox.Sandbox) sandbox.Sandbox { return box }

// Hooks returns BeforeTool and AroundTool, which judge each call of a session. They must come after all others that change calls.
func (p *Policy) Hooks(s *pith.Session, adviser Adviser) pith.Hooks {
	g := gate{Policy: p, session: s, adviser: adviser}
	return pith.Hooks{BeforeTool: g.consult, AroundTool: g.around}
}

// gate is the policy in one session.
type gate struct {
	*Policy
	session *pith.Session
	adviser Adviser
}

// approval is what the user or a hook has agreed to. It travels with the call, as its sandbox.
type approval struct {
	*guarded
	// vouched says that a hook has allowed the call, and asked that it runs only with somebody's yes.
	vouched, asked bool
	// arguments are those that were judged last.
	arguments string
}

// consult settles a call's arguments, its sandbox, and any question about it.
func (g gate) consult(ctx context.Context, call *tool.Call) error {
	advice := g.adviser.Advise(ctx, call)
	if advice.Kind == access.Deny {
		return errors.New(advice.Reason)
	}
	call.Sandbox = g.adviser.Exporting(call.Sandbox)
	j := g.newJudge(ctx, call.Sandbox)
	if j.allowsAll() && advice.Kind != access.Ask {
		return nil
	}
	g.denied.refresh(j)
	runsCommands := g.Dialect.NameOf(*call) == access.Bash
	a := &approval{guarded: g.guard(ctx, j, runsCommands), vouched: advice.Kind == access.Allow}
	advice.firm = true
	if a.runner != nil {
		a.runner = g.adviser.Exporting(a.runner)
	}
	judge := func() Verdict {
		v := g.judge(ctx, *call, a)
		if advice.Kind == access.Ask {
			v.merge(advice)
		}
		return v
	}
	v := judge()
	if v.Kind == access.Ask {
		q := inquiry{gate: g, judge: judge, trial: agent.TrialOf(ctx), box: a.guarded, hookAsks: advice.Kind == access.Ask}
		if err := q.settle(ctx, call); err != nil {
			return err
		}
		a.asked = true
		v = g.judge(ctx, *call, a) // The answer may have come with other arguments.
	}
	call.Sandbox = a
	return g.permit(ctx, *call, a, v)
}

// around judges a call again if its arguments have changed since, as when the pipeline converts those that a hook gave.
func (g gate) around(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	a, judged := call.Sandbox.(*approval)
	if judged && a.arguments != string(call.Arguments) {
		v := g.judge(ctx, call, a)
		if err := g.permit(ctx, call, a, v); err != nil {
			return tool.Result{}, err
		}
	}
	return run(ctx, call)
}

// permit acts on the verdict about the arguments with which the call will run.
func (g gate) permit(ctx context.Context, call tool.Call, a *approval, v Verdict) error {
	if v.Kind == access.Deny || (v.Kind == access.Ask && !a.asked) {
		return refusal(v.Reason)
	}
	a.arguments = string(call.Arguments)
	a.hidesAsked = !a.asked || !v.ofFile
	if access.WritesFiles(g.Dialect.NameOf(call)) {
		use := g.Uses(ctx, call)[0]
		a.target = a.judge.locate(pathOf(use)).Real
	}
	return nil
}

func refusal(reason string) error { return errors.New("the call is refused: " + reason) }

func (g gate) judge(ctx context.Context, call tool.Call, a *approval) (v Verdict) {
	call.Sandbox = a.Sandbox
	j := g.newJudge(ctx, call.Sandbox)
	j.confined = a.runner != nil
	for _, use := range g.Uses(ctx, call) {
		v.merge(j.decide(use, a.vouched))
	}
	return v
}
