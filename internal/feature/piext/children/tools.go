package children

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/link"
	core "github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/feature/coretools"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/tool"
)

// background is the name under which a list of tools has bash's background commands.
const background = "background"

// toolCall is a call of a child's model.
type toolCall struct {
	place     `json:",inline"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"args"`
	// BuiltIn says that the tool is Pi's or pith's own. The code of any other tool is in the child.
	BuiltIn bool `json:"builtIn"`
	// Ticket names the call whose code has made this one, if there is one.
	Ticket   string   `json:"ticket,omitzero"`
	ReadOnly bool     `json:"readOnly,omitzero"`
	MaxBytes int      `json:"maxBytes,omitzero"`
	Env      []string `json:"env,omitzero"`
	// These are as in [core.OutsideCall].
	ParentID string `json:"parentId,omitzero"`
	AsData   bool   `json:"asData,omitzero"`
}

// toolOutcome answers a [toolCall]. Ran and Value are as in [core.NestedResult].
type toolOutcome struct {
	tool.Result `json:",inline"`
	Ran         bool            `json:"ran,omitzero"`
	Value       json.RawMessage `json:"value,omitzero"`
}

// goAhead has the child run a call, with the arguments that the guards have agreed to.
type goAhead struct {
	Ticket    string          `json:"ticket"`
	Arguments json.RawMessage `json:"args"`
}

// judgedCall is a call that has passed the guards, and that a child is running.
type judgedCall struct {
	proxy *proxy
	// ctx has the values of the call's pipeline.
	ctx  context.Context
	call tool.Call
}

// runTool takes a child's call through the pipeline of its proxy.
func (s *Server) runTool(ctx context.Context, caller *link.Caller, c toolCall) (outcome toolOutcome, err error) {
	progress := func(partial tool.Result) { caller.Tell("progress", partial) }
	err = s.use(ctx, c.place, func(ctx context.Context, p *proxy) error {
		if judged := s.judgedAs(p, c); judged != nil {
			outcome.Result, err = judged.runBuiltIn(ctx, c, progress)
			return err
		}
		t, err := s.toolFor(p, caller, c)
		if err != nil {
			return fmt.Errorf("the call is refused: %w", err)
		}
		const prefix = "child-" // Hooks and guards must not take the call for one of the session's.
		call := core.OutsideCall{ID: prefix + c.ID, Tool: t, Arguments: c.Arguments, MaxBytes: c.MaxBytes, Env: c.Env, Progress: progress}
		if c.ParentID != "" {
			call.ParentID = prefix + c.ParentID
			call.AsData = c.AsData
		}
		result := p.outside.Run(ctx, call)
		outcome = toolOutcome{Result: result.Result, Ran: result.Ran, Value: result.Value}
		return nil
	})
	return outcome, s.host.MaskError(err)
}

// toolFor returns the tool that serves a call: one of the session's, or one that has the child run its own code.
func (s *Server) toolFor(p *proxy, caller *link.Caller, c toolCall) (tool.Tool, error) {
	if !p.mayUse(c) {
		return tool.Tool{}, fmt.Errorf("the session that has started this child has no tool %s", c.Name)
	}
	// As in the session, no other code stands in for a built-in tool under a sandbox, since it would run outside.
	if coretools.Has(c.Name) && (c.BuiltIn || p.agent.Sandbox != nil) {
		return p.sessionTool(c)
	}
	run := func(ctx context.Context, call tool.Call) (result tool.Result, err error) {
		ticket := rand.Text()
		s.judged.Store(ticket, &judgedCall{proxy: p, ctx: ctx, call: call})
		defer s.judged.Delete(ticket)
		err = caller.Ask(ctx, "run", goAhead{Ticket: ticket, Arguments: call.Arguments}, &result)
		return result, err
	}
	return tool.Tool{Name: c.Name, ReadOnly: c.ReadOnly, Run: run}, nil
}

// mayUse reports whether the flags and the settings let the session have a tool. A tool
// of which the session knows nothing comes from an extension of the child, and is left to the rules.
func (p *proxy) mayUse(c toolCall) bool {
	agent := p.agent
	own := agent.Host.Tool(c.Name)
	switch {
	case agent.Choice.Excludes(c.Name):
		return false
	case coretools.Has(c.Name):
		isOn := slices.ContainsFunc(agent.Root().Session.Loadout().Tools, func(t tool.Tool) bool { return t.Name == c.Name })
		return isOn || agent.Wants(c.Name)
	case slices.Contains(agent.MoreTools, c.Name):
		return agent.Choice.Allows(c.Name)
	case hub.IsToolName(c.Name):
		return agent.Project.MCP && agent.Choice.Allows(c.Name)
	case c.BuiltIn:
		return own != nil && (own.Harmless || own.Implied || agent.Wants(c.Name))
	}
	return true
}

// sessionTool returns the session's tool for files or commands. That may be an extension's, which may be a guard.
func (p *proxy) sessionTool(c toolCall) (tool.Tool, error) {
	agent := p.agent
	tools := agent.Session.Loadout().Tools
	at := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == c.Name })
	isReplaced := at >= 0 && agent.Sandbox == nil && slices.Contains(agent.MoreTools, c.Name)
	switch {
	case !isReplaced:
		return p.builtIn(c.Name), nil
	case agent.Options.WorkDir != "":
		return tool.Tool{}, fmt.Errorf("an extension has replaced %s, and that tool works only in %s", c.Name, agent.Project.Dir)
	}
	return tools[at], nil
}

func (p *proxy) builtIn(name string) tool.Tool { return p.agent.Bind(*p.agent.Host.Tool(name)) }

// judgedAs returns the call that a child's code only passes on to the built-in tool of the same name, or nil.
// Judging it again would put the same question to the user twice.
func (s *Server) judgedAs(p *proxy, c toolCall) *judgedCall {
	stored, ok := s.judged.Load(c.Ticket)
	if !ok || !c.BuiltIn || !coretools.Has(c.Name) {
		return nil
	}
	judged := stored.(*judgedCall)
	if judged.proxy != p || judged.call.Name != c.Name || !onlyDropsUnknown(judged.call.Arguments, c.Arguments, p.builtIn(c.Name)) {
		return nil
	}
	return judged
}

// onlyDropsUnknown reports whether two sets of arguments agree in all the parameters that a tool has.
func onlyDropsUnknown(before, after json.RawMessage, t tool.Tool) bool {
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	var old, passed jsonio.Object
	if jsonio.Unmarshal(t.Parameters, &schema) != nil || jsonio.Unmarshal(before, &old) != nil || jsonio.Unmarshal(after, &passed) != nil {
		return false
	}
	for name := range schema.Properties {
		if string(old.Get(name)) != string(passed.Get(name)) {
			return false
		}
	}
	return true
}

// runBuiltIn runs the session's tool where the guards have let the call run. It may outlast that call.
func (j *judgedCall) runBuiltIn(ctx context.Context, c toolCall, progress func(tool.Result)) (tool.Result, error) {
	t, err := j.proxy.sessionTool(c)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the call is refused: %w", err)
	}
	inner, cancel := context.WithCancel(context.WithoutCancel(j.ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, cancel)
	defer stop()
	mask := j.proxy.outside.Pipeline.Mask
	call := j.call
	call.Arguments = c.Arguments
	call.Env = slices.Concat(call.Env, c.Env)
	call.Progress = func(partial tool.Result) {
		mask(&partial)
		progress(partial)
	}
	result, err := t.Run(inner, call)
	mask(&result)
	return result, err
}
