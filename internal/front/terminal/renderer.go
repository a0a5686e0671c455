package terminal

import (
	"time"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
)

// sharedTranscript implements [feature.Transcript].
type sharedTranscript struct{ ui *ui }

// UseRenderer implements [feature.Transcript].
func (s sharedTranscript) UseRenderer(r feature.Renderer, log *history.Log) {
	s.ui.post(func() { s.ui.transcript.UseRenderer(r, log, s.ui.spawn) })
}

// AddEntry implements [feature.Transcript].
func (s sharedTranscript) AddEntry(log *history.Log, entry *history.Entry) {
	s.ui.post(func() { s.ui.transcript.Entry(log, entry) })
}

// Redraw implements [feature.Transcript].
func (s sharedTranscript) Redraw(callID string) {
	s.ui.post(func() { s.ui.transcript.Redraw(callID) })
}

// drawingPause is how long the pager stays empty for the extensions' drawings, so that it need not change before the user's eyes.
const drawingPause = 200 * time.Millisecond

// expandInto gives a pager the conversation with nothing folded. What extensions draw of it may come later.
func (u *ui) expandInto(p *pager) {
	var opened position
	replace := func(lines []string, start int) {
		p.held = false
		if len(lines) == 0 {
			return
		}
		if p.top == opened {
			p.top = position{line: start}
		}
		p.lines = lines
		p.top = position{line: min(p.top.line, len(lines)-1)}
		p.wrapped = map[int][]string{}
		p.scroll(0)
	}
	p.lines, p.top.line, p.held = u.transcript.Expand(u.state.session.Messages(), replace)
	if !p.held {
		return
	}
	if len(p.lines) == 0 {
		p.lines = []string{""}
		p.top.line = 0
	}
	p.resize(u.tty.size())
	opened = p.top
	time.AfterFunc(drawingPause, func() { u.post(func() { p.held = false }) })
}
