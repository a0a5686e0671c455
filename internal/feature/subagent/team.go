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

	runs *runs
	// interactive says that a user at the terminal sees the progress.
	interactive bool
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
	run     *run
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

// RunAll does jobs side by side. Whenever one has moved on, progress is told how far each is, in the order of the jobs.
func (t *Team) RunAll(ctx context.Context, jobs []Job, progress func([]engine.Progress)) tool.Result {
	runs := t.runs.add(jobs)
	return t.runAll(ctx, jobs, runs, false, func(tool.Result) {
		all := make([]engine.Progress, len(runs))
		for i, r := range runs {
			all[i], _ = r.state()
		}
		progress(all)
	})
}

// RunInCall does a tool's jobs side by side, or chained. Progress, which may be nil, gets their rows and the way to the transcripts.
func (t *Team) RunInCall(ctx context.Context, jobs []Job, chained bool, progress func(tool.Result)) tool.Result {
	runs := t.runs.add(jobs)
	if progress == nil {
		return t.runAll(ctx, jobs, runs, chained, nil)
	}
	return t.runAll(ctx, jobs, runs, chained, func(tool.Result) {
		text := rows(runs)
		if t.interactive {
			text += "\n" + howToOpen(runs)
		}
		progress(tool.Text(text))
	})
}

// runAll takes a run for each job.
func (t *Team) runAll(ctx context.Context, jobs []Job, runs []*run, chained bool, progress func(tool.Result)) tool.Result {
	if t.Slot != nil {
		resume := t.Slot.Suspend() // The agents that the session waits for may need its slot.
		defer resume()
	}
	defer endAll(runs)
	var runnable []engine.Job
	for i, job := range jobs {
		work := func(ctx context.Context, task string, progress func(engine.Progress)) (string, error) {
			job.Task = task
			return t.runInView(ctx, Child{Job: job, run: runs[i]}, progress)
		}
		runnable = append(runnable, engine.Job{Agent: job.Agent.Name, Task: job.Task, Run: work})
	}
	return engine.RunAll(ctx, runnable, chained, progress)
}

func endAll(runs []*run) {
	for _, r := range runs {
		r.end()
	}
}

// runInView does one job, as [engine.Job.Run] describes, where the user can watch and stop it.
func (t *Team) runInView(ctx context.Context, child Child, progress func(engine.Progress)) (string, error) {
	r := child.run
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.begin(stop)
	answer, err := t.runInSlot(ctx, child, func(doing engine.Progress) {
		r.setDoing(doing)
		progress(doing)
	})
	doing, _ := r.state()
	switch {
	case err != nil && ctx.Err() != nil:
		doing = engine.Progress{Step: "stopped"}
	case err != nil && doing.Step != engine.Failed:
		doing = engine.Progress{Step: engine.Failed}
	}
	r.setDoing(doing)
	r.end()
	progress(doing)
	if err != nil && errors.Is(context.Cause(ctx), errStopped) {
		return answer, errStopped
	}
	return answer, err
}

func (t *Team) runInSlot(ctx context.Context, child Child, progress func(engine.Progress)) (string, error) {
	semaphore := t.Semaphore(ctx, child.Agent)
	progress(engine.Progress{Step: engine.WaitingForSlot})
	slot, err := semaphore.Acquire(ctx, child.background)
	if err != nil {
		return "", err
	}
	defer slot.Release()
	progress(engine.Progress{Step: engine.SettingUp})
	child.ID = strings.ToLower(rand.Text()[:8])
	child.Slot = slot
	if child.Agent.Worktree {
		return t.runInWorktree(ctx, child, progress)
	}
	return t.runSession(ctx, child, progress)
}

// runInWorktree adds to the agent's answer what has become of its work.
func (t *Team) runInWorktree(ctx context.Context, child Child, progress func(engine.Progress)) (string, error) {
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

func (t *Team) runSession(ctx context.Context, child Child, progress func(engine.Progress)) (string, error) {
	watcher := &engine.Watcher{MaxTurns: child.Agent.MaxTurns, Progress: progress}
	child.Watcher = watcher.Extension()
	session, release, err := t.Open(ctx, child)
	if err != nil {
		return "", err
	}
	return watcher.Run(ctx, session, child.Task, release)
}
