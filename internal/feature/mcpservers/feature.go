// Package mcpservers starts the MCP servers that the configuration names, and lets the user manage them.
package mcpservers

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/tool"
)

// Feature has the servers' tools and prompts, and /mcp.
func Feature() feature.Feature {
	return feature.Feature{
		Name:        "mcp",
		Subagents:   true,
		Tools:       []feature.Tool{{Tool: searchTool(), Implied: true}},
		Setup:       setUp,
		Exposed:     exposed,
		ToolSources: toolSources,
		Lifecycle:   feature.Lifecycle{Discard: restorePrevious, Close: closeHub},
		Input:       feature.Input{AwaitCommand: awaitCommand},
	}
}

// searchTool makes tool_search known. The hub brings it if there are tools to find.
func searchTool() tool.Tool {
	return tool.Tool{Name: "tool_search", Harmless: true, Subject: arguments.Subject("query")}
}

// Hub returns the servers in force. They outlast a session, for as long as their entries stay the same.
func Hub(host *feature.Host) *hub.Hub {
	return feature.Value(&host.Values, func() *hub.Hub { return newHub(host) })
}

func newHub(host *feature.Host) *hub.Hub {
	return hub.New(hub.Options{
		SignInHint: "run pith mcp login",
		OnError: func(err error) {
			if !Of(host.Agent()).quiet.Load() {
				host.Notify(err.Error())
			}
		},
		Open: func(page string) {
			_ = oauth.OpenPage(host.Env("BROWSER"), page, host.Environ) // The user has seen the address.
		},
		Ask: host.AskUser,
	})
}

func closeHub(host *feature.Host) error {
	Hub(host).Close()
	return nil
}

func awaitCommand(ctx context.Context, agent *feature.Agent, name string) error {
	return Hub(agent.Host).AwaitCommand(ctx, name)
}

// Servers are the MCP servers of the user's agent.
type Servers struct {
	// Extra, if set, returns the servers that another feature adds, as an object in the form of mcp.json.
	Extra func() []byte
	// TakenOver, if set, reports whether another feature does this one's job.
	TakenOver func() bool

	agent *feature.Agent
	// added are the servers that no file has.
	added   []config.MCPServer
	started atomic.Pointer[started]
	// quiet says that failures are the caller's to report.
	quiet atomic.Bool
}

// started is the outcome of [Servers.Start].
type started struct {
	entries []hub.Entry
	hub.Joined
}

// Of returns the servers of an agent. A subagent has those of the user's, and cannot start any.
func Of(agent *feature.Agent) *Servers {
	return feature.Value(&agent.Values, func() *Servers {
		s := &Servers{agent: agent}
		s.started.Store(new(started))
		return s
	})
}

// Configured returns the project's entries, and those that the editor and extensions have added.
func Configured(host *feature.Host) []config.MCPServer {
	return slices.Concat(host.Project().MCPServers, Of(host.Agent()).added)
}

// Tools returns the tools that the servers had at the last [Servers.Start].
func (s *Servers) Tools() []tool.Tool { return s.started.Load().Hooks.Tools }

func (s *Servers) isTakenOver() bool { return s.TakenOver != nil && s.TakenOver() }

// Start puts the servers in force. It is for the driver, and is called again when [Servers.Extra] has changed.
func (s *Servers) Start(ctx context.Context) {
	host := s.agent.Host
	project := s.agent.Project
	if s.isTakenOver() {
		project = &config.Project{Dir: project.Dir}
	}
	if project.MCP {
		project = s.withAdded(project)
	}
	entries := entriesOf(host, project, s.agent.Sandbox)
	Hub(host).Configure(entries)
	// A server that is absent is reported as it fails, and is sought again when it is used.
	joined, _ := Hub(host).Join(ctx, s.agent.Session, selectionFor(s.agent))
	s.started.Store(&started{entries: entries, Joined: joined})
}

func (s *Servers) withAdded(project *config.Project) *config.Project {
	host := s.agent.Host
	own := len(project.MCPServers)
	project = host.User.WithServers(project, "the editor", host.Servers, true)
	host.NotifyOnce(project.Notices...)
	if s.Extra != nil {
		project = host.User.WithServers(project, "an extension", s.Extra(), false)
		host.NotifyOnce(project.Notices...)
	}
	s.added = project.MCPServers[own:]
	return project
}

// setUp changes the servers as late as it can, when little else can fail.
func setUp(ctx context.Context, agent *feature.Agent) (pith.Hooks, error) {
	if agent.Parent != nil {
		joined, _ := Hub(agent.Host).Join(ctx, agent.Session, selectionFor(agent)) // What is absent has been reported.
		Of(agent).started.Store(&started{Joined: joined})
		return joined.Hooks, ctx.Err()
	}
	s := Of(agent)
	s.Start(ctx)
	hooks := s.started.Load().Hooks
	hooks.RouteTool = s.route
	prompts := hooks.Commands
	hooks.Commands = func() []pith.Command { return s.commands(prompts) }
	return hooks, ctx.Err()
}

// route goes by the latest start, since an extension may bring a server later.
func (s *Servers) route(ctx context.Context, call *tool.Call) (*tool.Tool, error) {
	if route := s.started.Load().Hooks.RouteTool; route != nil {
		return route(ctx, call)
	}
	return nil, nil
}

// commands returns /mcp and the servers' prompts. The function prompts may be nil.
func (s *Servers) commands(prompts func() []pith.Command) []pith.Command {
	var list []pith.Command
	if !s.isTakenOver() {
		command := feature.Command{Name: "mcp", Usage: usage, Description: "Show and manage the MCP servers", Run: manage}
		command.Details = feature.Details{Group: feature.GroupSetup, Aliases: []string{"mcps"}}
		list = append(list, s.agent.Host.Command(command))
	}
	if prompts != nil {
		list = append(list, prompts()...)
	}
	return list
}

// restorePrevious gives the agent that stays its servers back.
func restorePrevious(agent *feature.Agent) {
	Hub(agent.Host).Configure(Of(agent.Host.Agent()).started.Load().entries)
}

// selectionFor follows Pi: a list of tools leaves those of MCP to be found if it names
// the search or codemode, and narrows them only if it names some.
func selectionFor(agent *feature.Agent) hub.Selection {
	choice := agent.Choice
	isMCP := func(name string) bool { return strings.HasPrefix(name, "mcp__") }
	narrows := choice.Closed && slices.ContainsFunc(choice.Wanted, isMCP)
	return hub.Selection{
		Scripts:    agent.Offers("codemode"),
		Undeclared: func(name string) bool { return !choice.Allows(name) },
		Excluded: func(name string) bool {
			switch {
			case choice.Excludes(name), agent.Hides(name):
				return true
			case name == "tool_search":
				return choice.Excludes("mcp__") || !choice.Allows(name) && !narrows
			}
			return narrows && !choice.Names(name)
		},
	}
}

// OpenWithoutSession puts the project's servers in force, and starts none. Their failures are
// the caller's to report. If a server must be confined, openSandbox gives the host's agent its sandbox.
func OpenWithoutSession(ctx context.Context, host *feature.Host, openSandbox func(context.Context, *feature.Agent) error) error {
	agent := host.Agent()
	Of(agent).quiet.Store(true)
	host.NotifyOnce(agent.Project.Notices...)
	if slices.ContainsFunc(agent.Project.MCPServers, isConfined) {
		if err := openSandbox(ctx, agent); err != nil {
			return err
		}
	}
	Hub(host).Configure(entriesOf(host, agent.Project, agent.Sandbox))
	return nil
}
