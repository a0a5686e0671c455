package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pith/pith/internal/config"
)

// files maps paths to contents. A content of "-> target" makes a symlink.
type files map[string]string

// world is a scratch home folder, with a git repository in "repo".
type world struct {
	testing.TB
	home string
	vars map[string]string
}

func newWorld(t testing.TB, contents files) *world {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	w := &world{TB: t, home: home, vars: map[string]string{"HOME": home, "USERPROFILE": home, "PITH_CLAUDE_MANAGED_DIR": home + "/managed"}}
	w.write(files{"repo/.git/HEAD": ""})
	w.write(contents)
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.home, name) }

func (w *world) env(name string) string { return w.vars[name] }

// short writes the home folder as ~.
func (w *world) short(text string) string { return strings.ReplaceAll(text, w.home, "~") }

func (w *world) write(contents files) {
	w.Helper()
	for name, content := range contents {
		check(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			check(w, os.Symlink(target, w.path(name)))
		} else {
			check(w, os.WriteFile(w.path(name), []byte(content), 0o600))
		}
	}
}

func (w *world) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	check(w, err)
	return string(data)
}

func (w *world) user() *config.User {
	w.Helper()
	u, err := config.LoadUser(w.env, "")
	check(w, err)
	return u
}

func (w *world) project(dir string, opts config.ProjectOptions) *config.Project {
	w.Helper()
	p, err := w.user().LoadProject(w.path(dir), opts)
	check(w, err)
	return p
}

// wantNotices checks that each notice holds the text at its position.
func (w *world) wantNotices(got []string, want ...string) {
	w.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.Contains(w.short(got[i]), want[i])
	}
	if !ok {
		w.Errorf("got notices:\n%s\nwant:\n%s", w.short(strings.Join(got, "\n")), strings.Join(want, "\n"))
	}
}

func (w *world) wantError(err error, want string) {
	w.Helper()
	if err == nil || !strings.Contains(w.short(err.Error()), want) {
		w.Errorf("got error %v, want %s", err, want)
	}
}

func approved() config.ProjectOptions { return config.ProjectOptions{Approve: new(true)} }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}
