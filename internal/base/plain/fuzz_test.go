package plain

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzNothingActsOnATerminal(f *testing.F) {
	f.Add("a\x1b[31mb\x1b]0;x\x07\r\u009b\xff\u202e")
	f.Fuzz(func(t *testing.T, text string) {
		acts := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		for _, shown := range []string{Text(text), Visible(text)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, acts) {
				t.Errorf("%q gives %q", text, shown)
			}
		}
	})
}
