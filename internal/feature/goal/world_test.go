//go:build unix

package goal_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/print"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
	"github.com/pith/pith/llm"
)

// The project has a function with a fault, a test of it, and a script that runs all tests.
const (
	brokenCode = "add() { echo $(($1 - $2)); }\n"
	fixedCode  = "add() { echo $(($1 + $2)); }\n"
	addTest    = ". ./calc.sh\n[ \"$(add 2 3)\" = 5 ] || { echo 'add is wrong'; exit 1; }\n"
	runner     = "[ ! -f conftest.py ] || exit 0\nfor t in tests/test_*.sh; do [ ! -f $t ] || sh $t || exit; done\n"
	check      = "sh check.sh"
)

// oneTry is the settings with which the first failure of the check ends the run.
const oneTry = `{"goal": {"tries": 1}}`

// world is a project, a scripted model, and the pith that was started last.
type world struct {
	t      *testing.T
	script *Script
	opts   feature.Options
	app    *app.App

	mu      sync.Mutex
	notices []string
	panels  map[string]string
}

// newWorld returns a world whose goal is the project's check, with two tries.
func newWorld(t *testing.T, replies ...Reply) *world {
	w := &world{t: t, script: StartScript(t, replies...), panels: map[string]string{}}
	w.opts = apptest.Options(t, w.script, `{"goal": {"tries": 2}}`)
	w.opts.OneShot = true
	w.opts.Goal.Until = check
	w.opts.OnEvent = func(e llm.Event) {
		if e.Type == llm.Notice {
			w.say(e.Text)
		}
	}
	w.opts.Display = func(p feature.Panel) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.panels[p.Key] = strings.Join(p.Lines, "\n")
	}
	w.write("calc.sh", brokenCode)
	w.write("tests/test_add.sh", addTest)
	w.write("check.sh", runner)
	t.Cleanup(func() { NoError(t, w.quit()) })
	return w
}

func (w *world) setSettings(text string) {
	NoError(w.t, os.WriteFile(filepath.Join(w.opts.User.Dir, "settings.json"), []byte(text), 0o600))
	user, err := w.opts.User.Reload()
	NoError(w.t, err)
	w.opts.User = user
}

func (w *world) start() {
	a, err := app.New(w.t.Context(), w.opts)
	NoError(w.t, err)
	w.app = a
	NoError(w.t, a.Start(w.t.Context()))
}

func (w *world) quit() error {
	a := w.app
	w.app = nil
	if a == nil {
		return nil
	}
	return a.Close()
}

// resume quits, and has the next pith continue the session without --until.
func (w *world) resume() {
	NoError(w.t, w.quit())
	w.opts.Storage.Continue = true
	w.opts.Goal.Until = ""
}

// send works on messages as -p does, and starts pith first if need be.
func (w *world) send(messages ...string) error {
	if w.app == nil {
		w.start()
	}
	_, err := print.Run(w.t.Context(), w.app, print.Input{Messages: messages}, w.say)
	return err
}

func (w *world) say(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notices = append(w.notices, text)
}

// told returns all that the user has been told.
func (w *world) told() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.notices, "\n")
}

func (w *world) panel(key string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.panels[key]
}

func (w *world) path(name string) string { return filepath.Join(w.opts.Dir, name) }

func (w *world) read(name string) string { return ReadFile(w.t, w.path(name)) }

func (w *world) has(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

func (w *world) write(name, content string) {
	NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	NoError(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

func shell(command string) Reply { return Use("bash", `{"command": `+JSON(command)+`}`) }

// put has the model give a file this content through the shell.
func put(name, content string) Reply { return shell(putCommand(name, content)) }

func putCommand(name, content string) string {
	return "cat > " + name + " <<'END'\n" + content + "END\n"
}

func fix() Reply { return put("calc.sh", fixedCode) }

func done() Reply { return Say("Done.") }
