package transcript

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// diff colours the numbered lines of an edit, and counts them.
func (t *Transcript) diff(diff string) (remark string, lines []string) {
	source := cells.Clean(diff, false)
	signs := make([]byte, len(source)+4) // There is a margin of two at each end.
	for i, line := range source {
		copy(signs[i+2:i+3], line)
	}
	added, removed := 0, 0
	for i, line := range source {
		role := theme.ToolDiffContext
		around := signs[i : i+5]
		switch around[2] {
		case '+':
			role = theme.ToolDiffAdded
			added++
			if around[0] != '-' && around[1] == '-' && around[3] != '+' {
				line = t.markChange(line, source[i-1])
			}
		case '-':
			role = theme.ToolDiffRemoved
			removed++
			if around[1] != '-' && around[3] == '+' && around[4] != '+' {
				line = t.markChange(line, source[i+1])
			}
		}
		lines = append(lines, t.Paint(role, t.shorten(line)))
	}
	counts := t.Paint(theme.ToolDiffAdded, fmt.Sprint("+", added)) + " " + t.Paint(theme.ToolDiffRemoved, fmt.Sprint("-", removed))
	return counts, t.head(lines, diffLines)
}

// markChange makes bold the words in which a line differs from the one that it
// replaces or is replaced by.
func (t *Transcript) markChange(line, other string) string {
	const gutter = "+- 0123456789"
	mine := []rune(line)
	theirs := []rune(other)
	start := len(line) - len(strings.TrimLeft(line, gutter))
	theirs = theirs[len(other)-len(strings.TrimLeft(other, gutter)):]
	first, end := start, len(mine)
	for ; start < end && len(theirs) > 0 && mine[start] == theirs[0]; start++ {
		theirs = theirs[1:]
	}
	for ; start < end && len(theirs) > 0 && mine[end-1] == theirs[len(theirs)-1]; end-- {
		theirs = theirs[:len(theirs)-1]
	}
	inWord := func(i int) bool { return unicode.IsLetter(mine[i]) || unicode.IsDigit(mine[i]) }
	for start > first && start < end && inWord(start) && inWord(start-1) {
		start--
	}
	for end < len(mine) && start < end && inWord(end) && inWord(end-1) {
		end++
	}
	if start == first && end == len(mine) {
		return line
	}
	return string(mine[:start]) + t.Bold(string(mine[start:end])) + string(mine[end:])
}
