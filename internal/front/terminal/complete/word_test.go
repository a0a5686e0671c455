package complete

import (
	"strings"
	"testing"
)

// A completion replaces the word, so that must lie within the last line.
func FuzzLastWord(f *testing.F) {
	f.Add("see\n(@\"my notes/\"to")
	f.Add("!cat --file=a/b")
	f.Fuzz(func(t *testing.T, text string) {
		if w := lastWord(text); w.size < len(w.path) || w.size > len(text) || strings.Contains(text[len(text)-w.size:], "\n") {
			t.Errorf("%q ends in %+v", text, w)
		}
	})
}
