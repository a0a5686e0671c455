package linediff

import "github.com/aymanbagabas/go-udiff"

// Edits returns the changes of whole lines that turn before into after, with offsets in bytes.
func Edits(before, after string) []udiff.Edit {
	lines := split(before)
	starts := make([]int, len(lines)+1)
	for i, line := range lines {
		starts[i+1] = starts[i] + len(line)
	}
	var edits []udiff.Edit
	for _, r := range replacements(lines, after) {
		edits = append(edits, udiff.Edit{Start: starts[r.start], End: starts[r.end], New: r.text})
	}
	return edits
}
