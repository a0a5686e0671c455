package briefing_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

const goLine = "\n\nTest command: go test ./..."

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func TestTheTestCommandIsFixedForTheSession(t *testing.T) {
	for name, test := range map[string]struct{ file, want string }{
		"with a command": {"go.mod", goLine},
		"without one":    {"notes.txt", ""},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t).Always(Say("ok"))
			opts := apptest.Options(t, script, "{}")
			write(t, opts.Dir, test.file, "")
			user := apptest.NewUser(t, opts)
			user.Enter("first")
			system := script.Last().System()
			Equal(t, strings.HasSuffix(system, user.Project().Dir+test.want), true)

			write(t, opts.Dir, "Makefile", "test:\n")
			for _, command := range []string{"/reload", "/compact 0", "/reload", "/clone"} {
				user.Enter(command)
				user.Enter("next")
				Equal(t, script.Last().System(), system)
			}
			path := user.Log().Path()
			user.Enter("/new")
			user.Enter("afresh")
			Contains(t, script.Last().System(), "Test command: make test")

			NoError(t, user.Sessions.Switch(t.Context(), path))
			user.Enter("resumed")
			Equal(t, script.Last().System(), system)
			Lacks(t, script.Last().Chat(), "make test", "sandbox")
		})
	}
}

func TestWhatLeavesTheTestCommandOut(t *testing.T) {
	for name, test := range map[string]struct {
		settings string
		flags    func(*feature.Options)
	}{
		"the setting":        {`{"testCommand": {"enabled": false}}`, func(*feature.Options) {}},
		"no bash":            {`{"defaultTools": ["-bash"]}`, func(*feature.Options) {}},
		"--system-prompt":    {"{}", func(o *feature.Options) { o.Load.SystemPrompt = "Only this." }},
		"--no-context-files": {"{}", func(o *feature.Options) { o.Load.NoContextFiles = true }},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, Say("ok"))
			opts := apptest.Options(t, script, test.settings)
			test.flags(&opts)
			write(t, opts.Dir, "go.mod", "")
			apptest.NewUser(t, opts).Enter("go")
			Lacks(t, script.Last().System(), "Test command")
		})
	}
}

func TestASubagentGetsTheTestCommand(t *testing.T) {
	script := StartScript(t, Use("subagent", `{"agent": "general-purpose", "task": "Look"}`), Say("Seen."), Say("Done."))
	opts := apptest.Options(t, script, `{"defaultTools": ["+subagent"]}`)
	write(t, opts.Dir, "go.mod", "")
	apptest.NewUser(t, opts).Enter("go")
	child := script.Requests()[1]
	Equal(t, child.Latest(), "Look")
	Contains(t, child.System(), goLine)
}
