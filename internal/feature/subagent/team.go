package subagent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	engine "github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// MaxDepth is how deep agents can hand tasks on.
const MaxDepth = 3

// Team runs the subagents of one session, which may itself be a subagent's.
type Team struct {
	Agents []claude.Agent
	// Sandbox and Policy are those of the session.
	Sandbox func() sandbox.Sandbox
	Policy  *permission.Policy
	// Tasks is nil where nothing can run in the background.
	Tasks *tasks.Tasks
	// Semaphore returns the queue for the server that an agent would use.
	Semaphore func(context.Context, claude.Agent) *engine.Semaphore
	// Open makes a child's session.
	Open func(context.Context, Child) (session *pith.Session, release func() error, err error)
	// Notify tells the user, who may never see what an agent answers.
	Notify func(string)
	// Slot is that of the session, if the session is a subagent's.
	Slot *engine.Slot
}

// Job is a task for an agent.
type Job struct {
	Agent claude.Agent
	Task  string
	// Limit is that of the skill whose text the task is, if any.
	Limit      access.Limit
	background bool
}

// Child describes a session to be made.
type Child struct {
	Job
	ID string
	// Dir is its working directory, and Worktree the top of that checkout, if it has one of its own.
	Dir, Worktree string
	Slot          *engine.Slot
	// Watcher must be among its extensions.
	Watcher pith.Extension
}

func (t *Team) roster() engine.Roster {
	var roster engine.Roster
	for _, agent := range t.Agents {
		roster = append(roster, engine.Summary{Name: agent.Name, Description: agent.Description})
	}
	return roster
}

// Find returns the agent of a name.
func (t *Team) Find(name string) (claude.Agent, error) {
	index, err := t.roster().Find(name)
	if err != nil {
		return claude.Agent{}, err
	}
	return t.Agents[index], nil
}

// RunAll does jobs side by side, or chained. Progress may be nil.
func (t *Team) RunAll(ctx context.Context, jobs []Job, chained bool, progress func(tool.Result)) tool.Result {
	if t.Slot != nil {
		resume := t.Slot.Suspend() // The agents that the session waits for may need its slot.
		defer resume()
	}
	var runnable []engine.Job
	for _, job := range jobs {
		run := func(ctx context.Context, task string, progress func(string)) (string, error) {
			job.Task = task
			return t.run(ctx, job, progress)
		}
		runnable = append(runnable, engine.Job{Agent: job.Agent.Name, Task: job.Task, Run: run})
	}
	return engine.RunAll(ctx, runnable, chained, progress)
}

// run does one job, as [engine.Job.Run] describes.
func (t *Team) run(ctx context.Context, job Job, progress func(string)) (string, error) {
	semaphore := t.Semaphore(ctx, job.Agent)
	progress("waiting for the server")
	slot, err := semaphore.Acquire(ctx, job.background)
	if err != nil {
		return "", err
	}
	defer slot.Release()
	progress("starting")
	child := Child{Job: job, ID: strings.ToLower(rand.Text()[:8]), Slot: slot}
	if job.Agent.Worktree {
		return t.runInWorktree(ctx, child, progress)
	}
	return t.runSession(ctx, child, progress)
}

// runInWorktree adds to the agent's answer what has become of its work.
func (t *Team) runInWorktree(ctx context.Context, child Child, progress func(string)) (string, error) {
	if t.Policy.Mode() == access.Plan {
		return "", errors.New("no worktree can be made in plan mode")
	}
	tree, err := addCheckout(ctx, t.Sandbox(), child.ID)
	if err != nil {
		return "", err
	}
	child.Dir = tree.dir
	child.Worktree = tree.Top
	answer, err := t.runSession(ctx, child, progress)

	report, whyKept := tree.finish(context.WithoutCancel(ctx), child.Task)
	if whyKept != "" {
		t.Notify(fmt.Sprintf("The worktree %s of the agent %s stays: %s.", tree.Top, child.Agent.Name, whyKept))
	}
	return strings.TrimSpace(answer + "\n\n" + report), err
}

func (t *Team) runSession(ctx context.Context, child Child, progress func(string)) (string, error) {
	watcher := &engine.Watcher{MaxTurns: child.Agent.MaxTurns, Progress: progress}
	child.Watcher = watcher.Extension()
	session, release, err := t.Open(ctx, child)
	if err != nil {
		return "", err
	}
	return watcher.Run(ctx, session, child.Task, release)
}
