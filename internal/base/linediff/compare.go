package linediff

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactUpTo is the number of changed lines up to which lcs finds the shortest diff. Beyond
// it, lcs gives up, and calls all that lies between the first and the last changes replaced.
const exactUpTo = 100

// compare returns the edits that turn a into b, in order. They are as few as can be, unless finding those would take too long.
func compare(a, b []string) []lcs.Diff {
	if slices.Equal(a, b) {
		return nil
	}
	edits := lcs.DiffLines(a, b)
	changed := 0
	for _, edit := range edits {
		changed += edit.End - edit.Start + edit.ReplEnd - edit.ReplStart
	}
	if changed <= exactUpTo || len(a) == 0 || len(b) == 0 {
		return edits
	}

	// A line that only one text has is changed for certain, so the search is spared it.
	numbers := numberSharedLines(a, b)
	numbersOfA, placesInA := numbered(a, numbers)
	numbersOfB, placesInB := numbered(b, numbers)
	edits = nil
	var next position
	keep := func(line position) {
		if line != next {
			edits = append(edits, lcs.Diff{Start: next.a, End: line.a, ReplStart: next.b, ReplEnd: line.b})
		}
		next = position{line.a + 1, line.b + 1}
	}
	for _, line := range commonLines(numbersOfA, numbersOfB) {
		keep(position{placesInA[line.a], placesInB[line.b]})
	}
	keep(position{len(a), len(b)})
	return edits
}

// numberSharedLines gives a number to each line that both texts have.
func numberSharedLines(a, b []string) map[string]int {
	inA := make(map[string]int, len(a))
	for i, line := range a {
		inA[line] = i
	}
	numbers := map[string]int{}
	for _, line := range b {
		if number, found := inA[line]; found {
			numbers[line] = number
		}
	}
	return numbers
}

// numbered returns the number and the index of each line that has a number.
func numbered(lines []string, numbers map[string]int) (found, indexes []int) {
	for i, line := range lines {
		if number, ok := numbers[line]; ok {
			found = append(found, number)
			indexes = append(indexes, i)
		}
	}
	return found, indexes
}
