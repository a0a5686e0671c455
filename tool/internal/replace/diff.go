package replace

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/tool/output"
)

const (
	contextLines = 4
	// These keep an edit of a minified file from swelling the session.
	maxDisplayWidth = 2000
	maxPatchBytes   = 1 << 20
)

// Diff shows what an edit did, in the fields of Pi's result details.
type Diff struct {
	// Display has a sign and a line number before each line.
	Display string `json:"diff"`
	// Patch is a unified diff, or "" if that would be over 1 MB.
	Patch            string `json:"patch"`
	FirstChangedLine int    `json:"firstChangedLine"`
}

// Diff compares the result with the original of the file at path.
func (r Result) Diff(path, original string) (Diff, error) {
	edits := r.lineEdits(original)
	// Changes in several places can make up for each other. An approval compares the whole file, and the counts must agree.
	if len(r.Changes) > 1 {
		whole := linediff.Edits(original, r.Content)
		if changedLines(original, whole) < changedLines(original, edits) {
			edits = whole
		}
	}
	return diffOf(path, original, r.Content, edits)
}

func changedLines(original string, edits []udiff.Edit) (count int) {
	for _, edit := range edits {
		count += output.CountLines(original[edit.Start:edit.End]) + output.CountLines(edit.New)
	}
	return count
}

// Compare is [Result.Diff] for two texts of which it is not known where they differ.
func Compare(path, original, content string) (Diff, error) {
	return diffOf(path, original, content, linediff.Edits(original, content))
}

func diffOf(path, original, content string, edits []udiff.Edit) (Diff, error) {
	unified, err := udiff.ToUnifiedDiff(path, path, original, edits, contextLines)
	if err != nil {
		return Diff{}, err
	}
	var diff Diff
	if patch := unified.String(); len(patch) <= maxPatchBytes {
		diff.Patch = patch
	}
	total := output.CountLines(original)
	digits := len(strconv.Itoa(max(total, output.CountLines(content))))
	gap := strings.Repeat(" ", digits+2) + "..."
	var rows []string
	row := func(sign byte, number int, text string) {
		rows = append(rows, fmt.Sprintf("%c%*d %s", sign, digits, number, clip(text, maxDisplayWidth)))
	}
	oldLine := 1
	for _, hunk := range unified.Hunks {
		if hunk.FromLine > oldLine {
			rows = append(rows, gap)
		}
		oldLine = hunk.FromLine
		newLine := hunk.ToLine
		for _, l := range hunk.Lines {
			if l.Kind != udiff.Equal && diff.FirstChangedLine == 0 {
				diff.FirstChangedLine = newLine
			}
			switch l.Kind {
			case udiff.Insert:
				row('+', newLine, l.Content)
				newLine++
			case udiff.Delete:
				row('-', oldLine, l.Content)
				oldLine++
			case udiff.Equal:
				row(' ', oldLine, l.Content)
				oldLine++
				newLine++
			}
		}
	}
	if oldLine <= total {
		rows = append(rows, gap)
	}
	diff.Display = strings.Join(rows, "\n")
	return diff, nil
}

// lineEdits compares only the lines around the changes, so that the
// diff has them in the places where they were made.
func (r Result) lineEdits(original string) []udiff.Edit {
	var edits []udiff.Edit
	growth := 0
	changes := r.Changes
	for len(changes) > 0 {
		start := lineStart(original, changes[0].Start)
		newStart := start + growth
		end := changes[0].Start
		for len(changes) > 0 && changes[0].Start <= end {
			// The condition makes sure that a long line with many changes is scanned only once.
			if changes[0].End >= end {
				end = lineEnd(original, changes[0].End)
			}
			growth += len(changes[0].New) - (changes[0].End - changes[0].Start)
			changes = changes[1:]
		}
		for _, edit := range linediff.Edits(original[start:end], r.Content[newStart:end+growth]) {
			edits = append(edits, udiff.Edit{Start: start + edit.Start, End: start + edit.End, New: edit.New})
		}
	}
	return edits
}
