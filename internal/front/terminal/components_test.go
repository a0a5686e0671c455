package terminal

import (
	"io"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/input"
	. "github.com/pith/pith/internal/testkit"
)

// silentComponents record their updates. The tests give the answers in their place.
type silentComponents struct {
	feature.Components
	updates []feature.CanvasUpdate
}

func (s *silentComponents) Update(update feature.CanvasUpdate) { s.updates = append(s.updates, update) }
func (s *silentComponents) Mask(text string) string            { return text }

func newUIWithComponents(t *testing.T) (*ui, *silentComponents) {
	u := newUI(t, io.Discard)
	u.tty = &tty{}
	source := &silentComponents{}
	u.components.source = source
	return u, source
}

func TestAnOldFrameDoesNotUndoAChangeOfTheDraft(t *testing.T) {
	u, source := newUIWithComponents(t)
	u.components.replacesEditor = true
	u.takeFrame(feature.Frame{Number: 2, Draft: &feature.Draft{Text: "ab"}})
	u.takeFrame(feature.Frame{Number: 1, Draft: &feature.Draft{Text: "a"}})
	Equal(t, u.editor.Text(), "ab")

	u.giveBack("queued")
	u.takeFrame(feature.Frame{Number: 3, Draft: &feature.Draft{Text: "ab"}})
	u.updateComponents()
	u.takeFrame(feature.Frame{Number: 4, Draft: &feature.Draft{Text: "ab"}})
	Equal(t, u.editor.Text(), "queued\n\nab")
	Equal(t, *source.updates[0].Draft, feature.Draft{Text: "queued\n\nab", Revision: 1})

	u.takeFrame(feature.Frame{Number: 5, Draft: &feature.Draft{Text: "c", Revision: 1}})
	Equal(t, u.editor.Text(), "c")
}

func TestKeysForALateComponentDoNotAnswerAQuestion(t *testing.T) {
	u, _ := newUIWithComponents(t)
	u.takeFrame(feature.Frame{Number: 1, Focused: true, WantsKeys: true, Dialog: []string{"game"}})
	pressed := &keyPress{event: input.Event{Key: "up"}}
	u.components.pressed = pressed
	u.giveUpOn(pressed)
	u.typeahead = input.Decode("y\r")
	u.handleInput()

	answer := make(chan feature.Pick, 1)
	q := pith.Question{Title: "Run it?"}
	q.Offer(pith.ChoiceAllow, "Yes")
	u.question = newDialog(&u.look, q, answer)
	u.takeOutcome(pressed, feature.KeyOutcome{})
	u.handleInput()
	Equal(t, len(answer), 0)

	u.actForEditor(feature.EditorAction{Action: "app.thinking.toggle"})
	Equal(t, u.look.HideThinking, false)
}

func TestComponentsFitAnyScreen(t *testing.T) {
	u, _ := newUIWithComponents(t)
	wide := strings.Repeat("日本語 \t", 50)
	tall := strings.Split(strings.Repeat(wide+"\n", 50)+wide+feature.CursorMarker, "\n")
	strips := []feature.Strip{{Row: 0, Column: 1, Width: 90, Line: tall[50]}, {Row: -1}, {Row: 99, Width: 5}, {Column: 99, Width: 5}}
	u.backdrop.remember(tall[:50])
	for number, dialog := range [][]string{nil, {}, tall} {
		u.takeFrame(feature.Frame{Number: number + 1, Above: tall, Below: tall, Footer: tall, Dialog: dialog, Strips: strips})
		for _, width := range []int{1, 2, 5, 80} {
			for _, height := range []int{1, 2, 3, 24} {
				screen := u.backdrop.compose(u.view(width, height), width, height)
				for _, s := range u.components.frame.strips {
					screen.cover(s, width)
				}
				if len(screen.rows) != height || screen.cursorRow >= height || screen.cursorCol >= width {
					t.Fatalf("%dx%d: %d rows, the cursor at %d,%d", width, height, len(screen.rows), screen.cursorRow, screen.cursorCol)
				}
				for _, row := range screen.rows {
					if cells.Width(row) > width {
						t.Fatalf("%dx%d: %q is too wide", width, height, row)
					}
				}
			}
		}
	}
}
