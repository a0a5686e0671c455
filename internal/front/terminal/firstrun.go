package terminal

import (
	"context"
	"os/exec"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/modelchoice"
	"github.com/pith/pith/internal/models"
)

// guideWith has the terminal attend to a user who needs a model.
func (w *worker) guideWith(opts *feature.Options) {
	u := w.ui
	opts.SetUp = func(ctx context.Context, host *feature.Host) error {
		return modelchoice.FirstRun(ctx, host, w, func(err error) { u.post(func() { u.transcript.Error(err.Error()) }) })
	}
	opts.Guide = models.Guide{
		Busy: func(text string) { w.Busy(plain.Text(text)) },
		Agree: func(ctx context.Context, title, body, yes string) bool {
			q := pith.Question{Title: title, Body: body}
			q.Offer(pith.ChoiceAllow, yes)
			q.Offer(pith.ChoiceRefuse, "Cancel")
			answer, _ := w.Ask(ctx, q) // No answer means no.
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
