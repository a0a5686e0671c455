package terminal

import (
	"fmt"
	"io"
	"slices"

	"github.com/pith/pith/internal/front/terminal/cells"
)

const (
	beginFrame = "\x1b[?2026h\x1b[?25l" // This holds the screen, and hides the cursor.
	endFrame   = "\x1b[?2026l"
	showCursor = "\x1b[?25h"
	wrapOff    = "\x1b[?7l"
	wrapOn     = "\x1b[?7h"
	eraseLine  = "\x1b[2K"
	// eraseBelow works from the next row: tmux takes an erase that starts in the
	// top row for a cleared screen, and copies that into its history.
	eraseBelow = "\r\n\x1b[J\x1b[A"
)

// live is the part of the screen that can still change.
type live struct {
	// rows are no wider than the terminal, and fewer than its height.
	rows                 []string
	cursorRow, cursorCol int
	hidesCursor          bool
}

func (v *live) equals(other live) bool {
	sameCursor := v.cursorRow == other.cursorRow && v.cursorCol == other.cursorCol && v.hidesCursor == other.hidesCursor
	return sameCursor && slices.Equal(v.rows, other.rows)
}

// painter writes finished lines into the terminal's own scrollback, and keeps
// the live rows below them. A finished line is written once, as it is: it is
// never measured, so the terminal's idea of its width cannot disturb anything.
type painter struct {
	out io.Writer
	// reflows says that the terminal wraps its lines anew when it is resized.
	reflows       bool
	shown         live
	width, height int
	frame         []byte
}

// paint adds the finished lines and replaces the live rows, in one write.
func (p *painter) paint(finished []string, next live, width, height int) error {
	resized := width != p.width || height != p.height
	old := p.shown
	if len(finished) == 0 && !resized && old.equals(next) {
		return nil
	}
	b := move(append(p.frame[:0], beginFrame+"\r"...), p.rowsAboveCursor(width), 'A')
	if len(finished) > 0 || resized || len(next.rows) == 0 {
		// Even without live rows: another program may have left its last line open.
		b = append(b, eraseLine+eraseBelow...)
		old.rows = nil
	}
	for _, line := range finished {
		b = append(append(b, line...), "\r\n"...)
	}
	b = append(b, wrapOff...) // A row that is wider than it measures must not become two.
	for i, row := range next.rows {
		if i > 0 {
			b = append(b, "\r\n"...)
		}
		if i >= len(old.rows) || old.rows[i] != row {
			b = append(append(b, eraseLine...), row...)
		}
	}
	if len(old.rows) > len(next.rows) {
		b = append(b, eraseBelow...)
	}
	b = move(append(b, wrapOn+"\r"...), len(next.rows)-1-next.cursorRow, 'A')
	b = move(b, next.cursorCol, 'C')
	if !next.hidesCursor {
		b = append(b, showCursor...)
	}
	b = append(b, endFrame...)
	p.frame = b
	p.shown = next
	p.width = width
	p.height = height
	_, err := p.out.Write(p.frame)
	return err
}

// forget is for when others have written below the live rows.
func (p *painter) forget() {
	p.shown = live{}
	p.width = 0
}

// rowsAboveCursor counts the live rows above the cursor as they are now, after
// a narrower terminal has wrapped them.
func (p *painter) rowsAboveCursor(width int) int {
	if width >= p.width || !p.reflows || len(p.shown.rows) == 0 {
		return p.shown.cursorRow
	}
	count := 0
	for _, row := range p.shown.rows[:p.shown.cursorRow] {
		count += max(len(cells.Wrap(row, width, false)), 1)
	}
	// A cursor at the end of its row stays at the end of the row's last part.
	column := p.shown.cursorCol
	for _, part := range cells.Wrap(p.shown.rows[p.shown.cursorRow], width, false) {
		column -= cells.Width(part)
		if column < 0 {
			return count
		}
		count++
	}
	return max(count-1, p.shown.cursorRow)
}

func move(b []byte, cells int, direction byte) []byte {
	if cells <= 0 {
		return b
	}
	return fmt.Appendf(b, "\x1b[%d%c", cells, direction)
}
