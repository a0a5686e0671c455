package keys

import (
	"testing"
)

func FuzzAKeyHasOneSpelling(f *testing.F) {
	for _, key := range []string{"Shift+Ctrl+PgUp", "ctrl+_", "alt++", "f12", "ctrl+"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		if name := Normalize(key); Normalize(name) != name {
			t.Errorf("%q gives %q, and that %q", key, name, Normalize(name))
		}
	})
}
