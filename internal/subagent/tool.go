// Package subagent has what the subagents of the command and of the library share: the tool,
// the queue for a server's slots, and the report. Each of the two starts its own sessions.
package subagent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

// ToolName is the name of the tool.
const ToolName = "subagent"

const introduction = "Hand tasks to agents that start with an empty context, and get their answers. " +
	"Tell each all that it needs. Several tasks run side by side. The agents:"

// maxDescription is how much the model is told of each agent, in bytes.
const maxDescription = 400

// Request holds the arguments of a call. A struct that embeds it can add more.
type Request struct {
	tool.Compact
	Tasks []Task `json:"tasks" jsonschema:"minItems=1 maxItems=8"`
	Chain bool   `json:"chain,omitzero" jsonschema:"One after the other; {previous} in a task is the answer before"`
}

// Task is what the model wants of one agent.
type Task struct {
	tool.Compact `jsonschema:"keywords=required,properties,additionalProperties"`
	Agent        string `json:"agent"`
	Text         string `json:"task"`
}

// Summary is what the model is told of an agent.
type Summary struct{ Name, Description string }

// Roster lists the agents that the model can choose from.
type Roster []Summary

// Find returns the index of the agent that has a name, in any case of letters.
func (r Roster) Find(name string) (int, error) {
	index := slices.IndexFunc(r, func(agent Summary) bool { return strings.EqualFold(agent.Name, name) })
	if index >= 0 {
		return index, nil
	}
	var names []string
	for _, agent := range r {
		names = append(names, agent.Name)
	}
	return 0, fmt.Errorf("there is no agent %q; the agents are %s", name, strings.Join(names, ", "))
}

// Assign returns the index of the agent that is to do a task, or an error for the model.
func (r Roster) Assign(task Task) (int, error) {
	index, err := r.Find(task.Agent)
	if err != nil {
		return 0, err
	}
	if strings.TrimSpace(task.Text) == "" {
		return 0, errors.New("a task is empty")
	}
	return index, nil
}

// NewTool returns the tool. In is [Request], or embeds it. A call with a single task that names no agent goes to defaultAgent.
func NewTool[In any](agents Roster, defaultAgent string, run func(context.Context, tool.Call, In) (tool.Result, error)) tool.Tool {
	var description strings.Builder
	description.WriteString(introduction)
	for _, agent := range agents {
		description.WriteString("\n- " + agent.Name + ": " + output.Prefix(agent.Description, maxDescription))
	}
	t := tool.Func(ToolName, description.String(), run)
	t.Aliases = []string{"Agent", "Task"}
	t.ParameterAliases = map[string]string{"agent": "subagent_type", "task": "prompt"}
	t.Batch = "tasks"
	t.Subject = subject
	t.Repair = func(arguments json.RawMessage) json.RawMessage { return repair(arguments, defaultAgent) }
	return t
}

// subject names the agents and their tasks, which share the room of about two lines.
func subject(arguments json.RawMessage) string {
	const room = 160
	var request Request
	if jsonio.Unmarshal(arguments, &request) != nil || len(request.Tasks) == 0 {
		return shorten(string(arguments), room)
	}
	var parts []string
	for _, task := range request.Tasks {
		parts = append(parts, task.Agent+": "+shorten(task.Text, room/len(request.Tasks)))
	}
	return strings.Join(parts, " · ")
}

// shorten returns a text on one line, and cuts it after so many characters.
func shorten(text string, most int) string {
	line := strings.Join(strings.Fields(text), " ")
	if start := fmt.Sprintf("%.*s", most, line); start != line {
		return start + "…"
	}
	return line
}
