package terminal

import (
	"io"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
)

func TestKeysInADialogWithChoices(t *testing.T) {
	var allowFirst, refuseFirst pith.Question
	allowFirst.Offer(pith.ChoiceAllow, "Allow")
	allowFirst.Offer(pith.ChoiceRefuse, "Refuse")
	refuseFirst.Offer(pith.ChoiceRefuse, "Keep")
	refuseFirst.Offer(pith.ChoiceAllow, "Delete")
	const open = "still open"
	for _, c := range []struct {
		name       string
		q          pith.Question
		keys, want string
	}{
		{"Enter alone", allowFirst, "<enter><enter>", open},
		{"Enter alone on a refusal", refuseFirst, "<enter>", "Keep"},
		{"Enter alone on choices without kinds", pith.Question{Choices: []string{"Yes", "No"}}, "<enter>", open},
		{"a yes without Enter", allowFirst, "y", open},
		{"a sentence that starts as a yes", allowFirst, "you must not<enter>", open},
		{"a yes that is erased", allowFirst, "y<backspace><enter>", open},
		{"a pasted yes with its line end", allowFirst, "<=y\n>", open},
		{"a no after an arrow", allowFirst, "<down>no<enter>", "Refuse"},
		{"a wrong answer after an arrow", allowFirst, "<down>stop<enter><enter>", open},
		{"a yes after a wrong answer", allowFirst, "what<enter>y<enter>", "Allow"},
		{"a number", refuseFirst, "2<enter>", "Delete"},
		{"down", allowFirst, "<down><enter>", "Allow"},
		{"up", allowFirst, "<up><enter>", "Refuse"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := &newUI(t, io.Discard).look
			answer := make(chan feature.Pick, 1)
			dialog := newDialog(l, c.q, answer)
			got := open
			for _, ev := range keysOf(c.keys) {
				if dialog.handle(l, ev) {
					got = answerTo(c.q.Choices, <-answer)
					break
				}
				dialog.view(l, 20, 6) // no state may be one that cannot be drawn
			}
			Equal(t, got, c.want)
		})
	}
}
