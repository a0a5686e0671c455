package goal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/feature/turnlimit"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// attempts follows the runs of one task, which is all that the user has sent from the prompt that started a run.
type attempts struct {
	mu sync.Mutex
	// run is the latest run, and hasPrompt says that it has had a message of the user's.
	run       *pith.Run
	hasPrompt bool
	// since is the timestamp of the attempt's first prompt. It is zero if this pith has seen none.
	since int64
	// earlier counts the task's attempts before this one. Restarting is set until a new attempt has its prompt.
	earlier    int
	restarting bool
	// due is the next attempt, from the end of a stuck run until the next run.
	due *restart
	// redone has the runs that have had a next attempt.
	redone []*pith.Run
}

// restart is an attempt that is yet to begin.
type restart struct {
	number int
	since  int64
	// cause has ended the attempt before, and failure is what its last check has printed.
	cause   error
	failure string
	// prompt and note are set once that attempt has been taken back.
	prompt llm.Content
	note   pith.Note
}

func (a *attempts) started(run *pith.Run) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if run != a.run {
		a.run = run
		a.hasPrompt = false
		a.due = nil
	}
}

func (a *attempts) prompted(prompt *llm.Message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.hasPrompt {
		return
	}
	a.hasPrompt = true
	a.since = prompt.Timestamp
	if !a.restarting {
		a.earlier = 0
	}
	a.restarting = false
}

func (a *attempts) isRestarting() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.restarting
}

// ended takes the outcome of a run, and reports whether another attempt is due.
func (a *attempts) ended(err error, failure string, limit int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.restarting = false
	if whyStuck(err) == "" || a.earlier+1 >= limit {
		return false
	}
	a.due = &restart{number: a.earlier + 2, since: a.since, cause: err, failure: failure}
	a.redone = append(a.redone, a.run)
	return true
}

// take returns the attempt that is due, or nil.
func (a *attempts) take() *restart {
	a.mu.Lock()
	defer a.mu.Unlock()
	due := a.due
	a.due = nil
	return due
}

// whyStuck tells the model how an attempt has ended. It returns "" for an end that another attempt would not mend.
func whyStuck(err error) string {
	switch {
	case errors.Is(err, errUnmet):
		return "it did not get the check to pass"
	case errors.Is(err, pith.ErrLooping):
		return "it went in circles"
	case errors.Is(err, turnlimit.ErrReached):
		return "it ran out of turns"
	}
	return ""
}

func canRestart(agent *feature.Agent) bool {
	return agent.Host.Goal.Attempts > 1 && checkpoint.WhyNone(agent) == ""
}

func warnOfNoCheckpoints(agent *feature.Agent) {
	if agent.Host.Goal.Attempts > 1 && !canRestart(agent) {
		agent.Host.NotifyOnce("A stuck run will end without another attempt: --attempts needs checkpoints, and there are none since " +
			checkpoint.WhyNone(agent) + ".")
	}
}

func redoes(agent *feature.Agent, run *pith.Run) bool {
	a := &gateOf(agent).attempts
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Contains(a.redone, run)
}

// dropRestartOnMove leaves the conversation where the user has taken it.
func dropRestartOnMove(agent *feature.Agent, change feature.Change) {
	if change.Kind == feature.Move {
		gateOf(agent).attempts.take()
	}
}

// restartIfDue takes a stuck attempt back, and starts the next when it is called again.
// Between the two, the front end shows the conversation as it now is.
func restartIfDue(ctx context.Context, agent *feature.Agent, _ feature.Submit) (bool, error) {
	if !canRestart(agent) || agent.Session.Running() != nil {
		return false, nil
	}
	g := gateOf(agent)
	a := &g.attempts
	a.mu.Lock()
	last := a.run
	a.mu.Unlock()
	if last != nil {
		<-last.Done() // Its last event decides on the next attempt.
	}
	next := a.take()
	switch {
	case next == nil:
		return false, nil
	case next.prompt != nil:
		return true, g.begin(ctx, next)
	}
	if err := g.prepareRestart(ctx, next); err != nil {
		g.mu.Lock()
		g.unchecked = false
		g.mu.Unlock()
		return true, fmt.Errorf("%w\nAttempt %d does not start: %w", next.cause, next.number, err)
	}
	a.mu.Lock()
	a.due = next
	a.mu.Unlock()
	agent.Host.Wake()
	return true, nil
}

// prepareRestart takes a stuck attempt back, unless it was stopped before its check, and passes that now.
func (g *gate) prepareRestart(ctx context.Context, next *restart) error {
	current := g.goal.Load()
	if current == nil || errors.Is(next.cause, errUnmet) || g.inPlanMode() {
		return g.setAside(ctx, next)
	}
	found, err := g.check(ctx, current)
	switch {
	case err != nil:
		return err
	case found == nil:
		g.setStatus(current, "passed")
		return errors.New("the check " + g.quote(current) + " passes, so the work is kept")
	}
	g.setStatus(current, "")
	next.failure = found.output
	return g.setAside(ctx, next)
}

// setAside takes the stuck attempt back, and gives the next one its prompt and its note.
func (g *gate) setAside(ctx context.Context, next *restart) error {
	agent := g.agent
	prompts := promptsSince(agent.Log, next.since)
	if len(prompts) == 0 {
		return errors.New("there is no prompt to go back to")
	}
	if err := stopTasksSince(agent.Host, time.UnixMilli(prompts[0].Timestamp)); err != nil {
		return err
	}
	if last, ok := agent.Log.Last(); ok {
		if err := agent.Session.SetLabel(last.EntryID, fmt.Sprint("attempt ", next.number-1)); err != nil {
			return err
		}
	}
	aside, err := checkpoint.SetAside(ctx, agent, prompts)
	if err != nil {
		return err
	}
	for _, prompt := range prompts {
		next.prompt = append(next.prompt, prompt.Content...)
	}
	next.note = pith.Note{Kind: "attempt", Text: g.describeAttempt(ctx, next, aside)}
	summary := fmt.Sprintf("Attempt %d is stuck: %s. Attempt %d of %d starts afresh. /rewind undo brings the old one back.\n",
		next.number-1, whyStuck(next.cause), next.number, agent.Host.Goal.Attempts)
	agent.Session.Notify(strings.TrimSpace(summary + aside.Report))
	return nil
}

// promptsSince returns the prompts from the one with this timestamp on, or else only the latest.
func promptsSince(log *history.Log, since int64) []history.Item {
	prompts := log.Prompts()
	first := slices.IndexFunc(prompts, func(prompt history.Item) bool { return prompt.Timestamp == since })
	if first < 0 {
		first = max(len(prompts)-1, 0)
	}
	return prompts[first:]
}

// stopTasksSince ends what an attempt has left in the background, which could change files during the next.
func stopTasksSince(host *feature.Host, since time.Time) error {
	all := tasks.Of(host)
	if err := stopListed(all, since); err != nil {
		return err
	}
	// A daemon that a stopped command had started is now a task of its own.
	return stopListed(all, since)
}

func stopListed(all *tasks.Tasks, since time.Time) error {
	for _, task := range all.List() {
		if task.Began.Before(since) {
			continue
		}
		err := all.Stop(task.ID)
		isSame := func(other tasks.Task) bool { return other.ID == task.ID }
		if err != nil && slices.ContainsFunc(all.List(), isSame) {
			return err
		}
	}
	return nil
}

// describeAttempt tells the model of the attempt that was taken back.
func (g *gate) describeAttempt(ctx context.Context, next *restart, aside checkpoint.Aside) string {
	box := g.agent.Session.Sandbox()
	text := "[An earlier attempt at this task was given up, since " + whyStuck(next.cause) + ".]\n"
	if current := g.goal.Load(); current != nil && next.failure != "" {
		text += "[The check " + g.quote(current) + " last printed:]\n" + output.Ends(ctx, box, excerpt(next.failure), g.maxOutputBytes()/4) + "\n"
	}
	if len(aside.Kept) > 0 {
		text += "[These files may still have its changes: " + list(aside.Kept) + "]\n"
	}
	if aside.Patch == "" {
		return text + "[Start afresh, and try another way.]"
	}
	patch := strings.TrimRight(output.Cap(ctx, box, aside.Patch, g.maxOutputBytes()), "\n")
	return text + "[Its changes below have been taken back. Use what is right in them, and try another way for the rest.]\n" + patch
}

// begin starts an attempt. The run outlasts ctx, as every run that the driver starts does.
func (g *gate) begin(ctx context.Context, next *restart) error {
	a := &g.attempts
	a.mu.Lock()
	a.earlier = next.number - 1
	a.restarting = true
	a.mu.Unlock()
	g.agent.Session.Tell(next.note)
	_, err := g.agent.Session.Submit(context.WithoutCancel(ctx), pith.FollowUpIfBusy, next.prompt...)
	return err
}
