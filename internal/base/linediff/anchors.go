package linediff

import (
	"slices"
	"sort"
)

// position is the index of a line in each of two texts.
type position struct{ a, b int }

// uniqueLines returns the positions of the lines that each text has exactly once, in the order of a.
func uniqueLines(a, b []int) (unique []position) {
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
func indexOnce(lines []int) map[int]int {
	indexes := make(map[int]int, len(lines))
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
