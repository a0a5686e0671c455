package coretools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/filename"
	"github.com/pith/pith/internal/tool/foreign"
	"github.com/pith/pith/tool"
)

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	r := router{agent}
	return pith.Hooks{RouteTool: r.route, HasTool: r.hasSpare, BeforeTool: r.before}, nil
}

// router serves a call that has another agent's name for a tool, or that names a search tool which the model was not offered.
type router struct{ agent *feature.Agent }

func (r router) route(ctx context.Context, call *tool.Call) (*tool.Tool, error) {
	offered := r.agent.Session.Loadout().Tools
	isTurnedOff := r.agent.Choice.Excludes(call.Name) || slices.Contains(r.agent.MoreTools, call.Name)
	if isAmong(offered, call.Name) || isTurnedOff {
		return nil, nil
	}
	name, args := foreign.Translate(call.Name, call.Arguments)
	if foreign.IsCommandLine(call.Name, call.Arguments) && !r.isOff(name) {
		name = "bash"
		args = call.Arguments
	}
	if !Has(name) {
		name = offeredAs(offered, foreign.Bare(call.Name))
	}
	isOffered := isAmong(offered, name)
	if !isOffered && !r.hasSpare(ctx, name) {
		return nil, nil
	}
	call.Name = name
	call.Arguments = args
	if isOffered {
		return nil, nil
	}
	return new(r.agent.Bind(*r.agent.Host.Tool(name))), nil
}

// hasSpare reports whether a search tool may be used although it is not offered. It shows no more than read could.
func (r router) hasSpare(_ context.Context, name string) bool {
	if name != "grep" && name != "find" && name != "ls" || r.isOff(name) {
		return false
	}
	offered := r.agent.Session.Loadout().Tools
	// An extension that has taken tools away means the rest to be all that there is.
	isTakenAway := func(t feature.Tool) bool { return r.agent.Offers(t.Name) && !isAmong(offered, t.Name) }
	return isAmong(offered, "read") && !slices.ContainsFunc(tools(), isTakenAway)
}

// isOff reports whether the flags, the settings or a guard keep a built-in tool from the agent.
func (r router) isOff(name string) bool {
	agent := r.agent
	if agent.Offers(name) {
		return false
	}
	// A list of plain names in the settings leaves out all other tools, as does "-name".
	keptBySettings := slices.Contains(agent.Project.Settings.SelectTools([]string{name}), name)
	return !keptBySettings || agent.Host.Tools.NoDefaults || !agent.Choice.Allows(name) || agent.Hides(name)
}

func isAmong(offered []tool.Tool, name string) bool {
	return slices.ContainsFunc(offered, func(t tool.Tool) bool { return t.Name == name })
}

// offeredAs returns the name of the one tool that has this name in another case or as an alias, or "".
func offeredAs(offered []tool.Tool, name string) string {
	found := ""
	for _, t := range offered {
		if !arguments.IsNamed(name, t.Name) && !arguments.IsNamed(name, t.Aliases...) {
			continue
		}
		if found != "" {
			return ""
		}
		found = t.Name
	}
	return found
}

func (r router) before(ctx context.Context, call *tool.Call) error {
	trimPath(ctx, call)
	if call.Name != "edit" || isAmong(r.agent.Session.Loadout().Tools, "write") {
		return nil
	}
	return refuseCreation(ctx, *call)
}

// refuseCreation keeps an edit with an empty oldText from making a file, for an agent that may not write.
func refuseCreation(ctx context.Context, call tool.Call) error {
	var args struct {
		Path  string `json:"path"`
		Edits []struct {
			OldText string `json:"oldText"`
		} `json:"edits"`
	}
	_ = jsonio.Unmarshal(call.Arguments, &args) // The arguments have been checked against the schema.
	if len(args.Edits) != 1 || args.Edits[0].OldText != "" {
		return nil
	}
	if _, err := call.Sandbox.Stat(ctx, args.Path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist, and write is turned off, so you can only change files that exist", args.Path)
	}
	return nil
}

// trimPath takes stray characters off a call's path. It comes before rules and hooks, which so judge the path that is used.
func trimPath(ctx context.Context, call *tool.Call) {
	if !Has(call.Name) {
		return
	}
	call.Arguments = arguments.Rewrite(call.Arguments, func(args *jsonio.Object) {
		var name string
		if jsonio.Unmarshal(args.Get("path"), &name) != nil {
			return
		}
		if meant := filename.Meant(ctx, call.Sandbox, name); meant != name {
			args.Set("path", jsonio.MustMarshal(meant))
		}
	})
}
