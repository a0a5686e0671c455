//go:build unix

package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// seatbeltReads reports what the last rule of a profile that is about reading a path says.
func seatbeltReads(args []string, path string) bool {
	allowed := true
	for line := range strings.Lines(args[len(args)-1]) {
		_, rest, _ := strings.Cut(line, `(subpath (param "`)
		name, _, _ := strings.Cut(rest, `"`)
		at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, name+"=") })
		if at >= 0 && strings.Contains(line, "file-read* ") && Within(strings.TrimPrefix(args[at], name+"="), path) {
			allowed = strings.HasPrefix(line, "(allow")
		}
	}
	return allowed
}

// This reads the profile's text. Whether macOS takes it is not tested.
func TestSeatbeltHidesTheHome(t *testing.T) {
	// Among the temporary files, the home folder would be hidden in any case.
	home, err := os.MkdirTemp(".", "home")
	NoError(t, err)
	home, err = filepath.Abs(home)
	NoError(t, err)
	home = resolve(home)
	t.Cleanup(func() { NoError(t, os.RemoveAll(home)) })
	files := map[string]bool{
		"project/main.go": true, ".cargo/bin/cargo": true, ".rustup/settings.toml": true,
		"project/.env": false, ".cargo/credentials.toml": false, "other/.env": false, "Documents/notes": false,
	}
	for name := range files {
		NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		NoError(t, os.WriteFile(filepath.Join(home, name), nil, 0o600))
	}
	g, _, err := New(Config{Kind: Paths, Dir: home + "/project", Env: []string{"HOME=" + home}, Denials: []Denial{{Files: Pattern{".", "**/.env"}}}})
	NoError(t, err)
	t.Cleanup(func() { NoError(t, g.Close()) })
	plan, err := g.Plan("")
	NoError(t, err)
	for name, want := range files {
		t.Run(name, func(t *testing.T) { Equal(t, seatbeltReads(plan.Seatbelt(4000), filepath.Join(home, name)), want) })
	}
}
