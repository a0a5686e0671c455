package terminal

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/app"
)

// slowHandlers is how long an input waits for extensions before the user is told.
const slowHandlers = 500 * time.Millisecond

// waitingInput is an input that the worker has yet to come to, as during a slow command.
type waitingInput struct {
	text string
	// typed says that it has come from the editor, and not from a key that stands for a command.
	typed bool
	// overdue says that it has waited long enough to be shown. Most inputs never do.
	overdue bool
	// taken is set by the worker when it begins, or by the user who takes the input back, whichever is first.
	taken atomic.Bool
}

// enqueue has the worker carry out an input with j. Until then, the user can see the input and take it back.
func (u *ui) enqueue(in *waitingInput, j job) {
	u.waiting = append(u.waiting, in)
	in.overdue = u.activity.task.title != ""
	late := time.AfterFunc(briefWait, func() { u.post(func() { in.overdue = true }) })
	u.worker.do(func(ctx context.Context, a *app.App) error {
		late.Stop()
		if in.taken.Swap(true) {
			return nil
		}
		u.post(func() {
			u.waiting = slices.DeleteFunc(u.waiting, func(other *waitingInput) bool { return other == in })
		})
		return j(ctx, a)
	})
}

// catchUp lets the extensions finish with the events before an input. If they take long, the status line says so,
// and the user can give up.
func (w *worker) catchUp(ctx context.Context) error {
	u := w.ui
	shown := make(chan struct{})
	late := time.AfterFunc(slowHandlers, func() {
		u.post(func() { u.activity.begin("Waiting for the extensions") })
		close(shown)
	})
	w.app.CatchUp(ctx)
	if !late.Stop() {
		<-shown
		u.post(func() { u.activity.begin("") })
	}
	return ctx.Err()
}

// overdueInputs returns the texts to show as waiting.
func (u *ui) overdueInputs() (texts []string) {
	for _, in := range u.waiting {
		if in.overdue {
			texts = append(texts, in.text)
		}
	}
	return texts
}

// withdrawWaiting keeps the worker from all inputs that wait, and returns those that were typed.
func (u *ui) withdrawWaiting() (texts []string) {
	for _, in := range u.waiting {
		if !in.taken.Swap(true) && in.typed {
			texts = append(texts, in.text)
		}
	}
	u.waiting = nil
	return texts
}
