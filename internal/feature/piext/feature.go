package piext

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/codemode"
	"github.com/pith/pith/internal/feature/coretools"
	"github.com/pith/pith/internal/feature/piext/children"
	"github.com/pith/pith/internal/feature/piext/packages"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/tool"
)

// timeoutSeconds is how long the handlers of one event may take.
var timeoutSeconds = config.Setting[int]{Key: "extensionTimeoutSeconds", Default: 60, Min: 1, Max: 1 << 20}

// Feature runs Pi's extensions. It starts Node only if the project has any.
func Feature() feature.Feature {
	return feature.Feature{
		Name:        "node",
		Settings:    []config.Descriptor{timeoutSeconds},
		Subagents:   true,
		Setup:       setUp,
		Exposed:     exposedTools,
		ToolSources: toolSources,
		Present:     presentTools,
		Shortcuts:   shortcuts,
		Guard:       feature.Guard{PreventsWarming: changesRequests},
		Lifecycle: feature.Lifecycle{
			Open:      joinLoading,
			Load:      load,
			Configure: shareTools,
			Ready:     setBaseLoadout,
			Discard:   discard,
			Enter:     announceStart,
			Permit:    permit,
			Changed:   announceChange,
			Leave:     announceEnd,
			Close:     stopNode,
		},
		Input: feature.Input{CatchUp: catchUp, Intercept: intercept, Due: submitTyped, Busy: compacting},
	}
}

// bridge connects the Node process to the running pith.
type bridge struct {
	host *feature.Host
	node *nodeHost
	// streaming is the set whose providers are in the catalogue.
	streaming atomic.Pointer[Set]
	// preview is the catalogue with the providers that the driver has yet to put in force.
	preview atomic.Pointer[catalog.Catalog]
	// panels holds those that extensions have shown, by their ID.
	panels sync.Map
	// inputs holds what extensions have typed. An empty one asks pith to quit.
	inputs chan string
}

func bridgeOf(host *feature.Host) *bridge {
	return feature.Value(&host.Values, func() *bridge {
		// Extensions keep their own files in pith's folder, through which they also see Pi's.
		environ := append(slices.Clip(host.Environ), "PI_CODING_AGENT_DIR="+host.User.Dir, "PI_CODING_AGENT=true", "AI_AGENT=pith")
		if host.IsOffline() {
			// Some extensions run npm all the same, which would retry for over a minute. The user's own value wins.
			environ = slices.Concat([]string{"npm_config_fetch_retries=0"}, environ, []string{"PI_OFFLINE=1"})
		}
		node := &nodeHost{Dir: host.User.Dir, Environ: environ, Installer: installerOf(host), Notify: host.Notify, Wake: host.Wake}
		b := &bridge{host: host, node: node, inputs: make(chan string, 64)}
		node.Children = children.NewServer(host, b.childMethods())
		return b
	})
}

// loaded is what has come of an agent's extensions.
type loaded struct {
	// set is nil if there are none.
	set *Set
	// failed are the files that could not be loaded.
	failed []string
}

func loadedOf(agent *feature.Agent) *loaded {
	return feature.Value(&agent.Root().Values, func() *loaded { return new(loaded) })
}

// setOf returns the extensions of an agent, or of the agent that it works for. It is nil if there are none.
func setOf(agent *feature.Agent) *Set { return loadedOf(agent).set }

func installerOf(host *feature.Host) packages.Installer {
	return packages.Installer{Dir: host.User.Dir, Environ: host.Environ, Offline: host.IsOffline(), Say: host.Notify}
}

// joinLoading has missing packages installed and extensions asked about trust as a project is read, for as long as ctx lasts.
func joinLoading(ctx context.Context, host *feature.Host) {
	host.Load.Decide = trustDecider(ctx, host)
	host.Load.Install = func(p config.Package) error {
		installer := installerOf(host)
		err := installer.Install(ctx, p.Source, p.Scripts)
		if err != nil || !config.HasExtensions(installer.Root(p.Source)) {
			return err
		}
		if err := installer.EnsurePi(ctx, os.Getenv("PATH")); err != nil {
			host.Notify(err.Error()) // The package is there, and may not need Pi's.
		}
		return nil
	}
}

// setUp lets the extensions see the user's session, and judge a subagent's calls.
func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	set := setOf(agent)
	if set == nil {
		return pith.Hooks{}, nil
	}
	if agent.Parent != nil {
		return set.subagentHooks(), nil
	}
	hooks := set.attach(agent.Session)
	hooks.Commands = func() []pith.Command { return commandsWithSources(agent, set) }
	return hooks, nil
}

// commandsWithSources returns the extensions' commands, each with the file that it comes from.
func commandsWithSources(agent *feature.Agent, set *Set) []pith.Command {
	sources := map[string]config.Source{}
	for _, command := range set.Registered().Commands {
		at := slices.IndexFunc(agent.Project.Extensions, func(s config.Source) bool { return s.Path == command.Path })
		if _, seen := sources[command.Name]; !seen && at >= 0 {
			sources[command.Name] = agent.Project.Extensions[at]
		}
	}
	commands := set.commands()
	for i, command := range commands {
		if source, ok := sources[command.Name]; ok {
			commands[i].Details = feature.Details{Origin: feature.Extension, Source: source}
		}
	}
	return commands
}

func shortcuts(agent *feature.Agent) []feature.Shortcut {
	set := setOf(agent)
	var list []feature.Shortcut
	for _, shortcut := range set.Registered().Shortcuts {
		list = append(list, feature.Shortcut{
			Key:         shortcut.Name,
			Description: shortcut.Description,
			Run:         func(ctx context.Context) error { return set.Shortcut(ctx, shortcut.Name) },
		})
	}
	return list
}

func changesRequests(agent *feature.Agent) bool {
	return setOf(agent).Listens("before_agent_start", "context", "context_with_system", "before_provider_request")
}

// shareTools gives a subagent the extensions' tools. One that replaces a tool of pith's may be a guard.
func shareTools(agent *feature.Agent) {
	if agent.Parent == nil {
		return
	}
	opts := &agent.Options
	for _, t := range setOf(agent).Tools() {
		at := slices.IndexFunc(opts.Tools, func(own tool.Tool) bool { return own.Name == t.Name })
		switch {
		case at >= 0 && coretools.Has(t.Name):
			opts.Tools[at] = t
		case at < 0 && !coretools.Has(t.Name) && !agent.Hides(t.Name):
			opts.Tools = append(opts.Tools, t)
		}
	}
}

// setBaseLoadout tells the extensions of a new session what it has without them.
func setBaseLoadout(agent *feature.Agent) error {
	set := setOf(agent)
	if set == nil {
		return nil
	}
	set.scopedModels.Store(new(scopedModels(agent.Host)))
	return set.updateLoadout(func(base *baseLoadout) {
		base.Loadout = agent.Session.Loadout()
		base.Callable = agent.Callable
		base.Sources = agent.Project.Extensions
		base.Offers = func(name string) (allowed, named bool) { return mayOffer(agent, name) }
		for _, t := range feature.AllTools(agent.Host.Features) {
			mayBeSpare := coretools.Has(t.Name) || t.Name == codemode.ToolName
			if mayBeSpare && !hasTool(base.Tools, t.Name) && agent.Choice.Allows(t.Name) && !agent.Hides(t.Name) {
				base.Spare = append(base.Spare, agent.Bind(t))
			}
		}
	})
}

func hasTool(tools []tool.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// mayOffer implements [baseLoadout.Offers].
func mayOffer(agent *feature.Agent, name string) (allowed, named bool) {
	if agent.Sandbox != nil && coretools.Has(name) {
		agent.Host.NotifyOnce("An extension's " + name + " tool is not used, since it would run outside the sandbox.")
		return false, false
	}
	return agent.Choice.Allows(name) && !agent.Hides(name), agent.Choice.Names(name)
}

func discard(agent *feature.Agent) {
	// If pith is only starting, it now ends. A handler of session_shutdown may do much, such as commit, so it is not called.
	reason := ""
	if agent.Previous != nil {
		reason = reasonOf(agent.Reason)
	}
	setOf(agent).Abandon(reason)
	bridgeOf(agent.Host).node.Children.Follow(agent.Host.Project())
	bridgeOf(agent.Host).streaming.Store(setOf(agent.Host.Agent()))
}

func stopNode(host *feature.Host) error {
	node := bridgeOf(host).node
	node.Close()
	return node.Children.Close()
}

func catchUp(ctx context.Context, agent *feature.Agent) { setOf(agent).Settle(ctx) }

func intercept(ctx context.Context, agent *feature.Agent, typed *feature.Typed) (handled bool, err error) {
	return setOf(agent).Input(ctx, typed)
}

func compacting(agent *feature.Agent) <-chan struct{} { return setOf(agent).Compacting() }

// typeLater has the app take an input as if it were typed, or quit for "". It may be called concurrently.
func (b *bridge) typeLater(input string) {
	select {
	case b.inputs <- input:
		b.host.Wake()
	default:
		b.host.Notify("An extension sends commands faster than they are carried out, so this one is dropped: " + input)
	}
}

// submitTyped does what extensions have asked of the app, and submits what one of them has typed, if any.
func submitTyped(ctx context.Context, agent *feature.Agent, submit feature.Submit) (bool, error) {
	host := agent.Host
	b := bridgeOf(host)
	b.node.runJobs(ctx)
	if len(b.inputs) == 0 {
		return false, nil
	}
	input := <-b.inputs
	host.Wake() // There may be more.
	if input != "" {
		_, err := submit(input)
		return true, err
	}
	if host.Quit != nil {
		host.Quit()
	}
	return false, nil
}
