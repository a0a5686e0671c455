package subagent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

// ToolName is the tool's.
const ToolName = "subagent"

// maxDescription is how much the model is told of each agent, in bytes.
const maxDescription = 400

type task struct {
	Agent string `json:"agent"`
	Task  string `json:"task"`
}

type request struct {
	Tasks      []task `json:"tasks"`
	Chain      bool   `json:"chain"`
	Background bool   `json:"background"`
	Worktree   bool   `json:"worktree"`
}

// Tool returns the tool.
func (t *Team) Tool() tool.Tool {
	var description strings.Builder
	description.WriteString("Hand tasks to agents that start with an empty context, and get their answers. Tell each all that it needs. Several tasks run side by side. The agents:")
	for _, agent := range t.Agents {
		description.WriteString("\n- " + agent.Name + ": " + output.Prefix(agent.Description, maxDescription))
	}
	return tool.Tool{
		Name:             ToolName,
		Aliases:          []string{"Agent", "Task"},
		ParameterAliases: map[string]string{"agent": "subagent_type", "task": "prompt"},
		Batch:            "tasks",
		Description:      description.String(),
		Repair:           repair,
		Run:              t.call,
		Parameters: []byte(`{"type":"object","required":["tasks"],"properties":{"tasks":{"type":"array","minItems":1,"maxItems":8,"items":{"type":"object",` +
			`"required":["agent","task"],"properties":{"agent":{"type":"string"},"task":{"type":"string"}},"additionalProperties":false}},` +
			`"chain":{"type":"boolean","description":"One after the other; {previous} in a task is the answer before"},` +
			`"background":{"type":"boolean","description":"Go on at once, and be told the answers later"},` +
			`"worktree":{"type":"boolean","description":"Each works on a git branch of its own"}}}`),
	}
}

func (t *Team) call(ctx context.Context, call tool.Call) (tool.Result, error) {
	var req request
	_ = jsonio.Unmarshal(call.Arguments, &req) // they have been checked
	var jobs []Job
	var names []string
	for _, task := range req.Tasks {
		agent, err := t.Find(task.Agent)
		if err != nil {
			return tool.Result{}, err
		}
		if strings.TrimSpace(task.Task) == "" {
			return tool.Result{}, errors.New("a task is empty")
		}
		agent.Worktree = agent.Worktree || req.Worktree
		req.Background = req.Background || agent.Background
		jobs = append(jobs, Job{Agent: agent, Task: task.Task})
		names = append(names, agent.Name)
	}
	if !req.Background || t.Tasks == nil {
		return t.RunAll(ctx, jobs, req.Chain, call.Progress), nil
	}
	for i := range jobs {
		jobs[i].background = true
	}
	id, err := t.Tasks.Start(strings.Join(names, ", ")+": "+jobs[0].Task, true, func(ctx context.Context, progress func(string)) string {
		result := t.RunAll(ctx, jobs, req.Chain, func(r tool.Result) { progress(r.Content.Text()) })
		return output.Cap(ctx, call.Sandbox, result.Content.Text(), call.MaxBytes)
	})
	return tool.Text("It runs as task " + id + ". Do not wait for it: you are told when it ends."), err
}

// Find returns the agent of a name.
func (t *Team) Find(name string) (claude.Agent, error) {
	if at := find(t.Agents, name); at >= 0 {
		return t.Agents[at], nil
	}
	names := make([]string, len(t.Agents))
	for i, agent := range t.Agents {
		names[i] = agent.Name
	}
	return claude.Agent{}, fmt.Errorf("there is no agent %q; the agents are %s", name, strings.Join(names, ", "))
}

// board shows a line for each job.
type board struct {
	show  func(tool.Result)
	mu    sync.Mutex
	lines []string
}

func (b *board) reporter(i int, name string) func(string) {
	return func(text string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.lines[i] = name + ": " + text
		if b.show != nil {
			b.show(tool.Text(strings.Join(slices.DeleteFunc(slices.Clone(b.lines), func(line string) bool { return line == "" }), "\n")))
		}
	}
}

// RunAll does jobs side by side, or chained. Progress may be nil.
func (t *Team) RunAll(ctx context.Context, jobs []Job, chained bool, progress func(tool.Result)) tool.Result {
	defer t.standBy()()
	b := &board{show: progress, lines: make([]string, len(jobs))}
	answers := make([]string, len(jobs))
	errs := make([]error, len(jobs))
	var running sync.WaitGroup
	for i, job := range jobs {
		job.Progress = b.reporter(i, job.Agent.Name)
		if !chained {
			running.Go(func() { answers[i], errs[i] = t.run(ctx, job) })
			continue
		}
		if i > 0 && strings.Contains(job.Task, "{previous}") {
			job.Task = strings.ReplaceAll(job.Task, "{previous}", answers[i-1])
		} else if i > 0 {
			job.Task += "\n\nThe agent before you answered:\n" + answers[i-1]
		}
		answers[i], errs[i] = t.run(ctx, job)
		if errs[i] != nil {
			jobs = jobs[:i+1]
			break
		}
	}
	running.Wait()
	var parts []string
	for i, job := range jobs {
		if errs[i] != nil {
			answers[i] = strings.TrimSpace("It failed: " + errs[i].Error() + "\n" + answers[i])
		}
		if len(answers) > 1 {
			answers[i] = fmt.Sprintf("## %d. %s\n%s", i+1, job.Agent.Name, answers[i])
		}
		parts = append(parts, answers[i])
	}
	result := tool.Text(strings.Join(parts, "\n\n"))
	result.IsError = errors.Join(errs...) != nil
	return result
}
