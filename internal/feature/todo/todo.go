// Package todo is the model's list of what is left to do.
package todo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

const (
	toolName = "todo"
	// dataKey is where the history holds the list, for each branch and across compactions.
	dataKey = "pith.todo"
)

// Feature has the tool todo, the command /todos, and a panel with the open list.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "todo",
		Group: feature.GroupWork,
		Tools: []feature.Tool{{Tool: newTool(), Needed: permission.IsListed}},
		Commands: []feature.Command{{
			Name:        "todos",
			Description: "Show the model's list",
			Run:         showList,
			Details:     feature.Details{Yields: true},
		}},
		Setup:   setUp,
		Refresh: showPanel,
	}
}

// list is both the tool's arguments and what the history holds.
type list struct {
	tool.Compact
	Todos []item `json:"todos" jsonschema:"maxItems=50"`
}

type item struct {
	Content string `json:"content"`
	Status  string `json:"status" jsonschema:"enum=pending,in_progress,completed"`
}

func newTool() tool.Tool {
	const description = "Keep a list of the steps of a longer task, which the user sees. Give the whole list each time, with one step in_progress."
	t := tool.Func(toolName, description, write)
	t.Aliases = []string{"TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"}
	t.Harmless = true
	t.ReadOnly = true
	t.Queue = toolName
	t.Subject = func(json.RawMessage) string { return "" } // The panel shows the list.
	return t
}

func write(ctx context.Context, _ tool.Call, todos list) (tool.Result, error) {
	agent := feature.AgentOf(ctx)
	if err := agent.Session.StoreData(dataKey, todos); err != nil {
		return tool.Result{}, err
	}
	showPanel(agent)
	return tool.Text(fmt.Sprintf("%d of %d are done.", todos.done(), len(todos.Todos))), nil
}

func showList(c *feature.Call) error {
	text := strings.Join(stored(c.Session()).lines(), "\n")
	c.UI.Show(cmp.Or(text, "There is no list. The model keeps one if it has the tool: --tools +todo."))
	return nil
}

func showPanel(agent *feature.Agent) {
	panel := feature.Panel{Key: "todo", Place: feature.Above}
	if todos := stored(agent.Session); todos.isOpen() {
		panel.Lines = todos.lines()
	}
	agent.Host.Show(panel)
}

// setUp gives the model its open list again after a compaction, whose summary may have lost it.
func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	if !agent.Offers(toolName) {
		return pith.Hooks{}, nil
	}
	remind := func(e llm.Event) {
		if e.Type != llm.CompactionEnd || e.Compaction == nil {
			return
		}
		if todos := stored(agent.Session); todos.isOpen() {
			agent.Session.Tell(pith.Note{Kind: toolName, Text: "[Your todo list:]\n" + strings.Join(todos.lines(), "\n")})
		}
	}
	return pith.Hooks{OnEvent: remind}, nil
}

// stored returns the list of the active branch, which is empty if the model has written none.
func stored(session *pith.Session) list {
	var todos list
	session.LoadData(dataKey, &todos)
	return todos
}

func (l list) done() int {
	count := 0
	for _, todo := range l.Todos {
		if todo.Status == "completed" {
			count++
		}
	}
	return count
}

func (l list) isOpen() bool { return l.done() < len(l.Todos) }

func (l list) lines() []string {
	marks := map[string]string{"pending": "[ ] ", "in_progress": "[>] ", "completed": "[x] "}
	var lines []string
	for _, todo := range l.Todos {
		lines = append(lines, marks[todo.Status]+strings.Join(strings.Fields(todo.Content), " "))
	}
	return lines
}
