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
		Equal(t, got[1], setting{key: "core.bare"})
	})
}
