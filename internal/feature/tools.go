package feature

import (
	"context"
	"slices"

	"github.com/pith/pith/tool"
)

// Tool is a tool that a feature can bring. The model is offered it if the user names it, with --tools or
// defaultTools, and otherwise as Default and Needed say. Its Run finds the calling agent with [AgentOf].
//
// A tool with neither Run nor For is only made known, for the flags, the rules and
// the front ends. The feature's Setup brings it, if [Agent.Offers] says so.
type Tool struct {
	tool.Tool
	// For, if set, returns the tool that an agent gets in its place.
	For func(agent *Agent) tool.Tool

	// Default puts the tool among those that a session has if the user names none.
	Default bool
	// Needed, if set, reports whether the configuration needs the tool, which turns it on unless the user excludes it.
	Needed func(agent *Agent, name string) bool
	// Withheld, if set, reports whether an agent must do without the tool even if the user has named it.
	Withheld func(agent *Agent) bool
	// Implied keeps the tool out of the help of --tools, since it comes with whatever needs it.
	Implied bool
	// Leading tools are offered first, in the order of the features, and all others follow by name.
	// The order is part of the cached prompt of every stored session, so leave this false for a new tool.
	Leading bool
}

// FromSubagents is a value for [Tool.Withheld] that keeps a tool for the user's own session.
func FromSubagents(agent *Agent) bool { return agent.Parent != nil }

// Always is a value for [Tool.Needed] that turns a tool on unless the user excludes it.
func Always(*Agent, string) bool { return true }

type agentKey struct{}

// AgentOf returns the agent that calls a [Tool], given the context of its Run.
func AgentOf(ctx context.Context) *Agent { return ctx.Value(agentKey{}).(*Agent) }

// AllTools returns the tools of all features, in their order.
func AllTools(features []Feature) []Tool {
	var all []Tool
	for _, f := range features {
		all = append(all, f.Tools...)
	}
	return all
}

// Declared returns the tools of all features as the library has them, for their names and aliases.
func Declared(features []Feature) []tool.Tool {
	var all []tool.Tool
	for _, t := range AllTools(features) {
		all = append(all, t.Tool)
	}
	return all
}

// Tool returns the feature's tool of a name, or nil.
func (h *Host) Tool(name string) *Tool {
	for _, f := range h.Features {
		for i := range f.Tools {
			if f.Tools[i].Name == name {
				return &f.Tools[i]
			}
		}
	}
	return nil
}

// Wants reports whether a tool is on: by its name, or because the configuration needs it.
func (a *Agent) Wants(name string) bool {
	if a.Choice.Names(name) {
		return true
	}
	t := a.Host.Tool(name)
	return t != nil && t.Needed != nil && a.Choice.Allows(name) && t.Needed(a, name)
}

// Hides reports whether a guard keeps a tool from the agent.
func (a *Agent) Hides(name string) bool {
	return slices.ContainsFunc(a.Host.Features, func(f Feature) bool {
		return f.Guard.Hides != nil && f.Guard.Hides(a, name)
	})
}

// Offers reports whether the agent's model gets a feature's tool.
func (a *Agent) Offers(name string) bool {
	t := a.Host.Tool(name)
	if t != nil && t.Withheld != nil && t.Withheld(a) {
		return false
	}
	return a.Wants(name) && !a.Hides(name)
}

// offered returns those of the tools that the model gets, from either the leading ones or the others.
func (a *Agent) offered(tools []Tool, leading bool) []tool.Tool {
	var offered []tool.Tool
	for _, t := range tools {
		onlyKnown := t.Run == nil && t.For == nil
		if t.Leading == leading && !onlyKnown && a.Offers(t.Name) {
			offered = append(offered, a.Bind(t))
		}
	}
	return offered
}

// Bind returns a feature's tool as the agent's session gets it.
func (a *Agent) Bind(t Tool) tool.Tool {
	bound := t.Tool
	if t.For != nil {
		bound = t.For(a)
	}
	run := bound.Run
	bound.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		return run(context.WithValue(ctx, agentKey{}, a), call)
	}
	return bound
}
