package app

import (
	"context"
	"slices"

	"github.com/pith/pith"
)

// Serve drives the app for a front end that stays. It hands each request to handle, and between
// requests it carries out what has come due, such as a scheduled message. Idle is called before each wait.
// Serve returns nil when requests is closed, or the error of ctx.
func Serve[T any](ctx context.Context, a *App, requests <-chan T, handle func(T), idle func()) error {
	for ctx.Err() == nil {
		idle()
		woken := a.Woken()
		var workEnded <-chan error
		if a.work != nil {
			woken = nil // What is due waits for the work.
			workEnded = a.work.result
		}
		select {
		case request, open := <-requests:
			if !open {
				return nil
			}
			handle(request)
		case <-woken:
			_, _ = a.runDue(ctx) // Front.RunDue has reported any failure.
		case err := <-workEnded:
			a.endWork(err)
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// runDue carries out the next input that a feature has, and reports whether there was one.
func (a *App) runDue(ctx context.Context) (found bool, err error) {
	run := func(ctx context.Context) error {
		found, err = a.submitDue(ctx)
		return err
	}
	if a.Front.RunDue == nil {
		err = run(ctx)
	} else {
		err = a.Front.RunDue(ctx, run)
	}
	return found, err
}

func (a *App) submitDue(ctx context.Context) (found bool, err error) {
	submit := func(text string) (started bool, err error) {
		disposition, err := a.Submit(ctx, Input{Text: text, IfBusy: pith.FollowUpIfBusy})
		if a.work != nil {
			a.work.done = a.reportDueWork
		}
		return disposition != Handled, err
	}
	for _, f := range slices.Backward(a.Features) {
		if f.Input.Due == nil {
			continue
		}
		if found, err := f.Input.Due(ctx, a.Agent(), submit); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// reportDueWork has the front end report the failure of slow work that nobody has typed.
func (a *App) reportDueWork(err error) {
	if a.Front.RunDue != nil {
		_ = a.Front.RunDue(a.life, func(context.Context) error { return err }) // There is nobody else to tell.
	}
}

// detachedWork is slow work that goes on beside the driver.
type detachedWork struct {
	result chan error
	cancel context.CancelFunc
	// done is called by the driver, with the result.
	done func(error)
}

// Work does something slow, and then calls done. With [Front.Detach] it returns nil at once, and only
// [App.Abort] ends the work early. Otherwise it returns the error of the work.
func (a *App) Work(ctx context.Context, work func(context.Context) error, done func(error)) error {
	if !a.Front.Detach {
		a.Front.UI.Busy("Working")
		err := work(ctx)
		done(err)
		return err
	}
	ctx, cancel := context.WithCancel(a.life)
	result := make(chan error, 1)
	a.work = &detachedWork{result: result, cancel: cancel, done: done}
	go func() { result <- work(ctx) }()
	return nil
}

// Working reports whether detached work is going on. No input may be submitted until it has ended.
func (a *App) Working() bool { return a.work != nil }

func (a *App) endWork(err error) {
	work := a.work
	a.work = nil
	work.cancel()
	work.done(err)
}
