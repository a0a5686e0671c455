// Package sandboxing gives a session the sandbox that the flags and the settings choose, or else the host.
package sandboxing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/sandbox"
)

// Feature opens the sandbox, publishes its ports, and asks about its quarantine.
// It must come before every feature that needs the sandbox to load.
func Feature() feature.Feature {
	return feature.Feature{
		Name:     "sandboxing",
		Group:    feature.GroupWork,
		Commands: []feature.Command{portsCommand()},
		Setup:    setUp,
		Lifecycle: feature.Lifecycle{
			Load:    Open,
			Ready:   publishFlags,
			Enter:   followSession,
			Changed: yieldToModel,
			Close:   withdrawAll,
		},
	}
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	hooks := watchQuarantine(agent)
	addServerHints(agent, &hooks)
	return hooks, nil
}

// box is an open sandbox, with what it was opened from.
type box struct {
	feature.Sandbox
	use     string
	options sandbox.Options
	// vouched holds the protected paths of which the user wants to hear no more.
	vouched sync.Map
	// line is the result of [Describe].
	line         string
	describeOnce sync.Once
	servers      serverWatch
}

// boxOf returns an agent's sandbox, or nil for the host.
func boxOf(agent *feature.Agent) *box {
	return feature.Value(&agent.Values, func() *box { return nil })
}

func choiceOf(agent *feature.Agent) config.Sandbox {
	return agent.Project.Settings.Sandboxes.Choose(agent.Host.Sandbox)
}

// Open gives an agent its sandbox, and takes from its options what does not suit that sandbox.
func Open(ctx context.Context, agent *feature.Agent) error {
	chosen := choiceOf(agent)
	if chosen.Notice != "" {
		agent.Host.NotifyOnce(chosen.Notice)
	}
	if chosen.Use == config.SandboxOff {
		agent.Options.Sandbox = sandbox.NewHost(hostOptions(agent.Project, agent.Host.ProgramEnv(agent.Project, false)))
		provideReadOnly(agent)
		return nil
	}
	b, err := openBox(ctx, agent, chosen)
	if err != nil {
		return err
	}
	feature.SetValue(&agent.Values, b)
	agent.Sandbox = &b.Sandbox
	agent.Options.Sandbox = b.Owned
	agent.Defer(func() error {
		if current := agent.Host.Agent(); current != agent && current.Sandbox == agent.Sandbox {
			return nil
		}
		b.servers.end()
		return b.Close()
	})
	provideReadOnly(agent)
	dropUnreachable(ctx, agent)
	return nil
}

// openBox keeps the old sandbox after a reload that changes nothing about it, so that the servers in it run on.
func openBox(ctx context.Context, agent *feature.Agent, chosen config.Sandbox) (*box, error) {
	host := agent.Host
	options, err := optionsFor(host, host.User, agent.Project, chosen, secretSessions(host, agent.Project))
	if err != nil {
		return nil, err
	}
	if agent.Reason == feature.Reload {
		old := boxOf(agent.Previous)
		if old != nil && old.use == chosen.Use && reflect.DeepEqual(old.options, options) {
			return old, nil
		}
	}
	b := &box{use: chosen.Use, options: options}
	b.Remote = strings.HasPrefix(chosen.Use, "ssh:") || strings.HasPrefix(chosen.Use, "k8s:")
	options.Notify = host.Notify
	b.Owned, err = sandbox.Open(ctx, chosen.Use, options)
	return b, err
}

// dropUnreachable keeps from the model the skills that it could not read, and the instructions that the sandbox hides.
func dropUnreachable(ctx context.Context, agent *feature.Agent) {
	opts := &agent.Options
	if agent.Sandbox.Remote && len(opts.Skills) > 0 {
		opts.Skills = nil
		agent.Host.NotifyOnce("The model cannot read your skills from " + agent.Sandbox.Name() +
			", so it is not told of them. /skill:NAME still sends one.")
	}
	opts.ContextFiles = slices.DeleteFunc(opts.ContextFiles, func(file pith.ContextFile) bool {
		hidden := agent.Sandbox.Hides(ctx, file.Path)
		if hidden {
			agent.Host.NotifyOnce(file.Path + " is not loaded: it is, or is a link to, a file that the sandbox hides.")
		}
		return hidden
	})
}

// Check runs a command where the tools would, and describes that place.
func Check(ctx context.Context, host *feature.Host) (string, error) {
	agent := host.NewAgent(host.Project(), host.Log())
	if err := Open(ctx, agent); err != nil {
		return "", err
	}
	var output strings.Builder
	code, err := agent.Options.Sandbox.Run(ctx, sandbox.Command{Script: "true", Stdout: &output, Stderr: &output})
	if err == nil && code != 0 {
		err = fmt.Errorf("it exits with %d: %.300s", code, strings.TrimSpace(output.String()))
	}
	if err != nil {
		err = fmt.Errorf("the command true fails (%w); check the settings shellPath and shellCommandPrefix", err)
	}
	state := cmp.Or(agent.Sandbox.Name(), "off, so commands run with your rights; to try one: pith doctor --sandbox local")
	return state, errors.Join(err, agent.Release())
}
