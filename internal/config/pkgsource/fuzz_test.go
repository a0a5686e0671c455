package pkgsource

import (
	"slices"
	"strings"
	"testing"
)

// No source can be an option of git or npm, or name a folder outside its own.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"npm:@a/b@^1.2", "git:host/a/b@v1", "git:git@host:a/b.git", "ssh://u@host:22/a/b#x", "file:///a/b", "./here", "git:host/a/...git"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil || s.Kind == Local {
			return
		}
		if s.Name[0] == '-' || strings.HasPrefix(s.URL, "-") || s.Kind == FromGit && strings.HasPrefix(s.Version, "-") || slices.Contains(strings.Split(s.Name, "/"), "..") {
			t.Errorf("%q gives %+v", text, s)
		}
		if again, err := Parse(s.Text); err != nil || again != s {
			t.Errorf("%q is another source once it is saved: %+v, %v", text, again, err)
		}
	})
}
