// Package skilllist fits the list of skills that the model gets to its context window.
package skilllist

import (
	"math"
	"strings"
)

// assumedWindow stands in for a window that is not known yet. It is small, since the list cannot shrink later.
const assumedWindow = 32000

// Fit returns the list that render makes for a budget in bytes, which is about a sixteenth of the window in tokens.
//
// Sent is the text that has the session's list, or "" before its first request. If that is what some
// budget gives, it stays, so that the cache outlasts a restart and a window that is learnt later.
func Fit(window int, sent string, render func(budget int) string) string {
	budgets := []int{2000, 4000, 8000, 16000, 32000, 64000}
	if sent != "" {
		// A shorter list may be a part of a longer one, so the longest is tried first.
		if list := render(math.MaxInt); strings.Contains(sent, list) {
			return list
		}
		for i := range budgets {
			if list := render(budgets[len(budgets)-1-i]); strings.Contains(sent, list) {
				return list
			}
		}
	}
	if window <= 0 {
		window = assumedWindow
	}
	chosen := budgets[0]
	for _, budget := range budgets {
		if budget <= window/4 {
			chosen = budget
		}
	}
	return render(chosen)
}
