package app

import (
	"context"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
)

// Watch follows the runs of an app, whoever starts them, for a front end that wants their outcomes.
type Watch struct {
	// Ended is told the outcome of each run, oldest first. An error ends the wait.
	Ended func(reply *llm.Message, err error) error
	// Finishing, if set, calls finish, in which a feature may put a last question to the model and then reports true.
	Finishing func(finish func() (asked bool))

	app *App
	// runs are those whose outcome has yet to be told, oldest first.
	runs []*pith.Run
	seen map[*pith.Run]bool
}

// Watch has w follow the run in progress and those that begin from now on, until stop is called.
func (a *App) Watch(w *Watch) (stop func()) {
	w.app = a
	w.seen = map[*pith.Run]bool{a.latest.Load(): true}
	if run := a.latest.Load(); run != nil && run == a.Session().Running() {
		w.add(run)
	}
	a.watch = w
	return func() {
		a.watch = nil
		a.Wake() // The watch may have taken a wake, and then ended before it had carried out what was due.
	}
}

// add does nothing if w is nil.
func (w *Watch) add(run *pith.Run) {
	if w != nil {
		w.runs = append(w.runs, run)
		w.seen[run] = true
	}
}

// WaitUntilIdle returns once the agent has nothing to do now. It carries out what comes due meanwhile.
func (w *Watch) WaitUntilIdle(ctx context.Context) error { return w.wait(ctx, false) }

// WaitUntilDone also waits for work that is yet to come, such as a subagent's or what is scheduled by the clock.
func (w *Watch) WaitUntilDone(ctx context.Context) error { return w.wait(ctx, true) }

func (w *Watch) wait(ctx context.Context, untilDone bool) error {
	a := w.app
	for {
		if a.Session().Running() == nil {
			a.CatchUp(ctx) // The end of a run may make a feature start another.
		}
		// This is asked before the runs are, since work that has ended by now has started its run.
		changed, pending := a.pending()
		if run := w.unseenRun(); run != nil {
			w.add(run)
		}
		if len(w.runs) > 0 && a.Session().Running() != w.runs[0] {
			if err := w.endOldest(); err != nil {
				return err
			}
			continue
		}
		found, err := a.runDue(ctx)
		if err != nil {
			return err
		}
		busy := a.busy()
		switch {
		case found:
		case len(w.runs) > 0:
			w.sleep(ctx, w.runs[0].Done())
			if ctx.Err() != nil {
				a.StopRun()
			}
		case ctx.Err() != nil:
			return ctx.Err()
		case busy != nil:
			w.sleep(ctx, busy)
		case w.unseenRun() != nil:
		case !untilDone:
			return nil
		case pending:
			w.sleep(ctx, changed)
		case !w.finish(ctx):
			return ctx.Err()
		}
	}
}

// sleep returns when until closes, something may have come due, or ctx ends.
func (w *Watch) sleep(ctx context.Context, until <-chan struct{}) {
	select {
	case <-until:
	case <-w.app.Woken():
	case <-ctx.Done():
	}
}

// unseenRun returns a new run that a feature has started, or nil.
func (w *Watch) unseenRun() *pith.Run {
	if run := w.app.latest.Load(); !w.seen[run] {
		return run
	}
	return nil
}

func (w *Watch) endOldest() error {
	run := w.runs[0]
	w.runs = w.runs[1:]
	reply, err := run.Wait()
	for _, f := range w.app.Features {
		if err != nil && f.Input.Redoes != nil && f.Input.Redoes(w.app.Agent(), run) {
			return nil
		}
	}
	return w.Ended(reply, err)
}

// finish gives each feature its last word, and reports whether one of them has made more to wait for.
func (w *Watch) finish(ctx context.Context) bool {
	a := w.app
	for _, f := range slices.Backward(a.Features) {
		if f.Input.Finish == nil {
			continue
		}
		finish := func() bool { return f.Input.Finish(ctx, a.Agent()) }
		if w.Finishing == nil {
			finish()
		} else {
			w.Finishing(finish)
		}
		if a.busy() != nil || w.unseenRun() != nil {
			return true
		}
	}
	return false
}

// busy returns a channel that closes when the session has done what it is doing, or nil if it is idle. That may be a
// feature's compaction, whose outcome is for that feature, or a run that has yet to announce its start.
func (a *App) busy() <-chan struct{} {
	for _, f := range a.Features {
		if f.Input.Busy == nil {
			continue
		}
		if done := f.Input.Busy(a.Agent()); done != nil {
			return done
		}
	}
	if run := a.Session().Running(); run != nil {
		return run.Done()
	}
	return nil
}

// pending reports whether any feature has work that is yet to come. The channel may be nil.
func (a *App) pending() (changed <-chan struct{}, pending bool) {
	for _, f := range a.Features {
		if f.Input.Pending == nil {
			continue
		}
		itsChange, has := f.Input.Pending(a.Agent())
		pending = pending || has
		if changed == nil {
			changed = itsChange
		}
	}
	return changed, pending
}
