package terminal

import (
	"context"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
)

// typingPause is how long a question waits after a key in the editor, so that
// keys meant for a draft do not answer it.
const typingPause = time.Second

// ask implements [pith.Options.Ask]. Unlike a command's dialog, such a question
// comes at any time, and waits for its turn.
func (u *ui) ask(ctx context.Context, q pith.Question) (string, error) {
	answer := make(chan feature.Pick, 1)
	var dialog *overlay
	u.post(func() {
		dialog = u.newDialog(q, answer)
		u.questions = append(u.questions, dialog)
		if u.activity.running {
			u.alert("pith has a question")
		}
	})
	defer u.post(func() { u.questions = slices.DeleteFunc(u.questions, func(o *overlay) bool { return o == dialog }) })
	select {
	case pick, ok := <-answer:
		if !ok {
			return "", feature.ErrDismissed
		}
		return answerTo(q.Choices, pick), nil
	case <-ctx.Done():
		return "", ctx.Err()
	case <-u.ctx.Done():
		return "", u.ctx.Err()
	}
}

// newDialog puts a body that a dialog would cut short into the transcript.
func (u *ui) newDialog(q pith.Question, answer chan<- feature.Pick) *overlay {
	q.Body = q.BodyWithoutDiffs()
	if width, height := u.tty.size(); len(bodyRows(&u.look, q.Body, width)) > (height-dialogMargin)/3 {
		u.transcript.Flush() // The body must not wait for a renderer.
		u.transcript.Print(q.Body)
		q.Body = ""
	}
	dialog := newDialog(&u.look, q, answer)
	coloured := u.transcript.Diffs(q.Diffs...)
	dialog.abridgeDiffs = func(room int) ([]string, int) { return u.transcript.Abridge(coloured, room) }
	return dialog
}

// expandQuestion opens the pager on a question's diff, or else on the conversation that has led to the question.
func (u *ui) expandQuestion(dialog *overlay) {
	if len(dialog.diffs) == 0 {
		u.openPager(false)
		return
	}
	u.openPage(&pager{page: &page{Page: feature.Page{Title: dialog.Title, Diffs: dialog.diffs}}})
}

// dialogMargin is the most that stands above a dialog.
const dialogMargin = 8

func answerTo(choices []string, pick feature.Pick) string {
	if len(choices) > 0 {
		return choices[pick.Index]
	}
	return pick.Query
}

// presentQuestion opens the first question that waits, once the keyboard is free for it.
func (u *ui) presentQuestion() {
	if !slices.Contains(u.questions, u.question) {
		u.question = nil
	}
	keyboardIsFree := u.overlay == nil && u.pager == nil && time.Since(u.typedAt) >= typingPause && !u.components.awaitsAnswer()
	if u.question == nil && len(u.questions) > 0 && keyboardIsFree {
		u.question = u.questions[0]
	}
}

// dialog returns what stands in the editor's place, or nil.
func (u *ui) dialog() *overlay {
	if u.overlay != nil {
		return u.overlay
	}
	return u.question
}
