// Package spelling guesses what a mistyped name stands for.
package spelling

import "strings"

// Nearest returns the known word that name most likely misspells or
// misplaces, or "".
func Nearest(name string, known []string) string {
	name = strings.ToLower(name)
	best := ""
	bestDistance := min(len(name)/4+1, 4) + 1
	for _, key := range known {
		lower := strings.ToLower(key)
		distance := Distance(name, lower)
		if distance < bestDistance {
			best = key
			bestDistance = distance
		} else if best == "" && len(name) > 4 && strings.Contains(lower, name) {
			best = key
		}
	}
	return best
}

// Distance returns the Levenshtein distance between two words, counted in characters.
func Distance(first, second string) int {
	a := []rune(first)
	b := []rune(second)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitution, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
