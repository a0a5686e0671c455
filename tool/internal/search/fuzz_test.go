package search

import (
	"strings"
	"testing"
)

func FuzzCluesHideNoMatch(f *testing.F) {
	f.Add(`(foo|ba[rz])+\d?x`, "bazx", false)
	f.Add(`k(?i:s)`, "\u212a\u017f", true)
	f.Fuzz(func(t *testing.T, pattern, line string, ignoreCase bool) {
		m, err := Compile(pattern, false, ignoreCase)
		if err != nil || strings.Contains(line, "\n") || !m.re.MatchString(line) {
			return
		}
		for range m.candidates([]byte(line+"\n"), new([]byte)) {
			return
		}
		t.Errorf("%q matches %q, which has none of %q", pattern, line, m.literals)
	})
}
