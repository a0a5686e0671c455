package terminal

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/transcript"
	"github.com/pith/pith/llm"
)

var errSideIsOpen = errors.New("another side question is still open; wait for its answer or stop it, and then ask again")

// sideQuestion is answered beside the worker, so that steering and commands need not wait for it. It is a [feature.SideView].
type sideQuestion struct {
	ui     *ui
	ctx    context.Context
	cancel context.CancelFunc
	// done closes once all that it shows has been posted.
	done chan struct{}

	// answer and activity belong to the screen's goroutine.
	answer   *transcript.Side
	activity activity
}

// AskAside implements [feature.SideScreen].
func (w *worker) AskAside(question string, answer func(context.Context, feature.SideView) error) (stop func(), err error) {
	if w.side != nil {
		if w.side.ctx.Err() == nil {
			return nil, errSideIsOpen
		}
		w.side.stop()
	}
	u := w.ui
	s := &sideQuestion{ui: u, done: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(u.ctx)
	w.side = s
	w.publish(func() {
		s.answer = u.transcript.NewSide(question)
		s.activity.begin("Asking the side question")
		u.side = s
	})
	go u.contain(func() {
		defer close(s.done)
		defer s.cancel()
		w.report(answer(s.ctx, s))
	})
	return s.stop, nil
}

func (s *sideQuestion) stop() {
	s.cancel()
	<-s.done
}

// Busy implements [feature.SideView].
func (s *sideQuestion) Busy(status string) { s.ui.post(func() { s.activity.begin(status) }) }

// Grow implements [feature.SideView].
func (s *sideQuestion) Grow(d llm.Delta) { s.ui.post(func() { s.answer.Grow(d) }) }

// End implements [feature.SideView].
func (s *sideQuestion) End(answer, remark string) {
	s.cancel() // Whoever sees the end may ask the next question.
	s.ui.post(func() {
		s.answer.End(answer, remark)
		s.ui.side = nil
	})
}

// sideRows returns the answer so far with a status line of its own, in about so many rows.
func (u *ui) sideRows(width, room int) []string {
	if u.side == nil {
		return nil
	}
	return append(u.side.answer.Live(room-1), u.side.activity.view(&u.look, width, u.look.hints("app.interrupt", "stops"), feature.Working{})...)
}
