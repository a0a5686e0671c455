// Package eval is pith eval: it has agents try tasks in turn, each in a fresh copy in the sandbox, and stores how they did.
package eval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/eval/results"
	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/internal/eval/workspace"
	"github.com/pith/pith/internal/models"
)

// maxTries is how often a run is started if the server fails during it.
const maxTries = 3

// Eval is a comparison that is ready to run.
type Eval struct {
	Tasks   []*task.Task
	Arms    []Arm
	Repeats int
	Limits  results.Limits
	// Patience is how long a server that has gone down is waited for.
	Patience time.Duration

	User      *config.User
	Models    *models.Manager
	Workspace *workspace.Workspace
	Store     *results.Store
	Progress  Progress

	// self is this pith, which starts each agent inside the sandbox.
	self program
}

// Progress hears how an eval goes.
type Progress interface {
	// Planned tells how many runs the eval has, and how many of them were stored before.
	Planned(total, stored int)
	Began(results.Key)
	Ended(results.Run)
	Notice(text string)
}

// agent is an arm with all that its runs need.
type agent struct {
	Arm
	record    results.Arm
	installed program
	model     *model
	home      homeFiles
}

// trial is a run that is yet to be made.
type trial struct {
	key   results.Key
	task  *task.Task
	agent *agent
}

// Prepare finds the programs and the models, and stores the plan. It returns the function that makes the runs that are missing.
func (e *Eval) Prepare(ctx context.Context) (run func(context.Context) error, err error) {
	e.hideAnswers()
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	e.self, err = freezePith(e.Workspace, self)
	if err != nil {
		return nil, fmt.Errorf("cannot copy pith for the sandbox: %w", err)
	}
	plan := results.Plan{Repeats: e.Repeats, Limits: e.Limits}
	for _, t := range e.Tasks {
		plan.Tasks = append(plan.Tasks, results.Task{Name: t.Name, Digest: t.Digest})
	}
	var agents []*agent
	for _, arm := range e.Arms {
		a, err := e.prepareAgent(ctx, arm)
		if err != nil {
			return nil, fmt.Errorf("the arm %s: %w", arm.Name, err)
		}
		agents = append(agents, a)
		plan.Arms = append(plan.Arms, a.record)
	}
	var trials []trial
	for _, turn := range schedule(len(e.Tasks), len(agents), e.Repeats) {
		key := results.KeyOf(plan.Tasks[turn.task], plan.Arms[turn.arm], turn.repeat+1)
		trials = append(trials, trial{key: key, task: e.Tasks[turn.task], agent: agents[turn.arm]})
	}
	return func(ctx context.Context) error { return e.runMissing(ctx, trials) }, e.Store.SavePlan(plan)
}

func (e *Eval) hideAnswers() {
	w := e.Workspace
	w.HideTasks(e.Tasks)
	w.Hide(e.Store.Dir)
	w.Deny(filepath.Join(e.Store.Dir, results.RunsFolder))
	w.Deny(filepath.Join(e.Store.Dir, results.RunsFile))
	if slices.ContainsFunc(e.Tasks, func(t *task.Task) bool { return t.Dir == "" }) {
		hideSource(w)
	}
}

func (e *Eval) prepareAgent(ctx context.Context, arm Arm) (a *agent, err error) {
	for _, input := range arm.inputs {
		// The arm would change with each result, so that no stored run would ever be used again.
		if disk.Within(input, disk.Canonical(e.Store.Dir)) {
			return nil, fmt.Errorf("%s holds the results; give the arm's files a folder of their own, or name another with --out", input)
		}
	}
	a = &agent{Arm: arm, installed: e.self}
	switch {
	case arm.program == "":
	case arm.isPith():
		a.installed, err = freezePith(e.Workspace, arm.program)
	default:
		a.installed, err = locate(arm.program)
	}
	if err != nil {
		return nil, err
	}
	a.model, err = chooseModel(ctx, e.Models, arm.provider, arm.pattern)
	if err != nil {
		return nil, err
	}
	a.home, err = newHomeFiles(e.User, a.model)
	if err != nil {
		return nil, err
	}
	identity, err := a.model.identity(ctx)
	if err != nil {
		return nil, err
	}

	sum := sha256.New()
	arguments := slices.Delete(slices.Clone(arm.words), arm.programAt, arm.programAt+1)
	sum.Write(jsonio.MustMarshal([]any{a.installed.digest, arguments, a.home.models, a.home.settings, identity, e.Limits}))
	if err := fingerprint(sum, arm.inputs); err != nil {
		return nil, err
	}
	a.record = results.Arm{
		Name:    arm.Name,
		Digest:  fmt.Sprintf("%.8x", sum.Sum(nil)),
		Command: arm.text,
		Model:   a.model.choice.Model().String(),
	}
	if arm.keepsThinkingLevel() {
		a.record.Thinking = string(a.model.choice.Thinking)
	}
	return a, nil
}

// turn is a place in the schedule. Its fields count from 0.
type turn struct{ task, arm, repeat int }

// schedule has all arms try a task before the next task begins, so that a stopped eval still compares them. Who goes first
// rotates, since the first may warm a cache for the others.
func schedule(tasks, arms, repeats int) []turn {
	var turns []turn
	for repeat := range repeats {
		for t := range tasks {
			for place := range arms {
				turns = append(turns, turn{task: t, arm: (place + t + repeat) % arms, repeat: repeat})
			}
		}
	}
	return turns
}

func (e *Eval) runMissing(ctx context.Context, trials []trial) error {
	stored, err := results.ReadRuns(e.Store.Dir)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool {
		_, ok := stored[t.key]
		return ok
	})
	e.Progress.Planned(len(trials), len(trials)-len(missing))
	if err := e.tryBuiltinChecks(ctx, missing); err != nil {
		return err
	}
	lastSkipped := false
	for _, t := range missing {
		run, err := e.runWithRetries(ctx, t)
		if _, failed := errors.AsType[serverError](err); failed && !lastSkipped {
			// One task may crash the server every time. Two in a row mean that the server is at fault.
			lastSkipped = true
			continue
		}
		if err != nil {
			return err
		}
		if err := e.Store.Append(run); err != nil {
			return err
		}
		stored[t.key] = run
		lastSkipped = false
		e.Progress.Ended(run)
	}
	for _, t := range missing {
		if _, ok := stored[t.key]; !ok {
			return fmt.Errorf("the model's server kept failing while %s tried %s; see the server's log", t.key.Arm, t.key.Task)
		}
	}
	return nil
}

// serverError is for a run that says nothing about its agent, because the model's server failed.
type serverError struct{ error }

func (e *Eval) runWithRetries(ctx context.Context, t trial) (run results.Run, err error) {
	for range maxTries {
		e.Progress.Began(t.key)
		var server results.Server
		server, err = e.awaitServer(ctx, t.agent.model)
		if err != nil {
			return run, err
		}
		if t.agent.model.isReplaced(server) {
			return run, fmt.Errorf("the server of the arm %s now has another model file or window, so its runs could not be compared; "+
				"start it as it was", t.key.Arm)
		}
		run, err = e.runOnce(ctx, t)
		run.Server = server
		if _, failed := errors.AsType[serverError](err); !failed {
			return run, err
		}
		e.Progress.Notice(fmt.Sprintf("A run of %s on %s does not count: %v.", t.key.Arm, t.key.Task, err))
	}
	return run, err
}

func (e *Eval) awaitServer(ctx context.Context, m *model) (results.Server, error) {
	deadline := time.Now().Add(e.Patience)
	for tries := 0; ; tries++ {
		server, err := m.ready(ctx)
		if ctx.Err() != nil {
			return server, ctx.Err()
		}
		if err == nil || !time.Now().Before(deadline) {
			return server, err
		}
		if tries == 0 {
			e.Progress.Notice(fmt.Sprintf("Waiting for up to %v: %v.", e.Patience, err))
		}
		select {
		case <-time.After(2 * time.Second):
		case <-ctx.Done():
		}
	}
}
