package permission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Adviser has a say in each call: the hooks.
type Adviser interface {
	// Advise comes before the rules, and Answer in place of the dialog unless it is
	// [Undecided]. Both may change the Arguments.
	Advise(ctx context.Context, call *tool.Call) Verdict
	Answer(ctx context.Context, call *tool.Call) Verdict
	// Exporting returns where the call's commands have the variables that hooks have set.
	Exporting(box sandbox.Sandbox) sandbox.Sandbox
}

// Extension judges each call. It must come after all others that change calls.
func (p *Policy) Extension(adviser Adviser) pith.Extension {
	return pith.Extension{
		Name: "permission",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			g := gate{p, s, adviser}
			return pith.Hooks{BeforeTool: g.consult, AroundTool: g.around}, nil
		},
	}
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
	// vouched says that a hook has allowed the call, and asked that it was put to somebody.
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
	if j.idle() && advice.Kind != access.Ask {
		return nil
	}
	g.denied.refresh(j)
	a := &approval{guarded: g.guard(ctx, j, call.Name == "bash"), vouched: advice.Kind == access.Allow}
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
		if err := g.resolve(ctx, call, judge); err != nil {
			return err
		}
		a.asked = true
		v = g.judge(ctx, *call, a) // The answer may have come with other arguments.
	}
	call.Sandbox = a
	return g.permit(ctx, *call, a, v)
}

// around judges a call again if the check of the arguments that a hook gave it has changed them.
func (g gate) around(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	if a, judged := call.Sandbox.(*approval); judged && a.arguments != string(call.Arguments) {
		if err := g.permit(ctx, call, a, g.judge(ctx, call, a)); err != nil {
			return tool.Result{}, err
		}
	}
	return run(ctx, call)
}

// permit acts on the verdict about the arguments with which the call will run.
func (g gate) permit(ctx context.Context, call tool.Call, a *approval, v Verdict) error {
	if v.Kind == access.Deny || v.Kind == access.Ask && !a.asked {
		return refusal(v.Reason)
	}
	a.arguments = string(call.Arguments)
	a.hidesAsked = !a.asked || !v.ofFile
	if call.Name == "write" || call.Name == "edit" {
		a.target = a.judge.fileAct(dialect.Use{}, g.Uses(ctx, call)[0].Text("file_path")).file.Real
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

// resolve has a hook or the user answer, one call at a time for all agents.
func (g gate) resolve(ctx context.Context, call *tool.Call, judge func() Verdict) error {
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	v := judge()
	if v.Kind != access.Ask {
		return nil // the answer to another has settled it
	}
	before := string(call.Arguments)
	switch answer := g.adviser.Answer(ctx, call); {
	case answer.Kind == access.Deny:
		return errors.New(answer.Reason)
	case answer.Kind == access.Allow && before != string(call.Arguments):
		v = judge()
		if !v.firm || v.Kind != access.Ask {
			return nil
		}
	case answer.Kind == access.Allow && !v.firm:
		return nil
	}
	return g.ask(ctx, *call, v)
}

func (g gate) ask(ctx context.Context, call tool.Call, v Verdict) error {
	const allow, explain = "Allow", "Refuse, and say why"
	always := "Always allow " + strings.Join(v.suggested, ", ") + " in this project"
	q := pith.Question{
		Title:  "Allow this call to " + call.Name + "?",
		Body:   describe(call) + "\n\nAsked because " + v.Reason + ".",
		CallID: call.ID,
	}
	if g.agent.Owner != "" {
		q.Title = "Allow " + g.agent.Owner + " this call to " + call.Name + "?"
	}
	q.Offer(pith.ChoiceAllow, allow)
	if len(v.suggested) > 0 {
		q.Offer(pith.ChoiceAllowAlways, always)
	}
	q.Offer(pith.ChoiceRefuse, "Refuse")
	q.Offer(pith.ChoiceRefuseWithReason, explain)
	answer, err := g.session.Ask(ctx, q)
	switch {
	case errors.Is(err, pith.ErrUnattended):
		g.session.Notify(fmt.Sprintf("A call to %s is refused: %s, and nobody can be asked.", call.Name, v.Reason))
		return refusal(v.Reason + ", and nobody can be asked")
	case ctx.Err() != nil:
		return ctx.Err()
	case answer == always:
		g.remember(v.suggested)
		fallthrough
	case answer == allow:
		return nil
	case answer == explain:
		why, _ := g.session.Ask(ctx, pith.Question{Title: "What should it do instead?"})
		if why != "" { // without one it is a plain refusal
			return errors.New("the user refused the call, and says: " + why)
		}
	}
	return errors.New("the user refused the call; do not try it in another way")
}

func (g gate) remember(texts []string) {
	if err := g.Remember(texts...); err != nil {
		g.session.Notify("Your answer holds for this session only: " + err.Error())
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, text := range texts {
		if r, err := access.ParseRule(text, access.Allow, g.Dialect.Names()); err == nil {
			r.Source = "your answers"
			g.Allow = append(slices.Clip(g.Allow), r)
		}
	}
}

// describe shows all that a call would do, but for the end of a file's long content.
func describe(call tool.Call) string {
	var args struct {
		Command string `json:"command"`
		Path    string `json:"path"`
		Content string `json:"content"`
		Edits   []struct {
			Old string `json:"oldText"`
			New string `json:"newText"`
			All bool   `json:"replaceAll"`
		} `json:"edits"`
	}
	_ = jsonio.Unmarshal(call.Arguments, &args) // another tool's are shown as they are
	marked := func(sign, text string) string {
		const most = 4000
		if len(text) > most {
			text = fmt.Sprintf("%s\n… and %s more", output.Prefix(text, most), output.Size(int64(len(text)-most)))
		}
		return "\n" + sign + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+sign)
	}
	switch call.Name {
	case "bash":
		return plain.Visible(args.Command)
	case "write":
		return plain.Visible(args.Path + marked("+ ", args.Content))
	case "edit":
		for _, edit := range args.Edits {
			if edit.All {
				args.Path += "\nEverywhere in the file:"
			}
			args.Path += marked("- ", edit.Old) + marked("+ ", edit.New)
		}
		return plain.Visible(args.Path)
	}
	return plain.Visible(string(call.Arguments))
}

// Check judges what pith does for a command's file, as if the model had called the tool, with the
// command's own lists in force. It returns where to do it. Variables are known to a script.
func (p *Policy) Check(ctx context.Context, box sandbox.Sandbox, limit access.Limit, use dialect.Use, variables map[string]string) (sandbox.Sandbox, error) {
	trial := &Policy{shared: p.shared, parent: p, mode: p.mode, readOnly: p.readOnly, worktree: p.worktree}
	if len(limit.Allowed) > 0 || use.Name == access.Bash { // a command without tools can still quote files
		trial.commands = []access.Limit{limit}
	}
	for _, running := range p.newJudge(ctx, box).commands {
		trial.commands = append(trial.commands, access.Limit{Disallowed: running.Disallowed})
	}
	j := trial.newJudge(ctx, box)
	guarded := p.guard(ctx, j, use.Name == access.Bash)
	guarded.hidesAsked = true
	p.denied.refresh(j)
	j.confined = guarded.runner != nil
	j.variables = variables
	if v := j.decide(use, false); v.Kind != access.Allow {
		return nil, errors.New(v.Reason)
	}
	return guarded, nil
}
