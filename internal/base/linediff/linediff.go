// Package linediff compares and merges texts line by line.
package linediff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// contextLines is how many unchanged lines stand around a change.
const contextLines = 3

// Hunks returns the hunks of the unified diff between two texts, or "" if they are the same.
func Hunks(before, after string) string {
	a := split(before)
	b := split(after)
	var out strings.Builder
	for edits := compare(a, b); len(edits) > 0; {
		count := 1
		for count < len(edits) && edits[count].Start-edits[count-1].End <= 2*contextLines {
			count++
		}
		writeHunk(&out, a, b, edits[:count])
		edits = edits[count:]
	}
	return out.String()
}

// Unified returns the hunks under a header with the names of the two texts, or "" if they are the same.
func Unified(beforeName, afterName, before, after string) string {
	hunks := Hunks(before, after)
	if hunks == "" {
		return ""
	}
	return "--- " + beforeName + "\n+++ " + afterName + "\n" + hunks
}

// Count returns how many lines the hunks of a unified diff add and remove.
func Count(hunks string) (added, removed int) {
	return strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
}

// split returns the lines of a text with their ends.
func split(text string) []string { return slices.Collect(strings.Lines(text)) }

func writeHunk(out *strings.Builder, a, b []string, edits []lcs.Diff) {
	first := edits[0]
	last := edits[len(edits)-1]
	above := min(contextLines, first.Start)
	below := min(contextLines, len(a)-last.End)
	fmt.Fprintf(out, "@@ -%s +%s @@\n", span(first.Start-above, last.End+below), span(first.ReplStart-above, last.ReplEnd+below))
	next := first.Start - above
	for _, edit := range edits {
		writeLines(out, ' ', a[next:edit.Start])
		writeLines(out, '-', a[edit.Start:edit.End])
		writeLines(out, '+', b[edit.ReplStart:edit.ReplEnd])
		next = edit.End
	}
	writeLines(out, ' ', a[next:next+below])
}

// span writes a range of lines as a hunk's header has it. An empty range is named by the line before it.
func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func writeLines(out *strings.Builder, sign byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(sign)
		out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
