package terminal

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/modelchoice"
	"github.com/pith/pith/internal/models"
)

// firstRunTip returns advice the first time that it is called for a user, and "" ever after.
func firstRunTip(a *app.App) string {
	if a.Settings().Display.WrapLines || a.Storage.InMemory {
		return ""
	}
	marker, err := os.OpenFile(filepath.Join(a.User.Dir, "greeted"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "" // It exists, or else the advice would come at every start.
	}
	_ = marker.Close() // Nothing was written.
	return "Replies keep their long lines, so that they copy exactly. To break them at words, turn on wrapLines in /settings."
}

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
