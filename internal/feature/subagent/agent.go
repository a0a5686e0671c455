// Package subagent lets the model hand tasks to agents with a context of their own.
// They are sessions in this process, on their parent's sandbox and rules.
package subagent

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/permission/access"
)

// closing ends the prompt of each built-in agent.
const closing = " Nobody can answer questions. Only your last message is passed on, so put all that matters into it, with exact paths."

// WithBuiltIn adds pith's own agents, unless a file has taken their names.
func WithBuiltIn(agents []claude.Agent) []claude.Agent {
	for _, own := range builtInAgents() {
		if indexOf(agents, own.Name) < 0 {
			agents = append(slices.Clip(agents), own)
		}
	}
	return agents
}

func builtInAgents() []claude.Agent {
	return []claude.Agent{
		{
			Name:        claude.GeneralAgent,
			Description: "Any task of several steps",
			Prompt:      "You are a coding agent, given one task by another agent." + closing,
		},
		{
			Name:        "Explore",
			Description: "Finds things out in the code, and changes nothing",
			Mode:        access.Plan,
			Prompt:      "You search a project to answer one question for another agent. You cannot change anything." + closing,
		},
		{
			Name:        "Plan",
			Description: "Works out how to make a change, and changes nothing",
			Mode:        access.Plan,
			Prompt:      "You study a project and plan one change for another agent: the steps, the files and the risks. You cannot change anything." + closing,
		},
	}
}

func indexOf(agents []claude.Agent, name string) int {
	return slices.IndexFunc(agents, func(a claude.Agent) bool { return strings.EqualFold(a.Name, name) })
}
