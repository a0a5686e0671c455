package terminal

import (
	"context"
	"os/exec"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/command"
)

// guideWith has the terminal attend to a user who needs a model.
func (w *worker) guideWith(opts *app.Options) {
	u := w.ui
	opts.SetUp = func(ctx context.Context, a *app.App) error {
		return command.FirstRun(ctx, a, w, func(err error) { u.post(func() { u.transcript.Error(err.Error()) }) })
	}
	opts.Guide = app.Guide{
		Busy: func(text string) { w.Busy(plain.Text(text)) },
		Agree: func(ctx context.Context, title, body, yes string) bool {
			q := command.Question{Title: title, Body: body}
			q.Offer(pith.ChoiceAllow, yes)
			q.Offer(pith.ChoiceRefuse, "Cancel")
			answer, _ := w.Ask(ctx, q) // no answer is a no
			return answer == yes
		},
		Run: func(cmd *exec.Cmd) error {
			cmd.Stdin = u.opts.In
			cmd.Stdout = u.opts.Out
			cmd.Stderr = u.opts.Out
			return fromScreen(u, func() (err error) {
				u.lend(func() error {
					err = cmd.Run()
					return nil
				})
				return err
			})
		},
	}
}
