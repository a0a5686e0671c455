package transcript

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// Diffs returns changes to files, each below a line that names its file, with a blank line
// between them. They look like the result of an edit, but nothing is folded or cut.
func (t *Transcript) Diffs(diffs ...pith.FileDiff) Diff {
	var all Diff
	for i, diff := range diffs {
		if i > 0 {
			all.add(0, "")
		}
		counts, body := t.colourDiff(numbered(diff.Patch))
		name := strings.ReplaceAll(plain.Visible(diff.Path), "\n", `\n`)
		header := t.link(diff.Path, t.Bold(t.Paint(theme.ToolTitle, name)))
		if diff.Note != "" {
			header += t.Paint(theme.Dim, " · ") + t.Paint(theme.Muted, OneLine(diff.Note))
		}
		if len(body.Lines) > 0 {
			header += t.Paint(theme.Dim, " · ") + counts
		}
		all.add(0, header)
		all.Lines = append(all.Lines, body.Lines...)
		all.signs = append(all.signs, body.signs...)
	}
	return all
}

// DiffHeight returns how many lines [Transcript.Diffs] gives for one file, at a small part of the cost.
func DiffHeight(diff pith.FileDiff) int { return 1 + len(parsePatch(diff.Patch)) }

// patchLine is a line of a unified diff. It has no number if it is a remark, or the gap between two hunks.
type patchLine struct {
	sign   byte
	number int
	text   string
}

// numbered rewrites the hunks of a unified diff with a sign and a line number before each line.
func numbered(patch string) string {
	lines := parsePatch(patch)
	highest := 0
	for _, line := range lines {
		highest = max(highest, line.number)
	}
	digits := len(strconv.Itoa(highest))
	var out strings.Builder
	for _, line := range lines {
		number := ""
		if line.number > 0 {
			number = strconv.Itoa(line.number)
		}
		fmt.Fprintf(&out, "%c%*s %s\n", line.sign, digits, number, line.text)
	}
	return out.String()
}

func parsePatch(patch string) []patchLine {
	var lines []patchLine
	var oldNumber, newNumber int
	inHunk := false
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "@@"):
			if inHunk {
				lines = append(lines, patchLine{sign: ' ', text: "..."})
			}
			inHunk = true
			oldNumber = numberAfter(line, " -")
			newNumber = numberAfter(line, " +")
		case !inHunk || line == "":
		case line[0] == '+':
			lines = append(lines, patchLine{'+', newNumber, line[1:]})
			newNumber++
		case line[0] == '-':
			lines = append(lines, patchLine{'-', oldNumber, line[1:]})
			oldNumber++
		case line[0] == ' ':
			lines = append(lines, patchLine{' ', oldNumber, line[1:]})
			oldNumber++
			newNumber++
		default:
			lines = append(lines, patchLine{sign: ' ', text: line})
		}
	}
	return lines
}

// numberAfter returns the number that follows a mark in the header of a hunk.
func numberAfter(header, mark string) int {
	_, rest, _ := strings.Cut(header, mark)
	var number int
	_, _ = fmt.Sscanf(rest, "%d", &number) // Without a number, the lines are shown without one.
	return number
}
