package terminal

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// pageGap is the least time between two readings of a page that changes.
const pageGap = 100 * time.Millisecond

// page is the part of a [pager] that it has only while it shows a feature's page.
type page struct {
	feature.Page
	// starts are the lines at which the files of a diff begin.
	starts []int
	// transcript colours a file when it first comes into view.
	transcript   *transcript.Transcript
	conversation *transcript.Conversation
	// answer gets the action that closes the page, or is closed. It is nil if nobody waits.
	answer chan<- feature.Pick
}

// Page implements [feature.Terminal].
func (w *worker) Page(ctx context.Context, shown feature.Page) (feature.Pick, error) {
	u := w.ui
	answer := make(chan feature.Pick, 1)
	p := &pager{page: &page{Page: shown, answer: answer}}
	fill := p.read()
	w.publish(func() {
		u.unhold()
		u.activity.begin("")
		u.openPage(p)
		fill()
	})
	changed := shown.Changed
	var rested <-chan time.Time
	for {
		select {
		case pick, ok := <-answer:
			if !ok {
				return pick, feature.ErrDismissed
			}
			return pick, nil
		case _, open := <-changed:
			u.post(p.read())
			changed = nil
			if open {
				rested = time.After(pageGap)
			}
		case <-rested:
			changed = shown.Changed
		case <-ctx.Done():
			u.post(u.closePager)
			return feature.Pick{}, ctx.Err()
		}
	}
}

// read asks a page for what it has now, and returns what puts that into the pager on the screen's goroutine.
func (p *pager) read() (fill func()) {
	switch {
	case p.page.Text != nil:
		lines := cells.Clean(p.page.Text(), true)
		return func() { p.follow(lines) }
	case p.page.Messages != nil:
		messages := p.page.Messages()
		return func() { p.follow(p.page.conversation.Lines(messages)) }
	}
	return func() {}
}

// openPage shows a pager that has a page.
func (u *ui) openPage(p *pager) {
	g := p.page
	g.transcript = u.transcript
	g.conversation = u.transcript.NewConversation()
	next := 0
	for i, diff := range g.Diffs {
		g.starts = append(g.starts, next)
		if i <= g.Start {
			p.top.line = next
		}
		next += transcript.DiffHeight(diff) + 1
	}
	p.lines = make([]string, max(next-1, 1))
	u.showPager(p)
}

// line returns one of the lines. The lines of a file in a diff are empty until the first of them is asked for.
func (p *pager) line(index int) string {
	if g := p.page; g != nil {
		if file := g.file(index); file >= 0 && p.lines[g.starts[file]] == "" {
			copy(p.lines[g.starts[file]:], g.transcript.Diffs(g.Diffs[file]).Lines)
		}
	}
	return p.lines[index]
}

// follow replaces the lines. If their end was in view, it stays so.
func (p *pager) follow(lines []string) {
	_, below := p.step(p.top, p.height)
	atEnd := below < p.height
	p.lines = lines
	if len(lines) == 0 {
		p.lines = []string{""}
	}
	clear(p.wrapped)
	if atEnd || p.top.line >= len(p.lines) {
		p.scrollToEnd()
	}
	p.top.row = min(p.top.row, len(p.rows(p.top.line))-1)
}

// file returns the index of the file that a line belongs to, or -1 if the page has no files.
func (g *page) file(line int) int {
	next, _ := slices.BinarySearch(g.starts, line+1)
	return next - 1
}

// handlePageKey takes the keys that only a page has, and reports whether one of them has closed it.
func (p *pager) handlePageKey(l *look, ev input.Event) (closed bool) {
	g := p.page
	file := g.file(p.top.line)
	for _, action := range g.Actions {
		if l.keys.Is(ev.Key, action.Binding) {
			g.answer <- feature.Pick{Index: file, Action: action}
			g.answer = nil
			return true
		}
	}
	if file < 0 {
		return false
	}
	switch ev.Key {
	case "right", "tab", "]":
		p.top = position{line: g.starts[min(file+1, len(g.starts)-1)]}
	case "left", "shift+tab", "[":
		if p.top == (position{line: g.starts[file]}) {
			file = max(file-1, 0)
		}
		p.top = position{line: g.starts[file]}
	}
	return false
}

// place says where in the page a line is. Where room is short, the folder of a file is left out.
func (g *page) place(l *look, line, room int) string {
	place := l.Bold(transcript.OneLine(g.Title))
	if len(g.starts) < 2 {
		return place
	}
	file := g.file(line)
	place += l.dim(fmt.Sprintf(" · %d/%d ", file+1, len(g.starts)))
	name := transcript.OneLine(g.Diffs[file].Path)
	if cells.Width(place+name) >= room {
		name = path.Base(name)
	}
	return place + name
}

// hints name the keys, with those first that matter most where room is short.
func (g *page) hints(l *look) []string {
	hints := []string{l.dim("q closes")}
	for _, action := range g.Actions {
		hints = append(hints, l.hints(action.Binding, action.Verb)...)
	}
	if len(g.starts) > 1 {
		hints = append(hints, l.dim("←→ files"))
	}
	return append(hints, l.dim("↑↓ space b scroll"), l.dim("/ n N search"))
}
