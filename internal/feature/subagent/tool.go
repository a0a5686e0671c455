package subagent

import (
	"context"
	"strings"

	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/tasks"
	engine "github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

// request holds the arguments of a call.
type request struct {
	engine.Request
	Background bool `json:"background,omitzero" jsonschema:"Go on at once, and be told the answers later"`
	Worktree   bool `json:"worktree,omitzero" jsonschema:"Each works on a git branch of its own"`
}

// Tool returns the tool through which the model gives the team its tasks.
func (t *Team) Tool() tool.Tool { return engine.NewTool(t.roster(), claude.GeneralAgent, t.call) }

func (t *Team) call(ctx context.Context, call tool.Call, req request) (tool.Result, error) {
	var jobs []Job
	background := req.Background
	for _, task := range req.Tasks {
		index, err := t.roster().Assign(task)
		if err != nil {
			return tool.Result{}, err
		}
		agent := t.Agents[index]
		agent.Worktree = agent.Worktree || req.Worktree
		background = background || agent.Background
		jobs = append(jobs, Job{Agent: agent, Task: task.Text})
	}
	if background && t.Tasks != nil {
		return t.startInBackground(call, jobs, req.Chain)
	}
	return t.RunInCall(ctx, jobs, req.Chain, call.Progress), nil
}

func (t *Team) startInBackground(call tool.Call, jobs []Job, chained bool) (tool.Result, error) {
	var names []string
	for i := range jobs {
		jobs[i].background = true
		names = append(names, jobs[i].Agent.Name)
	}
	title := strings.Join(names, ", ") + ": " + jobs[0].Task
	runs := t.runs.add(jobs)
	work := func(ctx context.Context, progress func(string)) string {
		result := t.runAll(ctx, jobs, runs, chained, func(tool.Result) { progress(rows(runs)) })
		return output.Cap(ctx, call.Sandbox, result.Content.Text(), call.MaxBytes)
	}
	show := func(c *feature.Call, id string) error { return showTask(c, id, runs) }
	id, err := t.Tasks.Start(tasks.Work{Title: title, Run: work, Show: show})
	if err != nil {
		endAll(runs)
		return tool.Result{}, err
	}
	if t.interactive {
		t.Notify("Working in the background: " + howToOpen(runs) + ".")
	}
	return tool.Text("It runs as task " + id + ". Do not wait for it: you are told when it ends."), nil
}
