// Package subagent lets a session's model hand tasks to agents that the program defines.
//
// Each task runs in a session of its own from [pith.Session.NewChild]. It starts with an empty
// context, and only its last message reaches the parent. It can do no more than the parent: it
// has the same sandbox, paths, secrets, approvals and permission rules.
package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	engine "github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Agent is a kind of subagent. It needs a Name and a Description.
type Agent struct {
	// Name is what the model calls the agent, in any case of letters.
	Name string
	// Description tells the model what the agent is for. The first 400 bytes are sent.
	Description string
	// Prompt is the agent's system prompt. The default is its Description.
	Prompt string
	// Tools are all that the agent is offered. The parent need not have them. Each needs a Run.
	Tools []tool.Tool

	// Model, Provider and Thinking default to those in force in the parent. A Provider needs a Model.
	Model    llm.Model
	Provider llm.Provider
	Thinking llm.ThinkingLevel
	// MaxTurns is the number of replies with tool calls after which the task fails. Zero means no limit.
	MaxTurns int
}

// Options describe the subagents of a session.
type Options struct {
	// Agents are listed to the model in this order. The first gets a task that names no agent.
	Agents []Agent
	// Parallel is how many agents of one session may work at once, while the others wait.
	// Zero means one, which suits a local server that has a single cache.
	Parallel int
}

// Extension adds the tool "subagent". One call gives up to eight tasks, which run side by side or as
// a chain in which each gets the answer before. A task that fails is reported to the model, and does not
// end the parent's run. Agents cannot hand tasks on. Permission rules call the tool Agent, as in Agent(reviewer).
//
// [pith.New] fails if there is no agent, or if one is invalid.
func Extension(opts Options) pith.Extension {
	agents := slices.Clone(opts.Agents)
	return pith.Extension{
		Name: "subagent",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			roster, err := rosterOf(agents)
			if err != nil {
				return pith.Hooks{}, err
			}
			t := &team{parent: s, agents: agents, roster: roster, semaphore: engine.NewSemaphore(opts.Parallel)}
			return pith.Hooks{Tools: []tool.Tool{engine.NewTool(roster, agents[0].Name, t.call)}}, nil
		},
	}
}

// rosterOf checks the agents, and returns what the model is told of them.
func rosterOf(agents []Agent) (engine.Roster, error) {
	if len(agents) == 0 {
		return nil, errors.New("Options.Agents is empty")
	}
	var roster engine.Roster
	for _, agent := range agents {
		if err := agent.check(); err != nil {
			return nil, fmt.Errorf("agent %q: %w", agent.Name, err)
		}
		if _, err := roster.Find(agent.Name); err == nil {
			return nil, fmt.Errorf("two agents are named %q", agent.Name)
		}
		roster = append(roster, engine.Summary{Name: agent.Name, Description: agent.Description})
	}
	return roster, nil
}

func (a Agent) check() error {
	isSubagentTool := func(t tool.Tool) bool { return t.Name == engine.ToolName }
	lacksRun := func(t tool.Tool) bool { return t.Run == nil }
	switch {
	case strings.TrimSpace(a.Name) == "" || strings.TrimSpace(a.Description) == "":
		return errors.New("it needs a Name and a Description")
	case a.Provider != nil && a.Model.ID == "":
		return errors.New("it has a Provider, and so needs a Model")
	case a.MaxTurns < 0:
		return errors.New("its MaxTurns is negative")
	case slices.ContainsFunc(a.Tools, isSubagentTool):
		return fmt.Errorf("it cannot have the tool %s, since agents cannot hand tasks on", engine.ToolName)
	case slices.ContainsFunc(a.Tools, lacksRun):
		return errors.New("each of its tools needs a Run, since nobody can answer an agent that has paused")
	}
	return nil
}

// team runs the subagents of one session.
type team struct {
	parent    *pith.Session
	agents    []Agent
	roster    engine.Roster
	semaphore *engine.Semaphore
}

func (t *team) call(ctx context.Context, call tool.Call, req engine.Request) (tool.Result, error) {
	var jobs []engine.Job
	for _, task := range req.Tasks {
		index, err := t.roster.Assign(task)
		if err != nil {
			return tool.Result{}, err
		}
		agent := t.agents[index]
		run := func(ctx context.Context, task string, progress func(engine.Progress)) (string, error) {
			return t.run(ctx, agent, task, progress)
		}
		jobs = append(jobs, engine.Job{Agent: agent.Name, Task: task.Text, Run: run})
	}
	return engine.RunAll(ctx, jobs, req.Chain, call.Progress), nil
}

// run does one task, as [engine.Job.Run] describes.
func (t *team) run(ctx context.Context, agent Agent, task string, progress func(engine.Progress)) (string, error) {
	progress(engine.Progress{Step: engine.WaitingForSlot})
	slot, err := t.semaphore.Acquire(ctx, false)
	if err != nil {
		return "", err
	}
	defer slot.Release()
	progress(engine.Progress{Step: engine.SettingUp})

	watcher := &engine.Watcher{MaxTurns: agent.MaxTurns, Progress: progress}
	child, err := t.parent.NewChild(ctx, pith.ChildOptions{
		Model:        agent.Model,
		Provider:     agent.Provider,
		Thinking:     agent.Thinking,
		SystemPrompt: cmp.Or(agent.Prompt, agent.Description),
		Tools:        agent.Tools,
		Extensions:   []pith.Extension{watcher.Extension()},
		OnEvent: func(e llm.Event) {
			if e.Type == llm.Notice {
				t.parent.Notify(agent.Name + ": " + e.Text)
			}
		},
	})
	if err != nil {
		return "", err
	}
	return watcher.Run(ctx, child, task, child.Close)
}
