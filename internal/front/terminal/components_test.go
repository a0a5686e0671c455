package terminal

import (
	"io"
	"strings"
	"sync"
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
	outcome feature.KeyOutcome
	onMask  func()
}

func (s *silentComponents) Update(update feature.CanvasUpdate) { s.updates = append(s.updates, update) }

func (s *silentComponents) Press(feature.Keystroke) (feature.KeyOutcome, error) {
	return s.outcome, nil
}

func (s *silentComponents) Mask(text string) string {
	if s.onMask != nil {
		s.onMask()
	}
	return strings.ReplaceAll(text, "hunter2", "[masked]")
}

func newUIWithComponents(t *testing.T) (*ui, *silentComponents) {
	u := newUI(t, io.Discard)
	u.tty = &tty{}
	source := &silentComponents{}
	u.components.source = source
	return u, source
}

func (u *ui) showFrame(frame feature.Frame) {
	u.takeFrame(makeSafe(frame, cells.Allow{Colours: true, Mask: u.components.source.Mask}))
}

func TestAnOldFrameDoesNotUndoAChangeOfTheDraft(t *testing.T) {
	u, source := newUIWithComponents(t)
	u.components.replacesEditor = true
	u.showFrame(feature.Frame{Number: 2, Draft: &feature.Draft{Text: "ab"}})
	u.showFrame(feature.Frame{Number: 1, Draft: &feature.Draft{Text: "a"}})
	Equal(t, u.editor.Text(), "ab")

	u.giveBack("queued")
	u.showFrame(feature.Frame{Number: 3, Draft: &feature.Draft{Text: "ab"}})
	u.updateComponents()
	u.showFrame(feature.Frame{Number: 4, Draft: &feature.Draft{Text: "ab"}})
	Equal(t, u.editor.Text(), "queued\n\nab")
	Equal(t, *source.updates[0].Draft, feature.Draft{Text: "queued\n\nab", Revision: 1})

	u.showFrame(feature.Frame{Number: 5, Draft: &feature.Draft{Text: "c", Revision: 1}})
	Equal(t, u.editor.Text(), "c")
}

func TestKeysForALateComponentDoNotAnswerAQuestion(t *testing.T) {
	u, _ := newUIWithComponents(t)
	u.showFrame(feature.Frame{Number: 1, Focused: true, WantsKeys: true, Dialog: []string{"game"}})
	pressed := &keyPress{event: input.Event{Key: "up"}}
	u.components.pressed = pressed
	u.giveUpOn(pressed)
	u.typeahead = input.Decode("y\r")
	u.handleInput()

	answer := make(chan feature.Pick, 1)
	q := pith.Question{Title: "Run it?"}
	q.Offer(pith.ChoiceAllow, "Yes")
	u.question = newDialog(&u.look, q, answer)
	u.takeOutcome(pressed, feature.KeyOutcome{}, safeFrame{})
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
		u.showFrame(feature.Frame{Number: number + 1, Above: tall, Below: tall, Footer: tall, Dialog: dialog, Strips: strips})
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

func TestAWaitingQuestionLetsTheUserPauseAfterAComponentsKey(t *testing.T) {
	game := feature.Frame{Number: 1, Focused: true, WantsKeys: true, Dialog: []string{"game"}}
	listener := feature.Frame{Number: 1, WantsKeys: true}
	for name, c := range map[string]struct {
		before  feature.Frame
		outcome feature.KeyOutcome
	}{
		"a listener takes the key":     {listener, feature.KeyOutcome{}},
		"the key closes the component": {game, feature.KeyOutcome{Frame: feature.Frame{Number: 2}}},
		"the key leads to a dialog":    {game, feature.KeyOutcome{Asks: true}},
	} {
		t.Run(name, func(t *testing.T) {
			u, source := newUIWithComponents(t)
			source.outcome = c.outcome
			u.showFrame(c.before)
			u.questions = []*overlay{newDialog(&u.look, pith.Question{Title: "Run it?"}, nil)}
			u.handle(input.Event{Kind: input.Key, Key: "down"})
			<-u.urgent
			u.runPosted()
			Equal(t, u.typedAt.IsZero(), false)
		})
	}
}

func TestCleaningAFrameDoesNotHoldUpTheScreen(t *testing.T) {
	u, source := newUIWithComponents(t)
	cleaning := make(chan struct{})
	goOn := make(chan struct{})
	source.onMask = sync.OnceFunc(func() {
		close(cleaning)
		<-goOn
	})
	go func() {
		canvas{ui: u, source: source}.Draw(feature.Frame{Number: 1, Above: []string{"widget"}})
		u.post(func() { u.hint = "drawn" })
	}()
	<-u.inbox.ready
	u.runPosted() // This would never return if the screen's goroutine did the cleaning.
	<-cleaning
	close(goOn)
	for u.hint == "" {
		<-u.inbox.ready
		u.runPosted()
	}
	Equal(t, u.components.frame.above[0], "widget")
}

func TestASecretIsMaskedInEveryPartOfAFrame(t *testing.T) {
	u, _ := newUIWithComponents(t)
	wrapped := []string{"key hun", "ter2 end"}
	u.showFrame(feature.Frame{
		Number:       1,
		Above:        wrapped,
		Dialog:       wrapped,
		Strips:       []feature.Strip{{Line: wrapped[0]}, {Line: wrapped[1]}},
		ThoughtLabel: "hun\x1b[1mter2",
	})
	frame := u.components.frame
	const want = "key [masked]\n     end"
	Equal(t, strings.Join(frame.above, "\n"), want)
	Equal(t, strings.Join(frame.dialog.rows, "\n"), want)
	Equal(t, frame.strips[0].line+"\n"+frame.strips[1].line, want)
	Equal(t, frame.thoughtLabel, "[masked]")
}
