package transcript

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// diff shows the numbered lines of an edit, and counts them.
func (t *Transcript) diff(diff string) (remark string, lines []string) {
	remark, coloured := t.colourDiff(diff)
	for i, line := range coloured.Lines {
		coloured.Lines[i] = t.shorten(line)
	}
	if !t.folds(coloured.Lines, diffLines) {
		return remark, coloured.Lines
	}
	lines, hidden := t.Abridge(coloured, diffLines)
	return remark, append(lines, t.folded(plain.Count(hidden, "more line")))
}

// colourDiff colours the numbered lines of a diff, and counts them.
func (t *Transcript) colourDiff(diff string) (counts string, coloured Diff) {
	source := visibleLines(diff)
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
		coloured.add(around[2], t.Paint(role, line))
	}
	counts = t.Paint(theme.ToolDiffAdded, fmt.Sprint("+", added)) + " " + t.Paint(theme.ToolDiffRemoved, fmt.Sprint("-", removed))
	return counts, coloured
}

// visibleLines writes the control characters of a diff as escapes, so that they hide no code.
// It shows a carriage return at the end of a line only if the change may be about that.
func visibleLines(diff string) []string {
	if !changesLineEnds(diff) {
		diff = strings.ReplaceAll(diff+"\n", "\r\n", "\n")
	}
	diff = strings.TrimRight(diff, "\n")
	if diff == "" {
		return nil
	}
	lines := strings.Split(diff, "\n")
	for i, line := range lines {
		lines[i] = plain.Visible(line)
	}
	return lines
}

// changesLineEnds reports whether only one side of a diff that has two has lines that end in CRLF.
func changesLineEnds(diff string) bool {
	has := map[byte]bool{}
	hasCRLF := map[byte]bool{}
	for line := range strings.Lines(diff) {
		has[line[0]] = true
		if strings.HasSuffix(strings.TrimSuffix(line, "\n"), "\r") {
			hasCRLF[line[0]] = true
		}
	}
	return has['+'] && has['-'] && hasCRLF['+'] != hasCRLF['-']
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
