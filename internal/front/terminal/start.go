package terminal

import (
	"context"
	"errors"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/configure"
	"github.com/pith/pith/internal/front/print"
	"github.com/pith/pith/llm"
)

// appOptions connects the app to the screen.
func (w *worker) appOptions() feature.Options {
	u := w.ui
	opts := u.opts.App
	opts.OnEvent = func(e llm.Event) { u.post(func() { u.observe(e) }) }
	opts.Load.Ask = func(approval config.Approval) (bool, error) {
		answer, err := w.Ask(u.ctx, configure.TrustQuestion(approval))
		return answer == configure.Trust, err
	}
	opts.Confirm = func(ctx context.Context, question string) bool {
		const yes = "Use it"
		q := pith.Question{Title: "Another user's server", Body: question}
		q.Offer(pith.ChoiceRefuse, "Do not use it")
		q.Offer(pith.ChoiceAllow, yes)
		answer, _ := w.Ask(ctx, q) // No answer means no.
		return answer == yes
	}
	opts.Warming = u.showWarming
	opts.Ask = u.ask
	opts.Display = func(p feature.Panel) { u.post(func() { u.setPanel(p) }) }
	w.guideWith(&opts)
	opts.Screen = u.screen()
	opts.Screen.Themes = u.look.choice
	opts.Screen.Transcript = sharedTranscript{u}
	opts.Quit = w.Quit
	return opts
}

// start opens the first session, and sends the prompts of the command line.
func (w *worker) start(ctx context.Context, _ *app.App) error {
	u := w.ui
	a, err := app.New(u.ctx, w.appOptions())
	if err != nil {
		return err
	}
	slow := time.AfterFunc(300*time.Millisecond, func() { u.post(u.showSlowStart) })
	err = a.Start(ctx)
	slow.Stop()
	var input print.Input
	if err == nil {
		input, err = u.opts.Input(a)
	}
	if err != nil {
		return errors.Join(err, a.Close())
	}
	w.app = a
	a.Front = app.Front{UI: w, Compose: w.compose, RunDue: w.runDue}
	if !a.Settings().Display.Quiet || u.opts.Verbose {
		for _, note := range []string{configure.Loaded(a.Project()), firstRunTip(a)} {
			if note != "" {
				u.post(func() { u.transcript.Note(note) })
			}
		}
	}
	if u.opts.Resume {
		w.do(func(ctx context.Context, _ *app.App) error { return w.submit(ctx, "/resume", pith.RefuseIfBusy, nil) })
	}
	w.queueFirstInput(input)
	return nil
}

// queueFirstInput has each prompt of the command line sent in turn. The first one gets the preface and the images.
func (w *worker) queueFirstInput(input print.Input) {
	if len(input.Messages) == 0 && input.Preface != "" {
		input.Messages = []string{""}
	}
	for _, message := range input.Messages {
		first := input
		w.do(func(ctx context.Context, _ *app.App) error {
			return w.submit(ctx, message, pith.FollowUpIfBusy, &first)
		})
		input = print.Input{}
	}
}

func (u *ui) showSlowStart() {
	if u.state.session == nil && u.overlay == nil && !u.activity.busy() {
		u.activity.begin("Looking for the model")
	}
}
