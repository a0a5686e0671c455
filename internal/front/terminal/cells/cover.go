package cells

import "strings"

// Cover returns row with top in place of the cells from column on. Top is cut or padded
// to width, and a wide character that an edge would halve becomes a space. Neither has tabs.
func Cover(row, top string, column, width int) string {
	covered := pad(slice(row, 0, column), column) + pad(slice(top, 0, width), width)
	return covered + slice(row, column+width, Width(row))
}

func pad(line string, width int) string {
	return line + strings.Repeat(" ", max(width-Width(line), 0))
}

// slice returns the cells of line between two columns, as a line of its own.
func slice(line string, from, to int) string {
	var out strings.Builder
	var wanted, written style
	for column := 0; line != "" && column < to; {
		size, cells := measureFirst(line, column)
		piece := line[:size]
		line = line[size:]
		start := column
		column += cells
		if cells == 0 || column <= from {
			wanted.follow(piece)
			continue
		}
		if start < from || column > to {
			piece = strings.Repeat(" ", min(column, to)-max(start, from))
		}
		written.change(&out, wanted)
		written = wanted
		out.WriteString(piece)
	}
	written.change(&out, style{})
	return out.String()
}
