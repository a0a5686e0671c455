package markdown

import (
	"slices"
	"unicode/utf8"

	"github.com/pith/pith/internal/front/terminal/cells"
)

// maxStyled is the length up to which an unfinished line is styled anew for
// each frame. A longer line shows only its end, unstyled.
const maxStyled = 8 << 10

// Pending returns the last maxRows rows of what is not final yet, wrapped at
// width as a terminal would. Its cost does not grow with the text.
func (s *Stream) Pending(maxRows, width int) []string {
	if maxRows <= 0 {
		return nil
	}
	width = max(width, 1)
	var rows []string
	for _, line := range slices.Backward(s.pendingLines(maxRows, width)) {
		if len(rows) >= maxRows {
			break
		}
		wrapped := cells.Wrap(line, width, false)
		slices.Reverse(wrapped)
		rows = append(rows, wrapped...)
	}
	rows = rows[:min(len(rows), maxRows)]
	slices.Reverse(rows)
	return rows
}

func (s *Stream) pendingLines(maxRows, width int) (lines []string) {
	unfinished := s.cleaner.Unfinished()
	if len(unfinished) > maxStyled {
		return []string{s.opts.paint("", s.tail.lastRows(unfinished, maxRows, width))}
	}
	line := string(unfinished)
	switch {
	case s.fence != nil && line != "":
		if styled, place := s.fence.line(line, false); place != pastFence {
			return []string{styled}
		}
	case s.header != "":
		lines = []string{s.opts.inline(s.header, "")}
	case s.table != nil && s.table.accepts(line):
		return s.table.preview(line, maxRows)
	case s.table != nil:
		lines = s.table.preview("", maxRows)
	}
	if isBlank(line) {
		return lines
	}
	for _, blank := range s.blanks[max(len(s.blanks)-maxRows, 0):] {
		lines = append(lines, blank[:min(len(blank), width)])
	}
	return append(lines, s.opts.block(s.context.parse(line)))
}

// A tail remembers where the last rows of a long line start, so that the rows
// before them are measured once and not for each frame.
type tail struct{ start, rows, width int }

// lastRows returns the end of line that fills at least this many rows.
func (t *tail) lastRows(line []byte, rows, width int) string {
	if width != t.width || rows > t.rows || t.start > len(line) {
		*t = tail{rows: rows, width: width}
	}
	t.start += cells.LastRows(t.rest(line), t.rows, width)
	// Characters without width fill no rows, however many there are.
	const maxBytesInCell = 64
	if (len(line)-t.start)/maxBytesInCell/width > t.rows {
		t.start = len(line) - maxBytesInCell*width*t.rows
	}
	return t.rest(line)
}

// rest returns line from start on. A backspace may have rewritten the line
// since start was set, leaving that inside a character.
func (t *tail) rest(line []byte) string {
	for t.start < len(line) && !utf8.RuneStart(line[t.start]) {
		t.start++
	}
	return string(line[t.start:])
}
