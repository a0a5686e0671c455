package guard

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// No value of a setting in git's list reads as a setting of its own.
func FuzzSettings(f *testing.F) {
	f.Add("a\ncore.hookspath\nb")
	f.Add("")
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ReplaceAll(value, "\x00", "") // git cannot print it
		got := readSettings("user.name\n" + value + "\x00core.bare\x00")
		Equal(t, len(got), 2)
		Equal(t, got[0], setting{key: "user.name", value: value})
		Equal(t, got[1], setting{key: "core.bare", value: "true"})
	})
}

// No name of a file reads as a change or a commit of its own.
func FuzzChanges(f *testing.F) {
	f.Add(":100644 100644 a b M")
	f.Add("a\nb\tc")
	f.Fuzz(func(t *testing.T, name string) {
		name = strings.ReplaceAll(name, "\x00", "") // git cannot print it
		got := readChanges("c1\x00:000000 100644 0 b1 A\x00" + name + "\x00:100644 000000 b 0 D\x00gone\x00c2\x00::100644 100644 100755 x y b2 MM\x00merged\x00")
		Equal(t, len(got), 2)
		Equal(t, got[0], version{path: name, mode: "100644", blob: "b1", commit: "c1"})
		Equal(t, got[1], version{path: "merged", mode: "100755", blob: "b2", commit: "c2"})
	})
}
