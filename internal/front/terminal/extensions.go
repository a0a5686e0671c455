package terminal

import (
	"context"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/keys"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

func (u *ui) forExtensions() piext.UI {
	sequence := func(start, end string) func(string) {
		return func(text string) { u.post(func() { u.check(u.tty.write(start + transcript.OneLine(text) + end)) }) }
	}
	return piext.UI{
		Mode:   "rpc",
		Source: "interactive",
		Title:  sequence("\x1b]2;", "\a"),
		Alert:  sequence("\x1b]9;pith: ", "\a"),
		Draft: func(text string) {
			u.post(func() {
				u.editor.SetText(text)
				u.completion.close()
			})
		},
	}
}

// runShortcut reports whether an extension has the key.
func (u *ui) runShortcut(ev input.Event) bool {
	for _, shortcut := range u.state.extensions.Registered().Shortcuts {
		if ev.Kind == input.Key && keys.Normalize(shortcut.Name) == ev.Key {
			u.worker.do(func(ctx context.Context, a *app.App) error {
				u.worker.Busy("Running " + shortcut.Name)
				return a.Extensions().Shortcut(ctx, shortcut.Name)
			})
			return true
		}
	}
	return false
}
