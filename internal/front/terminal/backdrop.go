package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/front/terminal/cells"
)

// backdrop is the main screen as it is drawn behind the overlays of extensions. Lines in the scrollback
// cannot be drawn over and restored, so overlays use the alternate screen, with a copy of the last lines.
type backdrop struct {
	// recent are the last finished lines.
	recent []string
	// held are the finished lines that the main screen has yet to get.
	held []string
	// shown is the alternate screen as it was last drawn, at this width. It has no rows if that is not known.
	shown live
	width int
}

// recentLines is more than a screen is tall.
const recentLines = 300

func (b *backdrop) remember(lines []string) {
	b.recent = append(b.recent, lines[max(len(lines)-recentLines, 0):]...)
	if len(b.recent) > 2*recentLines {
		b.recent = slices.Delete(b.recent, 0, len(b.recent)-recentLines)
	}
}

// showsOverlays reports whether overlays are on the screen. They give way to pith's own questions and pickers.
func (u *ui) showsOverlays() bool {
	return len(u.components.frame.strips) > 0 && !u.components.dismissing && u.dialog() == nil
}

// paintMain paints the main screen, with the lines that were finished while overlays hid it.
func (u *ui) paintMain(finished []string, v live, width, height int) error {
	b := &u.backdrop
	if u.tty.isPaging() {
		u.check(u.tty.page(false))
		u.painter.shown.hidesCursor = false // Leaving the alternate screen shows it.
	}
	finished = append(b.held, finished...)
	b.held = nil
	b.shown = live{}
	return u.painter.paint(finished, v, width, height)
}

func (u *ui) paintOverlays(finished []string, v live, width, height int) error {
	b := &u.backdrop
	b.held = append(b.held, finished...)
	if !u.tty.isPaging() {
		u.check(u.tty.page(true))
		b.shown = live{}
	}
	screen := b.compose(v, width, height)
	for _, s := range u.components.frame.strips {
		screen.cover(s, width)
	}
	if hint := u.lateHint(); hint != "" {
		screen.rows[height-1] = cells.Clip(hint, width)
	} else if u.hint != "" && u.components.hasFocus() {
		screen.rows[height-1] = cells.Clip(u.hintRow(), width)
	}
	return u.tty.write(b.change(screen, width))
}

// compose returns a whole screen with the last finished lines, and the live rows below them.
func (b *backdrop) compose(v live, width, height int) live {
	room := height - len(v.rows)
	var above []string
	for i := len(b.recent) - 1; i >= 0 && len(above) < room; i-- {
		line := b.recent[i]
		end := line[cells.LastRows(line, room, width):]
		above = append(cells.Wrap(end, width, false), above...)
	}
	above = above[max(len(above)-room, 0):]
	v.rows = slices.Concat(above, v.rows, make([]string, max(room-len(above), 0)))
	v.cursorRow += len(above)
	return v
}

// cover draws a row of an overlay over a whole screen.
func (v *live) cover(s strip, width int) {
	if s.row < 0 || s.row >= len(v.rows) || s.column < 0 || s.column >= width || s.width <= 0 {
		return
	}
	v.rows[s.row] = cells.Cover(v.rows[s.row], s.line, s.column, min(s.width, width-s.column))
	if s.cursor != noCursor {
		v.cursorRow = s.row
		v.cursorCol = min(s.column+s.cursor, width-1)
		v.hidesCursor = false
	}
}

// change returns the bytes that turn the alternate screen into next.
func (b *backdrop) change(next live, width int) string {
	old := b.shown
	if width != b.width || len(old.rows) != len(next.rows) {
		old = live{}
	}
	b.shown = next
	b.width = width
	if old.equals(next) {
		return ""
	}
	var out strings.Builder
	out.WriteString(beginFrame + wrapOff)
	for i, row := range next.rows {
		if i >= len(old.rows) || old.rows[i] != row {
			fmt.Fprintf(&out, "\x1b[%dH%s%s", i+1, eraseLine, row)
		}
	}
	fmt.Fprintf(&out, "%s\x1b[%d;%dH", wrapOn, next.cursorRow+1, next.cursorCol+1)
	if !next.hidesCursor {
		out.WriteString(showCursor)
	}
	out.WriteString(endFrame)
	return out.String()
}
