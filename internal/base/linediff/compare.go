package linediff

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactUpTo is the number of changed lines up to which lcs finds the shortest diff. Beyond
// it, lcs gives up, and calls all that lies between the first and the last changes replaced.
const exactUpTo = 100

// compare returns the edits that turn a into b, in order. It cuts a large
// difference into small ones, at lines that each text has only once.
func compare(a, b []string) []lcs.Diff {
	if slices.Equal(a, b) {
		return nil
	}
	edits := lcs.DiffLines(a, b)
	changed := 0
	for _, edit := range edits {
		changed += edit.End - edit.Start + edit.ReplEnd - edit.ReplStart
	}
	if changed <= exactUpTo {
		return edits
	}
	anchors := longestInOrder(uniqueLines(a, b))
	if len(anchors) == 0 {
		return edits
	}
	edits = nil
	var from position
	for _, to := range append(anchors, position{len(a), len(b)}) {
		for _, edit := range compare(a[from.a:to.a], b[from.b:to.b]) {
			edit.Start += from.a
			edit.End += from.a
			edit.ReplStart += from.b
			edit.ReplEnd += from.b
			edits = append(edits, edit)
		}
		from = position{to.a + 1, to.b + 1}
	}
	return edits
}

// position is the index of a line in each of two texts.
type position struct{ a, b int }

// uniqueLines returns the positions of the lines that each text has exactly once, in the order of a.
func uniqueLines(a, b []string) (unique []position) {
	inA := indexOnce(a)
	inB := indexOnce(b)
	for i, line := range a {
		j, found := inB[line]
		if found && j >= 0 && inA[line] >= 0 {
			unique = append(unique, position{i, j})
		}
	}
	return unique
}

// indexOnce returns the index of each line, or -1 for a line that is repeated.
func indexOnce(lines []string) map[string]int {
	indexes := make(map[string]int, len(lines))
	for i, line := range lines {
		if _, repeated := indexes[line]; repeated {
			i = -1
		}
		indexes[line] = i
	}
	return indexes
}

// longestInOrder returns as many of the positions as are in the order of b too.
func longestInOrder(positions []position) []position {
	// ends[n] is the index of the position that best ends a sequence of n+1.
	var ends []int
	previous := make([]int, len(positions))
	for i, p := range positions {
		n := sort.Search(len(ends), func(n int) bool { return positions[ends[n]].b > p.b })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	if len(ends) == 0 {
		return nil
	}
	longest := make([]position, len(ends))
	i := ends[len(ends)-1]
	for n := range slices.Backward(longest) {
		longest[n] = positions[i]
		i = previous[i]
	}
	return longest
}
