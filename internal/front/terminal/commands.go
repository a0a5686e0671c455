package terminal

import (
	"context"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/complete"
	"github.com/pith/pith/internal/front/terminal/keys"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/llm"
)

// publish brings the screen up to date with the app, and then runs f there.
func (w *worker) publish(f func()) {
	u, a := w.ui, w.app
	if a == nil {
		u.post(f)
		return
	}
	next := w.published
	previous := w.published
	if next.session != a.Session() {
		next = snapshot{
			agent:     a.Agent(),
			session:   a.Session(),
			log:       a.Log(),
			dir:       a.Project().Dir,
			completer: complete.New(a.Session().Sandbox()),
			resumeBy:  a.Store.Reference(a.Log()),
		}
	}
	if next.entry != a.Models.Entry() {
		next.entry = a.Models.Entry()
		entry := next.entry
		u.spawn(func() func() { // The footer needs the model's window.
			entry.AwaitServer(u.ctx)
			return u.refreshFooter
		})
	}
	next.revision = a.Revision()
	next.sandbox = a.Agent().Sandbox.Name()
	w.published = next
	user := a.User
	display := a.Settings().Display
	themePaths := a.Project().ThemePaths
	messages := a.Session().Messages()
	var shown []*llm.Message
	if next.log == previous.log {
		shown = w.shown
	}
	w.shown = messages
	u.post(func() {
		u.applySettings(user, display, themePaths)
		u.state = next
		if next.revision != previous.revision {
			u.replay(shown, messages, previous.session == nil)
		}
		u.refreshFooter()
		f()
	})
}

// Show implements [feature.UI].
func (w *worker) Show(text string) {
	w.publish(func() { w.ui.transcript.Show(strings.Trim(text, "\n ")) })
}

// Print implements [feature.Terminal].
func (w *worker) Print(text string) {
	w.publish(func() { w.ui.transcript.Print(strings.Trim(text, "\n")) })
}

// ShowMarkdown implements [feature.Terminal].
func (w *worker) ShowMarkdown(text string) { w.publish(func() { w.ui.transcript.Markdown(text) }) }

// Draft implements [feature.UI].
func (w *worker) Draft(text string) { w.publish(func() { w.ui.giveBack(text) }) }

// Busy implements [feature.UI].
func (w *worker) Busy(text string) {
	w.publish(func() {
		w.ui.activity.begin(text)
		if text == "" {
			w.ui.unhold()
		} else {
			w.ui.overlay = nil
		}
	})
}

// Pick implements [feature.UI].
func (w *worker) Pick(ctx context.Context, picker feature.Picker) (feature.Pick, error) {
	return w.await(ctx, func(answer chan<- feature.Pick) *overlay { return newPicker(&w.ui.look, picker, answer) })
}

// Ask implements [feature.UI].
func (w *worker) Ask(ctx context.Context, q pith.Question) (string, error) {
	pick, err := w.await(ctx, func(answer chan<- feature.Pick) *overlay {
		dialog := w.ui.newDialog(q, answer)
		if len(q.Choices) > 0 && q.Kinds[q.Choices[0]] == pith.ChoiceOption {
			dialog.moveTo(0) // This is a menu of pith's own, which the user has opened.
		}
		return dialog
	})
	if err != nil {
		return "", err
	}
	return answerTo(q.Choices, pick), nil
}

func (w *worker) await(ctx context.Context, open func(chan<- feature.Pick) *overlay) (feature.Pick, error) {
	answer := make(chan feature.Pick, 1)
	w.publish(func() {
		w.ui.unhold()
		w.ui.activity.begin("")
		w.ui.overlay = open(answer)
	})
	select {
	case pick, ok := <-answer:
		if !ok {
			return pick, feature.ErrDismissed
		}
		return pick, nil
	case <-ctx.Done():
		return feature.Pick{}, ctx.Err()
	}
}

// fromScreen returns what f, run on the screen's goroutine, gives.
func fromScreen[T any](u *ui, f func() T) (result T) {
	results := make(chan T, 1)
	u.post(func() { results <- f() })
	select {
	case result = <-results:
	case <-u.ctx.Done():
	}
	return result
}

// Themes implements [feature.Terminal].
func (w *worker) Themes() []string {
	return theme.Names(fromScreen(w.ui, func() theme.Options { return w.ui.look.themes }))
}

// Hotkeys implements [feature.Terminal].
func (w *worker) Hotkeys() string {
	var rows [][2]string
	group := ""
	for _, binding := range fromScreen(w.ui, func() []keys.Binding { return w.ui.look.keys.Help() }) {
		if binding.Group != group {
			group = binding.Group
			rows = append(rows, [2]string{}, [2]string{binding.Group})
		}
		rows = append(rows, [2]string{"  " + binding.Keys, binding.Description})
	}
	for i, shortcut := range w.app.Agent().Shortcuts() {
		if i == 0 {
			rows = append(rows, [2]string{}, [2]string{"Extensions"})
		}
		rows = append(rows, [2]string{"  " + shortcut.Key, shortcut.Description})
	}
	return feature.Columns(rows)
}

// Send implements [feature.Terminal].
func (w *worker) Send(sequence string) { w.ui.post(func() { w.ui.check(w.ui.tty.write(sequence)) }) }

// Quit implements [feature.Terminal].
func (w *worker) Quit() { w.ui.quit(errQuit) }
