package piext

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/mcpservers"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// withoutExtensions ends the error for an extension that pith cannot go on without.
const withoutExtensions = "Fix the extension, or start without extensions: pith -ne"

// LoadProviders loads the extensions without a session, for the models that they bring.
func LoadProviders(ctx context.Context, host *feature.Host) error {
	agent := host.Agent()
	agent.Options.Sandbox = sandbox.NewHost(sandbox.HostOptions{Dir: host.Dir, Env: host.Environ})
	return load(ctx, agent)
}

// load runs the factories of an agent's extensions, and puts in force what they have registered.
func load(ctx context.Context, agent *feature.Agent) error {
	b := bridgeOf(agent.Host)
	if agent.Reason == feature.Reload {
		b.node.invalidateFiles()
	}
	b.node.Children.Follow(agent.Project)
	if err := b.loadSet(ctx, agent); err != nil {
		return err
	}
	set := setOf(agent)
	if set != nil && agent.Sandbox != nil {
		b.host.NotifyOnce("Extensions run on this machine, outside the sandbox.")
	}
	for _, t := range set.Registered().Tools {
		agent.MoreTools = append(agent.MoreTools, t.Name)
	}
	servers := mcpservers.Of(agent)
	servers.Extra = func() []byte { return set.Registered().Servers }
	servers.TakenOver = func() bool { return set.HasCommand("mcp") } // This is the rule in Pi.
	if agent.Previous == nil {
		if err := claimFlags(b.host, set); err != nil {
			return err
		}
	}
	return b.useProviders(set)
}

// loadSet starts Node only if the project has extensions. One that fails may be a guard, so pith
// goes on without it only where the user sees that first, and no guard in force is lost.
func (b *bridge) loadSet(ctx context.Context, agent *feature.Agent) error {
	project := agent.Project
	for _, p := range project.Packages {
		if p.Scope == "temporary" && p.Root == "" {
			return fmt.Errorf("-e %s is not loaded", p.Text)
		}
	}
	if len(project.Extensions) == 0 {
		return nil
	}
	opts := b.optionsFor(agent)
	var named []string // The command line names these.
	for _, source := range project.Extensions {
		opts.Paths = append(opts.Paths, source.Path)
		if source.Scope == "temporary" {
			named = append(named, source.Path)
		}
	}
	inForce := *loadedOf(b.host.Agent())
	result := loadedOf(agent)
	set, failures, err := b.node.Load(ctx, opts)
	result.set = set
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return err
	case named == nil && b.host.Interactive && !inForce.set.Guards():
		b.host.NotifyOnce("No extension is loaded: " + err.Error())
		result.failed = opts.Paths
	default:
		return fmt.Errorf("%w\n%s", err, withoutExtensions)
	}
	for _, failure := range failures {
		losesGuard := inForce.set.Guards() && !slices.Contains(inForce.failed, failure.Path)
		if losesGuard || !b.host.Interactive || slices.Contains(named, failure.Path) {
			return fmt.Errorf("%s\n%s", failure, withoutExtensions)
		}
		b.host.NotifyOnce(failure.String())
		result.failed = append(result.failed, failure.Path)
	}
	project.Extensions = slices.DeleteFunc(project.Extensions, func(s config.Source) bool { return slices.Contains(result.failed, s.Path) })
	return nil
}

// flagsOf returns the flags of the command line that may be an extension's.
func flagsOf(host *feature.Host) map[string]any {
	flags := map[string]any{}
	if host.Plan {
		flags["plan"] = true
	}
	for _, flag := range host.Flags {
		flags[flag.Name] = true
		if flag.Value != nil {
			flags[flag.Name] = *flag.Value
		}
	}
	return flags
}

func (b *bridge) optionsFor(agent *feature.Agent) Options {
	project := agent.Project
	methods := b.hostMethods(project)
	maps.Copy(methods, b.themeMethods())
	methods["ui.redraw"] = withText(b.redraw)
	return Options{
		Dir:            project.Dir,
		Verify:         project.VerifyExtensions,
		Flags:          flagsOf(b.host),
		Timeout:        time.Duration(timeoutSeconds.In(project.Settings)) * time.Second,
		UI:             UI{Screen: b.host.Screen, Ask: b.host.AskUser, Mask: b.host.Mask, Panel: b.showPanel},
		Sandbox:        agent.Options.Sandbox,
		Log:            agent.Log,
		Instructions:   project.AppendSystemPrompt,
		IncomingPrefix: project.Settings.IncomingPrefix,
		Methods:        methods,
		Changed:        b.registrationsChanged,
	}
}

// claimFlags checks the flags that pith does not know against those that the extensions have registered.
func claimFlags(host *feature.Host, set *Set) error {
	known := map[string]registration{}
	for _, flag := range slices.Backward(set.Registered().Flags) {
		known[flag.Name] = flag
	}
	for _, flag := range host.Flags {
		registered, ok := known[flag.Name]
		switch {
		case !ok && host.Parent != nil && flag.Value == nil: // The flag is for an extension that the user need not have.
			host.NotifyOnce("No extension has the flag --" + flag.Name + ", so it has no effect.")
		case !ok:
			return flag.Refusal
		case !registered.IsSwitch && flag.Value == nil:
			return fmt.Errorf("--%s needs a value", flag.Name)
		case registered.IsSwitch && flag.MayBeAMessage:
			host.Unclaimed = append(host.Unclaimed, *flag.Value)
		}
	}
	if _, taken := known["plan"]; taken {
		host.Plan = false
	}
	return nil
}

// registrationsChanged puts the providers and servers in force that came after the factories.
func (b *bridge) registrationsChanged(ctx context.Context, set *Set) {
	modelErr := b.updateProviders(ctx, set)
	servers := mcpservers.Of(b.host.Agent())
	oldTools := servers.Tools()
	servers.Start(ctx)
	toolErr := set.updateLoadout(func(base *baseLoadout) {
		others := slices.DeleteFunc(slices.Clone(base.Tools), func(t tool.Tool) bool { return hasTool(oldTools, t.Name) })
		base.Tools = slices.Concat(others, servers.Tools())
	})
	if err := errors.Join(modelErr, toolErr); err != nil {
		b.host.Notify("What an extension has registered is not in force: " + err.Error())
	}
}
