// Package todo is the model's list of what is left to do.
package todo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Name is the tool's.
const Name = "todo"

// note is the custom entry that holds the list, for each branch and across compactions.
const note = "pith.todo"

type item struct {
	Content string `json:"content"`
	Status  string `json:"status"`
}

type list struct {
	Todos []item `json:"todos"`
}

func (l list) lines() (lines []string) {
	for _, todo := range l.Todos {
		mark := map[string]string{"pending": "[ ] ", "in_progress": "[>] ", "completed": "[x] "}[todo.Status]
		lines = append(lines, mark+strings.Join(strings.Fields(todo.Content), " "))
	}
	return lines
}

func (l list) open() bool {
	return slices.ContainsFunc(l.Todos, func(todo item) bool { return todo.Status != "completed" })
}

func stored(log *history.Log) (l list) {
	log.Note(note, &l)
	return l
}

// Lines returns the list of the log's active branch; with onlyOpen, only while something is left to do.
func Lines(log *history.Log, onlyOpen bool) []string {
	if l := stored(log); l.open() || !onlyOpen {
		return l.lines()
	}
	return nil
}

// Extension brings the tool. Changed is called after each change of the list.
func Extension(log *history.Log, changed func()) pith.Extension {
	return pith.Extension{
		Name: Name,
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			write := tool.Tool{
				Name:        Name,
				Aliases:     []string{"TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"},
				Harmless:    true,
				ReadOnly:    true,
				Queue:       Name,
				Description: "Keep a list of the steps of a longer task, which the user sees. Give the whole list each time, with one step in_progress.",
				Parameters: []byte(`{"type":"object","required":["todos"],"properties":{"todos":{"type":"array","maxItems":50,"items":{"type":"object",` +
					`"required":["content","status"],"properties":{"content":{"type":"string"},"status":{"type":"string","enum":["pending","in_progress","completed"]}}}}}}`),
				Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
					var l list
					_ = jsonio.Unmarshal(call.Arguments, &l) // they have been checked
					if err := log.AddNote(note, l); err != nil {
						return tool.Result{}, err
					}
					changed()
					done := len(slices.DeleteFunc(slices.Clone(l.Todos), func(todo item) bool { return todo.Status != "completed" }))
					return tool.Text(fmt.Sprintf("%d of %d are done.", done, len(l.Todos))), nil
				},
			}
			return pith.Hooks{
				Tools: []tool.Tool{write},
				OnEvent: func(e llm.Event) {
					if e.Type != llm.CompactionEnd || e.Compaction == nil {
						return
					}
					if lines := Lines(log, true); lines != nil {
						s.Tell(pith.Note{Kind: Name, Text: "[Your todo list:]\n" + strings.Join(lines, "\n")})
					}
				},
			}, nil
		},
	}
}
