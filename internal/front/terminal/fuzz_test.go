package terminal

import (
	"strings"
	"testing"
)

// The search for images' paths always moves on, and finds a path that was quoted or escaped.
func FuzzCutWord(f *testing.F) {
	f.Add(`/a\ b.png 'c d'`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.TrimSpace(text)
		if text == "" {
			return
		}
		if _, rest := cutWord(text); len(rest) >= len(text) || !strings.HasSuffix(text, rest) {
			t.Errorf("%q leaves %q", text, rest)
		}
		if word, _ := cutWord("'" + text + "' x"); len(text) < 1000 && !strings.Contains(text, "'") && word != text {
			t.Errorf("%q in quotes gives %q", text, word)
		}
	})
}
