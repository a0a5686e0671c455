// Package briefing tells the model how the project's tests are run, and of the sandbox that it works in.
package briefing

import (
	"context"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/testcommand"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/sandboxing"
)

// dataKey is where the history holds the [facts], unless there are none.
const dataKey = "pith.briefing"

// patience bounds the wait for a slow sandbox. The session then starts without what was not found.
const patience = 3 * time.Second

var testCommandSetting = config.Setting[bool]{Key: "testCommand.enabled", Default: true}

// Feature puts up to two lines into the system prompt, and tells the model when the sandbox has changed.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "briefing",
		Settings:  []config.Descriptor{testCommandSetting},
		Subagents: true,
		Setup:     setUp,
		Lifecycle: feature.Lifecycle{Configure: configure},
	}
}

// facts are those that held at a session's first request. Its system prompt keeps them, whatever changes later.
type facts struct {
	TestCommand string `json:"testCommand,omitzero"`
	Sandbox     string `json:"sandbox,omitzero"`
}

// briefing is what the feature keeps for an agent.
type briefing struct {
	facts
	// stored are the facts that the history had when the agent was built.
	stored facts
	// currentSandbox is the line for the sandbox in force.
	currentSandbox string
}

func briefingOf(agent *feature.Agent) *briefing {
	return feature.Value(&agent.Values, func() *briefing { return new(briefing) })
}

func configure(agent *feature.Agent) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	b := briefingOf(agent)
	b.currentSandbox = sandboxing.Describe(ctx, agent)
	agent.Log.LoadData(dataKey, &b.stored)
	wantsCommand := testCommandSetting.In(agent.Project.Settings) && !agent.Host.Load.NoContextFiles

	hasBegun := agent.Log.System().Text(nil) != ""
	switch {
	case hasBegun:
		b.facts = b.stored
	case agent.Parent != nil:
		b.facts = facts{TestCommand: briefingOf(agent.Root()).TestCommand, Sandbox: b.currentSandbox}
	case wantsCommand:
		b.facts = facts{TestCommand: testcommand.Find(sandboxFS{ctx, agent.Options.Sandbox}), Sandbox: b.currentSandbox}
	default:
		b.facts = facts{Sandbox: b.currentSandbox}
	}

	var lines []string
	// Whoever replaces the system prompt wants none of pith's advice in it.
	hasOwnPrompt := agent.Parent == nil && agent.Options.SystemPrompt != ""
	if b.TestCommand != "" && wantsCommand && !hasOwnPrompt && agent.Offers("bash") {
		lines = append(lines, "Test command: "+b.TestCommand)
	}
	if b.Sandbox != "" {
		lines = append(lines, b.Sandbox)
	}
	agent.Options.Environment = strings.Join(lines, "\n")
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	b := briefingOf(agent)
	if b.facts != b.stored {
		if err := agent.Session.StoreData(dataKey, b.facts); err != nil {
			return pith.Hooks{}, err
		}
	}
	return newsHooks(agent, b), nil
}
