package tasks

import (
	"context"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/tool"
)

// moveAfterSeconds is how long a command runs before it moves to the background.
var moveAfterSeconds = config.Setting[int]{Key: "backgroundAfterSeconds", Default: 120, Min: 1, Max: 1 << 20}

// Feature has background commands, task_stop and /tasks.
func Feature() feature.Feature {
	return feature.Feature{
		Name:     "tasks",
		Group:    feature.GroupWork,
		Settings: []config.Descriptor{moveAfterSeconds},
		Commands: []feature.Command{
			{
				Name:        "tasks",
				Usage:       usage,
				Description: "Show or stop what runs in the background",
				Run:         manageTasks,
				Details:     feature.Details{Yields: true, Aliases: []string{"bashes", "ps", "shells"}},
			},
		},
		Subagents: true,
		Tools: []feature.Tool{
			{Tool: tool.Tool{Name: background}},
			{Tool: new(Tasks).StopTool(), For: stopToolFor, Needed: mayStartTasks, Withheld: feature.FromSubagents, Implied: true, Leading: true},
		},
		Setup: setUp,
		Input: feature.Input{Pending: pending, Finish: remindOfCommands},
	}
}

// background is no tool, but the name of bash's background commands. They are on unless it is excluded, and naming it brings task_stop.
const background = "background"

// Of returns the tasks of the running pith. Some of them outlast a session.
func Of(host *feature.Host) *Tasks {
	return feature.Value(&host.Values, func() *Tasks {
		return &Tasks{Changed: func(running int) { showCount(host, running) }}
	})
}

// HasBackground reports whether an agent's bash has background commands. A list of tools need not name them.
func HasBackground(agent *feature.Agent) bool {
	if agent.Choice.Names(background) {
		return true
	}
	return !agent.Choice.Excludes(background) && !agent.Project.Settings.RemovesTool(background)
}

func stopToolFor(agent *feature.Agent) tool.Tool { return Of(agent.Host).StopTool() }

// mayStartTasks reports whether the user has named background commands, or the model can start subagents.
func mayStartTasks(agent *feature.Agent, _ string) bool {
	return agent.Wants(background) || agent.Wants(subagent.ToolName)
}

func setUp(ctx context.Context, agent *feature.Agent) (pith.Hooks, error) {
	return Of(agent.Host).Extension(Options{
		MoveAfter: time.Duration(moveAfterSeconds.In(agent.Project.Settings)) * time.Second,
		Subagent:  agent.Parent != nil,
		OneShot:   agent.Host.OneShot,
	}).Setup(ctx, agent.Session)
}

func showCount(host *feature.Host, running int) {
	panel := feature.Panel{Key: "tasks", Place: feature.Status}
	if running > 0 {
		panel.Lines = []string{plain.Count(running, "task")}
	}
	host.Show(panel)
}

func pending(agent *feature.Agent) (<-chan struct{}, bool) {
	ended := Of(agent.Host).Awaited()
	return ended, ended != nil
}

// remindOfCommands asks the model about the commands that would end with pith.
func remindOfCommands(ctx context.Context, agent *feature.Agent) bool {
	tasks := Of(agent.Host)
	return len(tasks.List()) > 0 && tasks.Remind(ctx)
}
