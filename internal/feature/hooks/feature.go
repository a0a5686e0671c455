package hooks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/llm"
)

// Feature runs the hooks, and has /hooks. It comes early in the list, since a prompt that a hook refuses is nothing to the other features.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "hooks",
		Group: feature.GroupSetup,
		Commands: []feature.Command{
			{
				Name:        "hooks",
				Description: "Show the hooks",
				Run:         listHooks,
				Details:     feature.Details{Yields: true},
			},
		},
		Subagents: true,
		Setup:     setUp,
		Guard:     feature.Guard{Secrets: secrets},
		Lifecycle: feature.Lifecycle{Enter: startSession, Leave: endSession, Close: endLingering},
	}
}

// Of returns an agent's runner. A subagent's is the one that [Inherit] has given it.
func Of(agent *feature.Agent) *Runner {
	return feature.Value(&agent.Values, func() *Runner { return newRunner(agent) })
}

// Inherit gives a subagent its parent's hooks and its own. Kind is the name of its definition.
func Inherit(child *feature.Agent, id, kind string, own []claude.Hook) {
	feature.SetValue(&child.Values, Of(child.Parent).Child(id, kind, child.Log.Path(), own, permission.Of(child)))
}

func newRunner(agent *feature.Agent) *Runner {
	setup := agent.Project.Claude
	runner := New(Options{
		Hooks:      setup.Hooks,
		Disabled:   setup.NoHooks,
		Launcher:   LauncherFor(agent),
		HTTP:       agent.HTTP,
		Policy:     permission.Of(agent),
		Transcript: agent.Log.Path(),
		AskModel: func(ctx context.Context, model, system, question string) (string, error) {
			return askModel(ctx, agent, model, system, question)
		},
	})
	if agent.Reason == feature.Reload {
		runner.takeOver(Of(agent.Previous))
	}
	return runner
}

// quitting closes when pith quits, which ends what the hooks have left running.
type quitting chan struct{}

func quittingOf(host *feature.Host) quitting {
	return feature.Value(&host.Values, func() quitting { return make(quitting) })
}

func endLingering(host *feature.Host) error {
	close(quittingOf(host))
	return nil
}

// LauncherFor returns what runs the programs that an agent's configuration names.
func LauncherFor(agent *feature.Agent) *Launcher {
	launcher := &Launcher{
		Dir:     agent.Project.Dir,
		Root:    agent.Project.Root,
		Environ: agent.Host.ProgramEnv(agent.Project, agent.Sandbox != nil),
		Linger:  quittingOf(agent.Host),
	}
	if agent.Sandbox != nil {
		launcher.Sandbox = agent.Sandbox
	}
	return launcher
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	runner := Of(agent)
	permission.SetAdviser(agent, runner)
	return runner.attach(agent.Session), nil
}

func secrets(agent *feature.Agent) []string {
	if agent.Session == nil {
		return nil
	}
	return Of(agent).ExportedSecrets()
}

// askModel implements [Options.AskModel].
func askModel(ctx context.Context, agent *feature.Agent, name, system, question string) (string, error) {
	open := agent.ModelNamed(ctx, name)
	reply, err := agent.Session.Complete(ctx, pith.SideRequest{
		Label:    "hook",
		Model:    open.Model,
		Provider: open.Provider,
		System:   system,
		Messages: []*llm.Message{history.UserText(question)},
	})
	if err != nil {
		return "", err
	}
	return reply.Content.Text(), nil
}

// startSession runs the hooks of SessionStart. No hook hears of a reload.
func startSession(agent *feature.Agent) {
	if agent.Reason == feature.Reload {
		return
	}
	var paths []string
	for _, file := range agent.Options.ContextFiles {
		if !strings.HasPrefix(file.Path, config.StylePrefix) {
			paths = append(paths, file.Path)
		}
	}
	Of(agent).Start(sourceOf(agent), paths)
}

// sourceOf says how a session began, in Claude Code's words.
func sourceOf(agent *feature.Agent) string {
	empty := len(agent.Log.Items()) == 0
	previous := agent.Previous
	switch {
	case empty && previous == nil:
		return "startup"
	case empty:
		return "clear"
	case previous != nil && previous.Log.Path() != "" && agent.Log.Header().ParentSession == previous.Log.Path():
		return "fork"
	}
	return "resume"
}

// endSession says why a session ends, in Claude Code's words.
func endSession(agent, next *feature.Agent) {
	switch {
	case next == nil && agent.Host.Interactive:
		Of(agent).End("prompt_input_exit")
	case next == nil:
		Of(agent).End("other")
	case next.Reason == feature.Reload:
	case len(next.Log.Items()) == 0:
		Of(agent).End("clear")
	default:
		Of(agent).End("resume")
	}
}

func listHooks(c *feature.Call) error {
	var lines []string
	runner := Of(c.Agent())
	for _, h := range runner.List() {
		trigger := strings.TrimSpace(h.Event + " " + h.Matcher)
		action := strings.Join(strings.Fields(plain.Visible(h.Action())), " ")
		line := fmt.Sprintf("%s: %s (%s)", trigger, action, c.Path(h.Source))
		if lacks := h.Lacks(); lacks != "" {
			line = "NOT RUN, since " + lacks + ". " + line
		}
		lines = append(lines, line)
	}
	if runner.Disabled {
		lines = append(lines, "The setting disableAllHooks keeps all of them from running.")
	}
	feature.Print(c.UI, cmp.Or(strings.Join(lines, "\n"), "There are no hooks."))
	return nil
}
