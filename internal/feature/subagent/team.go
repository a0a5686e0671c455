package subagent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// MaxDepth is how deep agents can hand tasks on.
const MaxDepth = 3

// Team runs the subagents of one session, which may itself be one.
type Team struct {
	Agents []claude.Agent
	// Sandbox returns the session's, and Policy is its own.
	Sandbox func() sandbox.Sandbox
	Policy  *permission.Policy
	// Tasks is nil where nothing can run in the background.
	Tasks *tasks.Tasks
	// Line returns the semaphore of the server that an agent would use.
	Line func(context.Context, claude.Agent) *Semaphore
	// Open makes a child's session.
	Open func(context.Context, Child) (session *pith.Session, release func() error, err error)
	// Notify tells the user, who may never see what an agent answers.
	Notify func(string)
	// Seat is the slot of the session, if it is a subagent's.
	Seat *Slot
}

// Job is a task for an agent.
type Job struct {
	Agent claude.Agent
	Task  string
	// Limit is that of the skill whose text the task is, if any.
	Limit access.Limit
	// Progress is told in a few words how far it is.
	Progress   func(string)
	background bool
}

// Child describes a session to be made.
type Child struct {
	Job
	ID string
	// Dir is its working directory, and Worktree the top of that checkout, if it has one of its own.
	Dir, Worktree string
	Seat          *Slot
	// Watcher must be among its extensions.
	Watcher pith.Extension
}

// run does a job, and returns the agent's last words. With an error, those may be of some use still.
func (t *Team) run(ctx context.Context, job Job) (answer string, err error) {
	child := Child{
		Job: job,
		ID:  strings.ToLower(rand.Text()[:8]),
		Seat: &Slot{
			semaphore:  t.Line(ctx, job.Agent),
			background: job.background,
			ctx:        ctx,
		},
	}
	job.Progress("waiting for the server")
	if err := child.Seat.acquire(); err != nil {
		return "", err
	}
	defer child.Seat.release()
	job.Progress("starting")
	if job.Agent.Worktree {
		if t.Policy.Mode() == access.Plan {
			return "", errors.New("no worktree can be made in plan mode")
		}
		tree, err := addCheckout(ctx, t.Sandbox(), child.ID)
		if err != nil {
			return "", err
		}
		defer func() {
			report, whyKept := tree.finish(context.WithoutCancel(ctx), job.Task)
			answer = strings.TrimSpace(answer + "\n\n" + report)
			if whyKept != "" {
				t.Notify(fmt.Sprintf("The worktree %s of the agent %s stays: %s.", tree.Top, job.Agent.Name, whyKept))
			}
		}()
		child.Dir = tree.dir
		child.Worktree = tree.Top
	}
	w := &watcher{Job: job}
	child.Watcher = w.extension()
	session, release, err := t.Open(ctx, child)
	if err != nil {
		return "", err
	}
	answer, err = pith.Wait(session.Turn(ctx, pith.Turn{Prompt: job.Task}))
	if err = errors.Join(err, release()); err == nil && w.cut {
		err = errors.New("its answer was cut off at the output limit")
	}
	w.report(map[bool]string{true: "done", false: "failed"}[err == nil])
	return answer, err
}

// standBy gives up the session's slot while it waits for others, who may need it.
func (t *Team) standBy() (resume func()) {
	if t.Seat == nil {
		return func() {}
	}
	return t.Seat.suspend()
}

// watcher follows a child, and holds it to its number of turns.
type watcher struct {
	Job
	turns, calls, tokens int
	cut                  bool
}

func (w *watcher) extension() pith.Extension {
	return pith.Extension{
		Name: "subagent",
		Setup: func(context.Context, *pith.Session) (pith.Hooks, error) {
			return pith.Hooks{
				OnEvent: w.observe,
				AfterCalls: func(context.Context, []*llm.Message) error {
					w.turns++
					if w.turns == w.Agent.MaxTurns {
						return fmt.Errorf("it has used up its %s", plain.Count(w.turns, "turn"))
					}
					return nil
				},
			}, nil
		},
	}
}

func (w *watcher) observe(e llm.Event) {
	switch {
	case e.Type == llm.ToolStart:
		var args struct {
			Command string `json:"command"`
			Pattern string `json:"pattern"`
			Path    string `json:"path"`
		}
		_ = jsonio.Unmarshal(e.Call.Arguments, &args) // without them, the name is shown alone
		w.calls++
		w.report(fmt.Sprintf("%s %.80s", e.Call.Name, strings.Join(strings.Fields(cmp.Or(args.Command, args.Pattern, args.Path)), " ")))
	case e.Type == llm.RetryStart:
		w.report(plain.Retry(e.Err, e.Attempt, e.MaxAttempts, e.Delay))
	case e.Type == llm.MessageEnd && e.Message.Role == llm.RoleAssistant:
		w.tokens = e.Message.Usage.Prompt() + e.Message.Usage.Output
		w.cut = e.Message.StopReason == llm.StopLength
	}
}

func (w *watcher) report(doing string) {
	w.Progress(fmt.Sprintf("%s, %s tokens · %s", plain.Count(w.calls, "call"), plain.Tokens(w.tokens, 1000), doing))
}
