package markdown

import (
	"strings"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

const (
	gutter    = 2 // This many cells lie between two columns.
	minColumn = 8 // A column is not squeezed below this width.
)

// A column is the alignment of a table's column, and what its cells need.
type column struct {
	centred, right   bool
	widest, longWord int
}

func (c *column) measure(styled string) {
	c.widest = max(c.widest, cells.Width(styled))
	for word := range strings.SplitSeq(styled, " ") {
		c.longWord = max(c.longWord, cells.Width(word))
	}
}

// A layout holds the widths of a table's columns. It has none if the table cannot fit.
type layout struct {
	widths []int
	wraps  bool
}

// fit shares out room: first so that no word is cut, then so that no cell wraps.
func fit(columns []column, room int) *layout {
	l := &layout{widths: make([]int, len(columns))}
	room -= gutter * (len(columns) - 1)
	for i, c := range columns {
		l.widths[i] = min(max(c.widest, 1), minColumn)
		room -= l.widths[i]
	}
	if room < 0 {
		return &layout{}
	}
	room = l.widen(room, func(i int) int { return columns[i].longWord })
	l.widen(room, func(i int) int { return columns[i].widest })
	for i, c := range columns {
		l.wraps = l.wraps || c.widest > l.widths[i]
	}
	return l
}

// widen gives room, cell by cell, to the narrowest column that wants more, and
// returns what is left.
func (l *layout) widen(room int, wants func(column int) int) int {
	for ; room > 0; room-- {
		narrowest := -1
		for i, width := range l.widths {
			if width < wants(i) && (narrowest < 0 || width < l.widths[narrowest]) {
				narrowest = i
			}
		}
		if narrowest < 0 {
			break
		}
		l.widths[narrowest]++
	}
	return room
}

// draw returns the lines of a row. There are no borders, so where cells wrap an
// empty line keeps the rows apart.
func (t *table) draw(r row, l *layout) (lines []string) {
	if l.widths == nil {
		return []string{t.opts.paint("", r.source)}
	}
	wrapped := make([][]string, len(l.widths))
	height := 0
	for i, width := range l.widths {
		if r.kind == ruleRow {
			wrapped[i] = []string{t.opts.paint(theme.MdHr, strings.Repeat("─", width))}
		} else {
			for _, part := range r.cells[i] {
				wrapped[i] = append(wrapped[i], cells.Wrap(part, width, true)...)
			}
		}
		height = max(height, len(wrapped[i]))
	}
	if l.wraps && r.kind == laterRow {
		lines = append(lines, "")
	}
	for y := range height {
		if line := t.join(wrapped, y, l); line != "" {
			lines = append(lines, t.indent+line)
		}
	}
	return lines
}

// join puts line y of each cell in its column, with no spaces after the last.
func (t *table) join(wrapped [][]string, y int, l *layout) string {
	var out strings.Builder
	padding := 0
	for i, cell := range wrapped {
		if y >= len(cell) || cell[y] == "" {
			padding += l.widths[i] + gutter
			continue
		}
		spare := max(l.widths[i]-cells.Width(cell[y]), 0)
		before := 0
		if t.columns[i].right {
			before = spare
		} else if t.columns[i].centred {
			before = spare / 2
		}
		out.WriteString(strings.Repeat(" ", padding+before))
		out.WriteString(cell[y])
		padding = spare - before + gutter
	}
	return out.String()
}
