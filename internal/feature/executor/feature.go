package executor

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/feature"
)

// acceptUnattended lets the model accept a paused execution when nobody can be asked.
var acceptUnattended = config.Setting[bool]{Key: "executor.acceptUnattended", UserOnly: true}

// Feature has Executor's tools and /executor, if a variable gives its address.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "executor",
		Settings:  []config.Descriptor{acceptUnattended},
		Subagents: true,
		Tools:     declared(),
		Setup:     setUp,
		Guard:     feature.Guard{Secrets: secrets},
	}
}

// declared makes the tools known. [newHooks] brings them.
func declared() []feature.Tool {
	var tools []feature.Tool
	for _, t := range new(gateway).tools() {
		t.Run = nil
		tools = append(tools, feature.Tool{Tool: t, Needed: feature.Always, Withheld: isOff, Implied: true})
	}
	return tools
}

func isOff(agent *feature.Agent) bool {
	return agent.Host.Env(URLVariable) == "" || agent.Host.NoExtensions
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	if isOff(agent) {
		return pith.Hooks{}, nil
	}
	return newHooks(Options{
		Env:              agent.Host.Env,
		HTTP:             agent.HTTP,
		Offers:           agent.Offers,
		AcceptUnattended: acceptUnattended.In(agent.Project.Settings),
	}, agent.Session), nil
}

func secrets(agent *feature.Agent) []string {
	return secret.AmongKeys([]string{agent.Host.Env(KeyVariable), agent.Host.Env(TokenVariable)})
}
