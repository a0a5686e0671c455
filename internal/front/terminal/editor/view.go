package editor

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// View is the part of the draft that is on show.
type View struct {
	// Rows are plain text. There is at least one.
	Rows []string
	// CursorRow is an index into Rows. CursorCol counts cells, and is less
	// than the width.
	CursorRow, CursorCol int
	// Above and Below count the rows that are scrolled out of view.
	Above, Below int
}

// A row is the range of the text that is shown on one line of the screen.
type row struct {
	start, end int
	wrapped    bool // the next row continues it, so end is a place in that row
}

// View wraps the draft at words to rows of at most width cells, and returns at
// most maxRows around the cursor. Keys that move by rows go by the last View.
func (e *Editor) View(width, maxRows int) View {
	e.width = max(width, 1)
	e.height = max(maxRows, 1)
	rows := e.layout()
	at := rowOf(rows, e.cursor)
	e.top = max(0, min(e.top, at, len(rows)-e.height), at-e.height+1)
	shown := rows[e.top:min(len(rows), e.top+e.height)]
	view := View{
		CursorRow: at - e.top,
		CursorCol: min(e.cells(rows[at].start, e.cursor), e.width-1),
		Above:     e.top,
		Below:     len(rows) - e.top - len(shown),
	}
	for _, r := range shown {
		var line strings.Builder
		for u := range units(e.text, r.start, r.end) {
			text, _ := e.glyph(u)
			line.WriteString(text)
		}
		view.Rows = append(view.Rows, strings.TrimRight(line.String(), " "))
	}
	return view
}

// layout wraps the text. It keeps the last column for the cursor, or for the
// blank at which a row breaks.
func (e *Editor) layout() []row {
	var rows []row
	var start, used int      // of the row being filled
	var word, beforeWord int // the last place to break it, and the cells up to there
	for u := range units(e.text, 0, len(e.text)) {
		first := e.text[u.start]
		if first == '\n' {
			rows = append(rows, row{start, u.start, false})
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
			word = u.start
			beforeWord = used
		}
		for used > 0 && used+cells > room {
			if word <= start || isBlank {
				word = u.start
				beforeWord = used
			}
			rows = append(rows, row{start, word, true})
			start = word
			used = used - beforeWord
		}
		used += cells
		if isBlank || cells > 1 {
			word = u.end
			beforeWord = used
		}
	}
	return append(rows, row{start, len(e.text), false})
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
		return "\uFFFD", 1 // it would join or reorder its neighbours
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
	e.cursor, e.last = rows[to].start, movedRow
	column := 0
	for u := range units(e.text, rows[to].start, rows[to].end) {
		_, cells := e.glyph(u)
		column += cells
		if column > e.column || rows[to].wrapped && u.end == rows[to].end {
			break
		}
		e.cursor = u.end
	}
	return true
}
