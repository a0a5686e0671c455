package claude

import (
	"strings"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
)

// GeneralAgent is the agent for a task that names none.
const GeneralAgent = "general-purpose"

// Agent is a kind of subagent.
type Agent struct {
	// Name and Description are one line each. Source is its file, or "" if it is built in.
	Name, Description, Source string
	// Prompt is its whole system prompt.
	Prompt   string
	Limit    access.Limit
	Model    string
	Effort   llm.ThinkingLevel
	Mode     access.Mode
	MaxTurns int
	Hooks    []Hook
	// Background and Worktree apply to every task that the agent is given.
	Background, Worktree bool
}

// Title names the agent and where it is from, for a question to the user.
func (a Agent) Title() string {
	if a.Source == "" {
		return "the agent " + a.Name
	}
	return "the agent " + a.Name + " (" + strings.Join(strings.Fields(a.Source), " ") + ")"
}
