package feature

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pith/pith"
	core "github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/tool"
)

// Exposure says who can call a tool. The values are Pi's.
type Exposure string

const (
	// Direct tools can be called by the model and by other tools, while the model is offered them.
	Direct Exposure = "direct"
	// ModelOnly tools cannot be called by other tools.
	ModelOnly Exposure = "model-only"
	// ForScripts tools can be called by other tools without being offered to the model. It is told their names.
	ForScripts Exposure = "codemode"
	// Deferred tools are like those for scripts, but the model is told only of their namespace.
	Deferred Exposure = "deferred"
)

// Namespace is a group of tools, such as those of an MCP server.
type Namespace struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitzero"`
	// Description is one line. Instructions may be long, and are given only to whoever looks the namespace up.
	Description  string `json:"description,omitzero"`
	Instructions string `json:"instructions,omitzero"`
}

// ExposedTool is a tool as other tools see it.
type ExposedTool struct {
	tool.Tool
	Exposure Exposure
	// Namespace is zero for a tool that is in none.
	Namespace Namespace
	// OutputSchema, if set, is the JSON Schema of the value that the tool gives to callctx.Nested.SetValue.
	OutputSchema json.RawMessage
}

// ToolSource is a namespace whose tools may be yet to come.
type ToolSource struct {
	// Namespace follows from the configuration alone, since the model is told of it.
	Namespace
	// Await returns once [Feature.Exposed] has the tools, or says why it will not.
	Await func(ctx context.Context) error
}

// ToolSources returns those of all features.
func (a *Agent) ToolSources() (sources []ToolSource) {
	for _, f := range a.features() {
		if f.ToolSources != nil {
			sources = append(sources, f.ToolSources(a)...)
		}
	}
	return sources
}

// NestedCall is a call that a tool makes.
type NestedCall = core.NestedCall

// NestedResult is the outcome of a call that a tool has made.
type NestedResult = core.NestedResult

// Caller lets a running tool call other tools, through the pipeline of its session. Its methods may be called
// concurrently, and from any goroutine. Once the tool has returned, its calls are cancelled and new ones are refused.
type Caller struct {
	agent *Agent
	calls *core.Caller
}

// CallerOf returns the caller for the tool whose Run has this context, be that in the user's session or in a subagent's.
func CallerOf(ctx context.Context) *Caller {
	return &Caller{agent: AgentOf(ctx), calls: core.CallerOf(ctx)}
}

// Tools returns the tools that can be called now.
func (c *Caller) Tools() []ExposedTool { return c.agent.Callable(c.calls.Offered()) }

// Start queues a call and returns at once. The channel gets one result, also for a call that is refused or cancelled.
// Calls take effect in the order in which they are started. The context only serves to cancel, and progress may be nil.
func (c *Caller) Start(ctx context.Context, name string, arguments json.RawMessage, progress func(tool.Result)) <-chan NestedResult {
	return c.StartCall(ctx, NestedCall{Name: name, Arguments: arguments, Progress: progress})
}

// StartCall is [Caller.Start] with all options.
func (c *Caller) StartCall(ctx context.Context, call NestedCall) <-chan NestedResult {
	var tools []tool.Tool
	for _, t := range c.Tools() {
		// The error for an unknown name lists these, and there may be hundreds of deferred ones.
		if t.Exposure != Deferred || t.Name == call.Name {
			tools = append(tools, t.Tool)
		}
	}
	return c.calls.Start(ctx, call, tools)
}

// Callable returns the tools that other tools can call while the model is offered these.
func (a *Agent) Callable(offered []tool.Tool) []ExposedTool {
	var all []ExposedTool
	places := map[string]int{}
	for _, t := range offered {
		places[t.Name] = len(all)
		all = append(all, ExposedTool{Tool: t, Exposure: Direct})
	}
	for _, f := range a.features() {
		if f.Exposed == nil {
			continue
		}
		for _, t := range f.Exposed(a) {
			at, isKnown := places[t.Name]
			needsNoOffer := t.Exposure == ForScripts || t.Exposure == Deferred
			switch {
			case isKnown:
				t.Tool = all[at].Tool
				all[at] = t
			case needsNoOffer && !a.Choice.Excludes(t.Name) && !a.Hides(t.Name):
				places[t.Name] = len(all)
				all = append(all, t)
			}
		}
	}
	return slices.DeleteFunc(all, func(t ExposedTool) bool { return t.Exposure == ModelOnly })
}

// present implements [core.Presenter].
func (a *Agent) present(tools []tool.Tool) []tool.Tool {
	for _, f := range a.features() {
		if f.Present != nil {
			tools = f.Present(a, tools)
		}
	}
	return tools
}

// withAgent is the AroundTool hook that lets every tool find its agent, whoever has brought the tool.
func (a *Agent) withAgent(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	return run(context.WithValue(ctx, agentKey{}, a), call)
}

// ownExtension returns the hooks that an agent has whatever its features are.
func (a *Agent) ownExtension() pith.Extension {
	setup := func(context.Context, *pith.Session) (pith.Hooks, error) {
		return pith.Hooks{AroundTool: a.withAgent}, nil
	}
	return pith.Extension{Name: "agent", Setup: setup}
}
