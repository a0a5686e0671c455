package editor

import (
	"cmp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// View is the visible part of the draft.
type View struct {
	// Rows are plain text. There is at least one.
	Rows []string
	// Selected has the range of bytes that is selected in a row, by the index of the row.
	Selected map[int][2]int
	// CursorRow is an index into Rows. CursorCol counts cells, and is less
	// than the width.
	CursorRow, CursorCol int
	// Above and Below count the rows that are scrolled out of view.
	Above, Below int
}

// A row is the range of the text that is shown on one line of the screen.
type row struct {
	start, end int
	// wrapped is set if the next row continues this one. The offset end then belongs to that row.
	wrapped bool
}

// View wraps the draft at words to rows of at most width cells, and returns at
// most maxRows around the cursor. Keys that move by rows go by the last View.
func (e *Editor) View(width, maxRows int) View {
	e.width = max(width, 1)
	e.height = max(maxRows, 1)
	rows := e.layout()
	at := rowOf(rows, e.cursor)
	// Scroll as little as is needed to show the cursor.
	e.top = min(e.top, at, len(rows)-e.height)
	e.top = max(e.top, at-e.height+1, 0)
	shown := rows[e.top:min(len(rows), e.top+e.height)]
	view := View{
		CursorRow: at - e.top,
		CursorCol: min(e.cells(rows[at].start, e.cursor), e.width-1),
		Above:     e.top,
		Selected:  map[int][2]int{},
		Below:     len(rows) - e.top - len(shown),
	}
	for i, r := range shown {
		from, to, ok := e.selectedIn(r)
		if !ok {
			view.Rows = append(view.Rows, strings.TrimRight(e.glyphs(r.start, r.end), " "))
			continue
		}
		before := e.glyphs(r.start, from)
		selected := cmp.Or(e.glyphs(from, to), " ")
		view.Rows = append(view.Rows, before+selected+strings.TrimRight(e.glyphs(to, r.end), " "))
		view.Selected[i] = [2]int{len(before), len(before) + len(selected)}
	}
	return view
}

func (e *Editor) glyphs(from, to int) string {
	var line strings.Builder
	for u := range units(e.text, from, to) {
		text, _ := e.glyph(u)
		line.WriteString(text)
	}
	return line.String()
}

// layout wraps the text. It keeps the last column for the cursor, or for the
// blank at which a row breaks.
func (e *Editor) layout() []row {
	var rows []row
	// The row being filled begins at start, and has used this many cells.
	var start, used int
	// breakAt is the last offset at which that row may break.
	var breakAt, usedAtBreak int
	for u := range units(e.text, 0, len(e.text)) {
		first := e.text[u.start]
		if first == '\n' {
			rows = append(rows, row{start: start, end: u.start})
			start = u.end
			used = 0
			continue
		}
		_, cells := e.glyph(u)
		isBlank := first == ' ' || first == '\t'
		room := e.width - 1
		if isBlank {
			room = e.width
		}
		// Wide scripts break anywhere, and a marker is a word.
		if cells > 1 && !isBlank {
			breakAt = u.start
			usedAtBreak = used
		}
		for used > 0 && used+cells > room {
			if breakAt <= start || isBlank {
				breakAt = u.start
				usedAtBreak = used
			}
			rows = append(rows, row{start: start, end: breakAt, wrapped: true})
			start = breakAt
			used -= usedAtBreak
		}
		used += cells
		if isBlank || cells > 1 {
			breakAt = u.end
			usedAtBreak = used
		}
	}
	return append(rows, row{start: start, end: len(e.text)})
}

// glyph returns how a unit is shown: harmless, visible, and within the width.
func (e *Editor) glyph(u unit) (text string, cells int) {
	text = e.text[u.start:u.end]
	r, _ := utf8.DecodeRuneInString(text)
	switch {
	case text[0] == markerByte:
		text = ansi.Truncate(e.pasteOf(text).label, e.width, "…")
	case r == '\t':
		text = "    "[:min(4, e.width)]
	case r < ' ':
		return string('␀' + r), 1
	case unicode.IsControl(r):
		return "\uFFFD", 1
	case len(text) == 1:
		return text, 1
	case unicode.In(r, unicode.M, unicode.Cf, unicode.Zl, unicode.Zp):
		return "\uFFFD", 1 // This character would join or reorder its neighbours.
	}
	cells = ansi.StringWidth(text)
	switch {
	case cells == 0:
		return "\uFFFD", 1
	case cells > e.width:
		return "…", 1
	}
	return text, cells
}

func (e *Editor) cells(from, to int) (total int) {
	for u := range units(e.text, from, to) {
		_, cells := e.glyph(u)
		total += cells
	}
	return total
}

func rowOf(rows []row, offset int) int {
	return sort.Search(len(rows), func(i int) bool { return rows[i].start > offset }) - 1
}

// moveRows moves the cursor down by n rows or as far as it can, aiming for the
// column where a series of such moves began. It reports whether it moved.
func (e *Editor) moveRows(n int, last gesture) bool {
	rows := e.layout()
	from := rowOf(rows, e.cursor)
	to := min(max(from+n, 0), len(rows)-1)
	if to == from {
		return false
	}
	if last != movedRow {
		e.column = e.cells(rows[from].start, e.cursor)
	}
	e.cursor = rows[to].start
	e.last = movedRow
	column := 0
	for u := range units(e.text, rows[to].start, rows[to].end) {
		_, cells := e.glyph(u)
		column += cells
		reachesNextRow := rows[to].wrapped && u.end == rows[to].end
		if column > e.column || reachesNextRow {
			break
		}
		e.cursor = u.end
	}
	return true
}
