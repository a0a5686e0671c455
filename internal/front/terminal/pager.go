package terminal

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/window"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/editor"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// pager shows the whole conversation with nothing folded, or a feature's page, on the alternate screen.
type pager struct {
	// lines are never empty.
	lines []string
	// page is nil for the conversation.
	page *page
	// raw says that they are the context as the model gets it.
	raw bool
	// held says that the lines are about to be replaced, and are not to be shown yet.
	held bool
	// top is the first row on show: a line, and a row of that line.
	top           position
	width, height int
	// wrapped holds the rows of the lines that have been on show at this width.
	wrapped map[int][]string
	// field is set while a search is being typed.
	field  *editor.Editor
	query  string
	missed bool
	shown  string
}

type position struct{ line, row int }

// openPager starts at the last thing that the transcript folded. With raw, it
// shows the context as the model gets it instead.
func (u *ui) openPager(raw bool) {
	if u.state.session == nil {
		return
	}
	next := &pager{raw: raw}
	if raw {
		next.lines = cells.Clean(window.Describe(u.state.session.Request()), false)
	} else {
		u.expandInto(next)
	}
	if len(next.lines) == 0 {
		u.hint = "There is nothing to expand yet."
		return
	}
	u.showPager(next)
}

func (u *ui) showPager(next *pager) {
	next.resize(u.tty.size())
	if !u.tty.isPaging() {
		u.check(u.tty.page(true))
	}
	u.pager = next
}

func (u *ui) closePager() {
	if u.pager == nil {
		return
	}
	if page := u.pager.page; page != nil && page.answer != nil {
		close(page.answer)
		page.answer = nil
	}
	u.pager = nil
	u.check(u.tty.page(false))
}

// handleInPager takes an event while the pager is open.
func (u *ui) handleInPager(ev input.Event) {
	p := u.pager
	switch {
	case p.page == nil && p.field == nil && ev.Key == "c":
		u.openPager(!p.raw)
	case !p.handle(&u.look, ev):
		if p.page != nil && len(p.page.Actions) > 0 {
			u.hold() // The command may ask something next.
		}
		u.closePager()
	}
}

// statusRows returns how many rows stand below the text.
func (p *pager) statusRows() int {
	if p.page != nil {
		return 2
	}
	return 1
}

func (p *pager) resize(width, height int) {
	height = max(height-p.statusRows(), 1)
	if width != p.width || height != p.height {
		p.width = width
		p.height = height
		p.wrapped = map[int][]string{}
		p.top.row = 0
		p.shown = ""
		p.scroll(0)
	}
}

func (p *pager) rows(line int) []string {
	if p.wrapped[line] == nil {
		p.wrapped[line] = cells.Wrap(p.line(line), p.width, false)
		if len(p.wrapped[line]) == 0 {
			p.wrapped[line] = []string{""}
		}
	}
	return p.wrapped[line]
}

// step moves by rows, as far as there are any, and returns how far that was.
func (p *pager) step(at position, rows int) (position, int) {
	for moved := 0; ; moved++ {
		switch {
		case moved == max(rows, -rows):
			return at, moved
		case rows > 0 && at.row+1 < len(p.rows(at.line)):
			at.row++
		case rows > 0 && at.line+1 < len(p.lines):
			at = position{line: at.line + 1}
		case rows < 0 && at.row > 0:
			at.row--
		case rows < 0 && at.line > 0:
			at = position{at.line - 1, len(p.rows(at.line-1)) - 1}
		default:
			return at, moved
		}
	}
}

// scroll moves the top, and keeps the screen full. But each file of a diff can come
// to the top, since the file there is the one that keys act on.
func (p *pager) scroll(rows int) {
	wanted, _ := p.step(p.top, rows)
	_, below := p.step(wanted, p.height-1)
	p.top, _ = p.step(wanted, below-(p.height-1))
	if p.page == nil || len(p.page.starts) == 0 {
		return
	}
	if lastFile := p.page.starts[len(p.page.starts)-1]; wanted.line < lastFile {
		p.top = wanted
	} else if p.top.line < lastFile {
		p.top = position{line: lastFile}
	}
}

func (p *pager) scrollToEnd() {
	last := len(p.lines) - 1
	p.top, _ = p.step(position{last, len(p.rows(last)) - 1}, 1-p.height)
}

// find moves to the next line, in a direction, that holds the query.
func (p *pager) find(from, direction int) {
	for line := from; line >= 0 && line < len(p.lines); line += direction {
		if p.matches(p.line(line)) {
			p.top = position{line: line}
			p.scroll(0)
			return
		}
	}
	p.missed = true
}

func (p *pager) matches(line string) bool {
	return p.query != "" && strings.Contains(strings.ToLower(plain.Text(line)), strings.ToLower(p.query))
}

// handle takes an event, and reports whether the pager stays open.
func (p *pager) handle(l *look, ev input.Event) bool {
	p.missed = false
	if p.field != nil {
		p.typeSearch(l, ev)
		return true
	}
	if p.page != nil && p.handlePageKey(l, ev) {
		return false
	}
	switch ev.Key {
	case "up", "k":
		p.scroll(-1)
	case "down", "j", "enter":
		p.scroll(1)
	case "pageup", "b":
		p.scroll(-p.height)
	case "pagedown", "space", "f":
		p.scroll(p.height)
	case "home", "g":
		p.top = position{}
	case "end", "shift+g":
		p.scrollToEnd()
	case "/":
		p.field = editor.New(l.keys)
	case "n":
		p.find(p.top.line+1, 1)
	case "shift+n":
		p.find(p.top.line-1, -1)
	}
	return ev.Key != "q" && !l.keys.Is(ev.Key, "tui.select.cancel") && !l.keys.Is(ev.Key, "app.tools.expand")
}

func (p *pager) typeSearch(l *look, ev input.Event) {
	switch {
	case l.keys.Is(ev.Key, "tui.select.cancel"):
		p.field = nil
	case l.keys.Is(ev.Key, "tui.select.confirm"):
		p.query = transcript.OneLine(p.field.Text())
		p.field = nil
		p.find(p.top.line, 1)
		if p.missed {
			p.missed = false
			p.find(p.top.line, -1)
		}
	default:
		p.field.Handle(ev)
	}
}

// view returns the bytes of a frame, or none if nothing has changed. A row that
// is continued runs into the next, so that a copy of a long line has no break.
// Asked says that a question waits for the pager to close.
func (p *pager) view(l *look, width, height int, asked bool) string {
	if p.held {
		return ""
	}
	p.resize(width, height)
	var b strings.Builder
	b.WriteString(beginFrame + "\x1b[H\x1b[2J")
	at := p.top
	for i, moved := 0, 1; i < p.height && moved > 0; i++ {
		row := p.rows(at.line)[at.row]
		if p.matches(row) {
			row = l.Reverse(row)
		}
		b.WriteString(row)
		at, moved = p.step(at, 1)
		if i+1 < p.height && (at.row == 0 || cells.Width(row) < width) {
			b.WriteString("\r\n")
		}
	}
	status := p.status(l, width, asked)
	for i, row := range status {
		fmt.Fprintf(&b, "\x1b[%dH%s", max(height-len(status)+1+i, 1), cells.Clip(row, max(width-1, 1)))
	}
	b.WriteString(endFrame)
	if b.String() == p.shown {
		return ""
	}
	p.shown = b.String()
	return p.shown
}

// status returns the rows below the text.
func (p *pager) status(l *look, width int, asked bool) []string {
	badge := fmt.Sprintf("line %d of %d", p.top.line+1, len(p.lines))
	switch {
	case p.missed:
		badge = l.Paint(theme.Warning, "no more matches")
	case asked:
		badge = l.Paint(theme.Warning, "a question waits")
	}
	badge = l.Reverse(" "+badge+" ") + " "
	otherView := "context"
	if p.raw {
		otherView = "transcript"
	}
	rows := []string{badge + l.dim("q closes · c "+otherView+" · ↑↓ space b scroll · / n N search")}
	if p.page != nil {
		rows = []string{badge + p.page.place(l, p.top.line, width-cells.Width(badge)), l.pack(p.page.hints(l), width)[0]}
	}
	if p.field != nil {
		rows[len(rows)-1] = "/" + transcript.OneLine(p.field.Text()) + l.Reverse(" ")
	}
	return rows
}
