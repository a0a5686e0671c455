package app

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// Front is a front end's part in running input.
type Front struct {
	// UI is what commands show and ask through.
	UI feature.UI
	// Compose, if set, returns the message for a prompt, such as the prompt with the images that it names.
	Compose func(ctx context.Context, prompt string) (llm.Content, error)
	// RunDue, if set, calls run, which carries out an input that nobody has typed. It may give run a context that the
	// user can end. If it tells the user of a failure itself, it returns nil, so that a [Watch] goes on.
	RunDue func(ctx context.Context, run func(context.Context) error) error
	// Detach has slow work, such as a compaction, done on a goroutine of its own, so that the front end can go on serving.
	// It needs [Serve]. Without it, [App.Submit] returns when the work is done.
	Detach bool
}

// Input is something that the user has typed: a prompt, a slash command or edit blocks.
type Input struct {
	Text string
	// Attachments follow the text, if that turns out to be a prompt.
	Attachments llm.Content
	// IfBusy says what becomes of a prompt while the agent is at work.
	IfBusy pith.IfBusy
	// OnlyQueue puts a prompt in the queue that IfBusy names even if the agent is idle.
	OnlyQueue bool
	// Acknowledge, if set, is told the outcome once: before the first event of a run that the input starts, or after its work.
	Acknowledge func(Disposition, error)
}

// Disposition says what has become of an input, in Pi's words.
type Disposition string

// A command that gives the model nothing to do is Handled.
const (
	Handled Disposition = "handled"
	Started Disposition = "started"
	Queued  Disposition = "queued"
)

// InputError is the failure of an input. Its text is that of Err.
type InputError struct {
	// Text is what was typed, and WasPrompt says that it was on its way to the model.
	Text      string
	WasPrompt bool
	Err       error
}

func (e *InputError) Error() string { return e.Err.Error() }

func (e *InputError) Unwrap() error { return e.Err }

// Submit carries out an input. It does not wait for a run that it starts, and ctx does not end that run.
// Any error is an [*InputError].
func (a *App) Submit(ctx context.Context, in Input) (Disposition, error) {
	step, err := a.resolve(ctx, &in)
	disposition := Handled
	switch {
	case err != nil:
		in.acknowledge(Handled, err)
	case step.work != nil:
		err = a.Work(ctx, step.work, func(err error) { in.acknowledge(Handled, err) })
	case step.start != nil:
		disposition, err = a.startRun(in, step.start)
	case step.isPrompt:
		disposition, err = a.sendPrompt(ctx, in, step.prompt)
	default:
		in.acknowledge(Handled, nil)
	}
	if err != nil {
		return Handled, &InputError{Text: in.Text, WasPrompt: step.isPrompt, Err: err}
	}
	return disposition, nil
}

func (in Input) acknowledge(disposition Disposition, err error) {
	if in.Acknowledge != nil {
		in.Acknowledge(disposition, err)
	}
}

func (a *App) sendPrompt(ctx context.Context, in Input, prompt string) (Disposition, error) {
	content, err := a.compose(ctx, prompt)
	if err != nil {
		in.acknowledge(Handled, err)
		return Handled, err
	}
	content = append(content, in.Attachments...)
	session := a.Session()
	if !in.OnlyQueue {
		return a.startRun(in, func(ctx context.Context) (*pith.Run, error) { return session.Submit(ctx, in.IfBusy, content...) })
	}
	if in.IfBusy == pith.SteerIfBusy {
		err = session.Steer(content...)
	} else {
		err = session.FollowUp(content...)
	}
	in.acknowledge(Queued, err)
	return Queued, err
}

func (a *App) compose(ctx context.Context, prompt string) (llm.Content, error) {
	if a.Front.Compose == nil {
		return llm.Content{llm.Text(prompt)}, nil
	}
	return a.Front.Compose(ctx, prompt)
}

// startRun calls start, which returns no run if it has queued a message instead.
func (a *App) startRun(in Input, start func(context.Context) (*pith.Run, error)) (Disposition, error) {
	if in.Acknowledge != nil {
		a.acknowledging.Lock()
		defer a.acknowledging.Unlock()
	}
	run, err := start(a.life)
	disposition := Queued
	if run != nil {
		disposition = Started
		a.watch.add(run)
	}
	in.acknowledge(disposition, err)
	return disposition, err
}

// StopRun aborts the run in progress, if any, and waits until it has settled.
func (a *App) StopRun() {
	session := a.Session()
	if run := session.Running(); run != nil {
		session.Abort()
		_, _ = run.Wait() // Its events have told how it ended.
	}
}

// Abort ends the slow work and the run, and waits for both.
func (a *App) Abort() {
	if a.work != nil {
		a.work.cancel()
		a.endWork(<-a.work.result)
	}
	a.StopRun()
}

// CatchUp returns once the features have dealt with the events so far. It does not wait for a run; a [Watch] does.
func (a *App) CatchUp(ctx context.Context) {
	for _, f := range a.Features {
		if f.Input.CatchUp != nil {
			f.Input.CatchUp(ctx, a.Agent())
		}
	}
}
