// Package subagent lets the model hand tasks to agents with a context of their own.
// They are sessions in this process, on their parent's sandbox and rules.
package subagent

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/llm"
)

// General is the agent for a task that names none.
const General = "general-purpose"

// Agent is a kind of subagent.
type Agent struct {
	// Name and Description are one line each. Source is its file, or "" if it is built in.
	Name, Description, Source string
	// Prompt is its whole system prompt.
	Prompt   string
	Limit    permission.Limit
	Model    string
	Effort   llm.ThinkingLevel
	Mode     permission.Mode
	MaxTurns int
	Hooks    []hooks.Hook
	// Background and Worktree hold for all its tasks.
	Background, Worktree bool
}

// Title names the agent and where it is from, for a question to the user.
func (a Agent) Title() string {
	if a.Source == "" {
		return "the agent " + a.Name
	}
	return "the agent " + a.Name + " (" + strings.Join(strings.Fields(a.Source), " ") + ")"
}

const closing = " Nobody can answer questions. Only your last message is passed on, so put all that matters into it, with exact paths."

// WithBuiltIn adds pith's own agents, unless a file has taken their names.
func WithBuiltIn(agents []Agent) []Agent {
	for _, own := range []Agent{
		{
			Name:        General,
			Description: "Any task of several steps",
			Prompt:      "You are a coding agent, given one task by another agent." + closing,
		},
		{
			Name:        "Explore",
			Description: "Finds things out in the code, and changes nothing",
			Mode:        permission.Plan,
			Prompt:      "You search a project to answer one question for another agent. You cannot change anything." + closing,
		},
		{
			Name:        "Plan",
			Description: "Works out how to make a change, and changes nothing",
			Mode:        permission.Plan,
			Prompt:      "You study a project and plan one change for another agent: the steps, the files and the risks. You cannot change anything." + closing,
		},
	} {
		if find(agents, own.Name) < 0 {
			agents = append(slices.Clip(agents), own)
		}
	}
	return agents
}

func find(agents []Agent, name string) int {
	return slices.IndexFunc(agents, func(a Agent) bool { return strings.EqualFold(a.Name, name) })
}
