package terminal

import (
	"context"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/keys"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// screen returns what features can do with the terminal outside a command.
func (u *ui) screen() feature.Screen {
	sequence := func(start, end string) func(string) {
		return func(text string) { u.post(func() { u.check(u.tty.write(start + transcript.OneLine(text) + end)) }) }
	}
	return feature.Screen{
		Mode:   "tui",
		Source: "interactive",
		Title:  sequence("\x1b]2;", "\a"),
		Alert:  sequence("\x1b]9;pith: ", "\a"),
		Draft: func(text string) {
			u.post(func() {
				u.editor.SetText(text)
				u.completion.close()
			})
		},
		Paste: func(text string) {
			u.post(func() {
				u.editor.Handle(input.Event{Kind: input.Paste, Text: text})
				u.completion.close()
			})
		},
		ReadDraft:  func() string { return fromScreen(u, u.editor.Text) },
		OpenCanvas: u.openCanvas,
	}
}

// shortcutOf returns the shortcut of the feature that has the key, if one does.
func (u *ui) shortcutOf(ev input.Event) (feature.Shortcut, bool) {
	if ev.Kind == input.Key && u.state.agent != nil {
		for _, shortcut := range u.state.agent.Shortcuts() {
			if keys.Normalize(shortcut.Key) == ev.Key {
				return shortcut, true
			}
		}
	}
	return feature.Shortcut{}, false
}

// runShortcut reports whether a feature has the key.
func (u *ui) runShortcut(ev input.Event) bool {
	shortcut, ok := u.shortcutOf(ev)
	if ok {
		u.worker.do(func(ctx context.Context, _ *app.App) error {
			u.worker.Busy("Running " + shortcut.Key)
			return shortcut.Run(ctx)
		})
	}
	return ok
}
