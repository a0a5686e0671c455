package cells

import "strings"

// WrapProse breaks a line without styles at spaces, into rows of at most width cells. It keeps what people copy
// in one piece: a word that is longer than a row, and a span in backticks, are left for the terminal to wrap.
//
// A line with a gap of two spaces is a row of a table, and goes on below its last column. A line
// that is indented and has no such gap is code, and stays whole.
func WrapProse(line string, width int) []string {
	if Width(line) <= width {
		return []string{line}
	}
	text := strings.TrimLeft(line, " \t")
	gap := strings.LastIndex(strings.TrimRight(text, " "), "  ")
	switch {
	case gap < 0 && text != line:
		return []string{line}
	case gap < 0:
		return fill(text, width, "", "")
	}
	split := len(line) - len(text) + gap + len("  ")
	head, last := line[:split], line[split:]
	if column := Width(head); column <= width/2 {
		return fill(last, width, head, strings.Repeat(" ", column))
	}
	const indent = "    " // The last column would be too narrow to read.
	return append([]string{strings.TrimRight(head, " ")}, fill(last, width, indent, indent)...)
}

// fill puts the words of text into rows. The first row starts with first, and the others with indent.
func fill(text string, width int, first, indent string) []string {
	var rows []string
	var row strings.Builder
	row.WriteString(first)
	used := Width(first)
	for i, word := range words(text) {
		size := Width(word)
		switch {
		case i == 0:
		case used+1+size <= width:
			row.WriteByte(' ')
			used++
		default:
			rows = append(rows, row.String())
			row.Reset()
			row.WriteString(indent)
			used = len(indent)
		}
		row.WriteString(word)
		used += size
	}
	return append(rows, row.String())
}

// words splits text at the spaces that are not between backticks.
func words(text string) []string {
	var found []string
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '`':
			i += strings.IndexByte(text[i+1:], '`') + 1
		case ' ':
			found = append(found, text[start:i])
			start = i + 1
		}
	}
	return append(found, text[start:])
}
