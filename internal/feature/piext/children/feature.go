package children

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/tool"
)

// Feature hands the work of a pith that is a child to its parent. It does nothing in any other pith.
// It must come right after the sandbox is opened, since it replaces that.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "parent",
		Subagents: true,
		Setup:     setUp,
		Lifecycle: feature.Lifecycle{Open: takeModels, Load: takeSandbox},
	}
}

func takeModels(_ context.Context, host *feature.Host) {
	if host.Parent != nil {
		host.Models.Lent = borrowModels(host.Parent)
	}
}

// takeSandbox gives a child the parent's sandbox and model, and drops what the parent sees to.
func takeSandbox(ctx context.Context, agent *feature.Agent) error {
	parent := agent.Host.Parent
	if parent == nil {
		return nil
	}
	agent.Host.NotifyOnce(parent.Notices...)
	box := parentBox{Sandbox: agent.Options.Sandbox, agent: agent}
	agent.Options.Sandbox = box
	if parent.Sandbox != "" {
		agent.Sandbox = &feature.Sandbox{Owned: box}
	}

	agent.Options.ContextFiles = slices.DeleteFunc(agent.Options.ContextFiles, func(file pith.ContextFile) bool {
		var hidden bool
		err := callParent(ctx, parent, "hides", fileParams{Path: file.Path}, &hidden, nil)
		return hidden || err != nil
	})

	// Deny rules stay, since they keep tools from being offered.
	setup := agent.Project.Claude
	setup.Hooks = nil
	setup.Permissions.Ask = nil
	setup.Permissions.Mode = ""
	setup.Permissions.NoBypass = false

	settings := &agent.Project.Settings
	settings.DefaultProvider = parent.Model.Provider
	settings.DefaultModel = parent.Model.ID
	settings.EnabledModels = nil
	return nil
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	if agent.Host.Parent == nil {
		return pith.Hooks{}, nil
	}
	forward := func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
		return forwardCall(ctx, agent, call, run)
	}
	leave := func() error { //nolint:contextcheck // The session has outlasted the context of its Setup.
		// A parent that has ended has nothing to forget.
		_ = callParent(context.Background(), agent.Host.Parent, "leave", leaveParams{Child: agent.Log.Header().ID}, nil, nil)
		return nil
	}
	return pith.Hooks{AroundTool: forward, Close: leave}, nil
}

// placeOf returns how the parent knows one of a child's agents.
func placeOf(agent *feature.Agent) place {
	at := place{Child: agent.Log.Header().ID, Dir: agent.Project.Dir, Mode: agent.Host.Parent.Mode}
	if agent.Session == nil {
		return at
	}
	at.Dir = agent.Session.Sandbox().Dir()
	if permission.Of(agent).Mode() == access.Plan {
		at.Mode = access.Plan
	}
	return at
}

// forwardCall has the parent judge a call. The parent runs the tools for files and commands, and has the child run any other.
func forwardCall(ctx context.Context, agent *feature.Agent, call tool.Call, run pith.RunTool) (tool.Result, error) {
	params := toolCall{
		place:     placeOf(agent),
		ID:        call.ID,
		Name:      call.Name,
		Arguments: call.Arguments,
		BuiltIn:   agent.Host.Tool(call.Name) != nil && !slices.Contains(agent.MoreTools, call.Name),
		ReadOnly:  call.ReadOnly,
		MaxBytes:  call.MaxBytes,
		Env:       call.Env,
	}
	nested := callctx.NestedFrom(ctx)
	if nested != nil {
		params.ParentID = nested.ParentID
		params.AsData = nested.AsData
	}
	ranHere := false
	serve := func(method string, raw json.RawMessage) (any, error) {
		if method == "progress" {
			return true, showProgress(call, raw)
		}
		var agreed goAhead
		if err := jsonio.Unmarshal(raw, &agreed); err != nil {
			return nil, err
		}
		call.Arguments = agreed.Arguments
		ranHere = true
		return run(ctx, call)
	}
	var outcome toolOutcome
	err := callParent(ctx, agent.Host.Parent, "tool", params, &outcome, serve)
	if nested != nil && outcome.Ran && !ranHere {
		nested.RanElsewhere(outcome.Content)
		nested.SetValue(outcome.Value)
	}
	return outcome.Result, err
}

func showProgress(call tool.Call, raw json.RawMessage) error {
	var partial tool.Result
	if err := jsonio.Unmarshal(raw, &partial); err != nil || call.Progress == nil {
		return err
	}
	call.Progress(partial)
	return nil
}
