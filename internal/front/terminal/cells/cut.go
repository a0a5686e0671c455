package cells

import "strings"

// Clip returns as much of line as fits width, with tabs as spaces. If that is
// not all, it ends in "…". The cost depends on width alone.
func Clip(line string, width int) string {
	if width <= 0 {
		return ""
	}
	// Characters without width must not make the search endless.
	limit := min(len(line), (min(width, len(line))+8)*maxCluster)
	end := 0
	column := 0
	keep := 0
	for end < limit && column <= width {
		size, cells := measureFirst(line[end:], column)
		end += size
		column += cells
		if column < width {
			keep = end
		}
	}
	var s style
	if end == len(line) && column <= width {
		return s.renderRow(line, width, "")
	}
	return s.renderRow(line[:keep], width, ellipsis)
}

// Wrap cuts line into rows of at most width cells, with tabs as spaces. There
// is always a row. With atWords it cuts at spaces, which it drops, or next to
// wide characters, and inside a word only if that is longer than a row.
// A character that is wider than a row becomes "…".
func Wrap(line string, width int, atWords bool) []string {
	width = max(width, 1)
	var rows []string
	var s style
	for {
		end := rowEnd(line, width, atWords)
		rows = append(rows, s.renderRow(line[:end], width, ""))
		line = line[end:]
		if atWords {
			line = s.skipSpaces(line)
		}
		if line == "" {
			return rows
		}
	}
}

// LastRows returns the offset in line at which its last rows start, when it is
// wrapped at width and not at words.
func LastRows(line string, rows, width int) int {
	starts := make([]int, max(min(rows, len(line)), 1))
	count := 0
	for start := 0; start < len(line); count++ {
		starts[count%len(starts)] = start
		start += rowEnd(line[start:], max(width, 1), false)
	}
	return starts[max(count-len(starts), 0)%len(starts)]
}

// rowEnd returns how many bytes of line go on its first row. That is at least one character.
func rowEnd(line string, width int, atWords bool) int {
	var column, wordEnd int
	var inWord, afterWide bool
	for i := 0; i < len(line); {
		size, cells := measureFirst(line[i:], column)
		if cells > 0 {
			space := line[i] == ' ' || line[i] == '\t'
			wide := cells > 1 && !space
			mayBreak := space || wide || afterWide
			if atWords && inWord && mayBreak {
				wordEnd = i
			}
			inWord = !space
			afterWide = wide
		}
		// As in a terminal, a tab stops at the edge.
		if line[i] == '\t' {
			cells = max(min(cells, width-column), 1)
		}
		if cells > 0 && column > 0 && column+cells > width {
			if wordEnd > 0 {
				return wordEnd
			}
			return i
		}
		i += size
		column += cells
	}
	return len(line)
}

// renderRow returns text and then suffix as a line of its own. The text starts in
// the style s, which is left as the text leaves it.
func (s *style) renderRow(text string, width int, suffix string) string {
	if *s == (style{}) && printableASCII(text) == len(text) {
		return text + suffix
	}
	var out strings.Builder
	out.Grow(len(text) + len(suffix))
	style{}.change(&out, *s)
	for column := 0; text != ""; {
		size, cells := measureFirst(text, column)
		piece := text[:size]
		switch {
		case piece == "\t":
			cells = max(min(cells, width-column), 0)
			out.WriteString(strings.Repeat(" ", cells))
		case cells > width:
			out.WriteString(ellipsis)
		default:
			s.follow(piece)
			out.WriteString(piece)
		}
		text = text[size:]
		column += cells
	}
	out.WriteString(suffix)
	s.change(&out, style{})
	return out.String()
}

// skipSpaces drops the spaces that start line, and follows the styles among them.
func (s *style) skipSpaces(line string) string {
	for line != "" {
		size, _ := measureFirst(line, 0)
		piece := line[:size]
		if piece != " " && piece != "\t" && piece[0] != esc {
			break
		}
		s.follow(piece)
		line = line[size:]
	}
	return line
}

// follow applies piece if it is an SGR sequence, or the start or end of a link.
func (s *style) follow(piece string) {
	if address, ok := strings.CutPrefix(piece, linkStart); ok {
		s.link = strings.TrimSuffix(address, linkEnd)
	} else if len(piece) >= 3 && piece[0] == esc && piece[len(piece)-1] == 'm' {
		s.apply(piece[2 : len(piece)-1])
	}
}
