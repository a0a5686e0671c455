package ignore

import (
	"path"
	"strings"
	"testing"
	"unicode"
)

// Without classes, a glob means what it does to [path.Match]. With its bytes escaped, it matches just itself.
func FuzzPatterns(f *testing.F) {
	f.Add("*.o", "a.o")
	f.Add("!/a/**/[!b-c[:digit:]]\\ \r\n#x\nb/", "a/b/d ")
	f.Fuzz(func(t *testing.T, file, name string) {
		for _, p := range parsePatterns(file) {
			if parts := strings.Split(name, "/"); p.matches(parts, false) && !p.matches(parts, true) {
				t.Errorf("%q matches %q only as a file", file, name)
			}
		}
		wide := func(r rune) bool { return r > unicode.MaxASCII || r == '/' || r == '[' }
		if want, err := path.Match(file, name); err == nil && !strings.ContainsFunc(file+name, wide) && matchName(file, name) != want {
			t.Errorf("%q on %q: want %v", file, name, want)
		}
		var escaped []byte
		for _, c := range []byte(name) {
			escaped = append(escaped, '\\', c)
		}
		if matchName(string(escaped), file) != (file == name) {
			t.Errorf("%q, escaped, on %q", name, file)
		}
	})
}
