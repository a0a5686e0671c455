package terminal

import "github.com/pith/pith/llm"

// SideAnswer implements [feature.SideScreen].
func (w *worker) SideAnswer(question string) (grow func(llm.Delta), end func(answer, remark string)) {
	u := w.ui
	w.publish(func() {
		u.unhold() // No picker follows, so Esc need not wait.
		u.side = u.transcript.NewSide(question)
	})
	grow = func(d llm.Delta) { u.post(func() { u.side.Grow(d) }) }
	end = func(answer, remark string) {
		u.post(func() {
			u.side.End(answer, remark)
			u.side = nil
		})
	}
	return grow, end
}
