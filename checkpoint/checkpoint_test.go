package checkpoint_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/checkpoint"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/subagent"
	"github.com/pith/pith/tool"
)

// fixture is a project with the file a, which holds "0".
type fixture struct {
	*testing.T
	opts    checkpoint.Options
	script  *Script
	keeper  *checkpoint.Keeper
	session *pith.Session
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, opts: checkpoint.Options{Root: t.TempDir(), StoreDir: t.TempDir()}, script: StartScript(t)}
	f.write("a", "0")
	return f
}

func (f *fixture) sessionOptions() pith.Options {
	shell := subagent.Agent{Name: "shell", Description: "Runs commands", Tools: []tool.Tool{tool.Bash()}}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.TempDir()}
	return pith.Options{
		Model:      llm.Model{ID: "scripted"},
		Provider:   provider.ChatCompletions(provider.Endpoint{BaseURL: f.script.URL + "/v1"}),
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: f.opts.Root, Env: env}),
		Tools:      []tool.Tool{tool.Bash()},
		Extensions: []pith.Extension{f.keeper.Extension(), subagent.Extension(subagent.Options{Agents: []subagent.Agent{shell}})},
	}
}

// start begins a session with a new keeper. The state may be nil.
func (f *fixture) start(state []byte) *fixture {
	f.Helper()
	keeper, err := checkpoint.New(f.opts)
	NoError(f.T, err)
	f.keeper = keeper
	opts := f.sessionOptions()
	opts.State = state
	session, err := pith.New(f.Context(), opts)
	NoError(f.T, err)
	f.Cleanup(func() { NoError(f.T, session.Close()) })
	f.session = session
	return f
}

func bash(command string) Reply { return Use("bash", JSON(map[string]string{"command": command})) }

// run sends a command as the prompt, and has the model run it.
func (f *fixture) run(command string) {
	f.Helper()
	f.prompt(command, bash(command), Say("done"))
}

func (f *fixture) prompt(text string, replies ...Reply) {
	f.Helper()
	f.script.Then(replies...)
	_, err := f.session.Prompt(f.Context(), text)
	NoError(f.T, err)
}

func (f *fixture) list() []checkpoint.Checkpoint {
	f.Helper()
	checkpoints, err := f.keeper.List(f.Context())
	NoError(f.T, err)
	return checkpoints
}

func (f *fixture) restore(index int, opts checkpoint.RestoreOptions) checkpoint.Report {
	f.Helper()
	report, err := f.keeper.Restore(f.Context(), f.list()[index].EntryID, opts)
	NoError(f.T, err)
	return report
}

func (f *fixture) undo() error {
	_, err := f.keeper.Undo(f.Context(), checkpoint.RestoreOptions{})
	return err
}

func (f *fixture) write(name, text string) {
	NoError(f.T, os.WriteFile(filepath.Join(f.opts.Root, name), []byte(text), 0o600))
}

// files returns the project as "name=content", with spaces between.
func (f *fixture) files() string {
	entries, err := os.ReadDir(f.opts.Root)
	NoError(f.T, err)
	var files []string
	for _, entry := range entries {
		files = append(files, entry.Name()+"="+ReadFile(f.T, filepath.Join(f.opts.Root, entry.Name())))
	}
	return strings.Join(files, " ")
}

func TestRestoreAndUndo(t *testing.T) {
	f := newFixture(t).start(nil)
	f.run("printf 1 >a")
	f.run("rm a; printf 2 >b")
	Equal(t, len(f.list()), 2)
	Equal(t, f.list()[0].Prompt, "printf 1 >a")

	report := f.restore(1, checkpoint.RestoreOptions{})
	Equal(t, strings.Join(report.Restored, " "), "a")
	Equal(t, strings.Join(report.Removed, " "), "b")
	Equal(t, f.files(), "a=1")
	f.restore(0, checkpoint.RestoreOptions{})
	Equal(t, f.files(), "a=0")

	NoError(t, f.undo())
	Equal(t, f.files(), "a=1")
	NoError(t, f.undo())
	Equal(t, f.files(), "b=2")
	Equal(t, f.undo(), checkpoint.ErrNothingToUndo)

	f.prompt("go on", Say("done"))
	Contains(t, f.script.Last().Chat(), "taken files back", "b no longer exists")
}

func TestTheUsersWorkStaysUnlessItIsConfirmed(t *testing.T) {
	for _, test := range []struct {
		name               string
		confirm            func(string) bool
		files, unconfirmed string
	}{
		{"nobody to ask", nil, "a=user own=user", "a"},
		{"no", func(string) bool { return false }, "a=user own=user", "a"},
		{"yes", func(name string) bool { return name == "a" }, "a=0 own=user", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t).start(nil)
			f.run("printf 1 >a")
			f.write("a", "user")
			f.write("own", "user")
			report := f.restore(0, checkpoint.RestoreOptions{Confirm: test.confirm})
			Equal(t, f.files(), test.files)
			Equal(t, strings.Join(report.Unconfirmed, " "), test.unconfirmed)
			Equal(t, strings.Join(report.Left, " "), "own")
		})
	}
}

func TestASubagentsChangesAreTakenBack(t *testing.T) {
	f := newFixture(t).start(nil)
	f.prompt("go", Use("subagent", `{"task":"change it"}`), bash("printf 1 >a"), Say("changed"), Say("done"))
	Equal(t, f.files(), "a=1")
	Equal(t, len(f.list()), 1)
	f.restore(0, checkpoint.RestoreOptions{})
	Equal(t, f.files(), "a=0")
}

func TestALaterSessionFindsTheCheckpoints(t *testing.T) {
	f := newFixture(t).start(nil)
	f.run("printf 1 >a")
	state, err := f.session.State()
	NoError(t, err)
	NoError(t, f.session.Close())

	f.start(state).restore(0, checkpoint.RestoreOptions{})
	Equal(t, f.files(), "a=0")

	t.Run("an unrelated session does not", func(t *testing.T) {
		f.start(nil)
		Equal(t, len(f.list()), 0)
		Equal(t, f.undo(), checkpoint.ErrNothingToUndo)
	})
}

func TestExcludedAndSecretFilesAreNotCopied(t *testing.T) {
	f := newFixture(t)
	f.write("private", "confidential")
	f.write(".env", "confidential")
	f.opts.Exclude = func(path string) bool { return filepath.Base(path) == "private" }
	f.start(nil).run("printf 1 >private")
	Equal(t, strings.Join(f.restore(0, checkpoint.RestoreOptions{}).Left, " "), "private")
	NoError(t, f.session.Close())
	NoError(t, filepath.WalkDir(f.opts.StoreDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			Lacks(t, ReadFile(t, path), "confidential")
		}
		return err
	}))
}

func TestAFailedCheckpointCostsOnlyItself(t *testing.T) {
	f := newFixture(t)
	f.write("large", "more than the store may hold")
	f.opts.MaxBytes = 10
	f.start(nil).run("printf 1 >a")
	Contains(t, f.files(), "a=1")
	Equal(t, len(f.list()), 0)
	_, err := f.keeper.Restore(t.Context(), f.session.Entries()[0].ID, checkpoint.RestoreOptions{})
	Equal(t, err, checkpoint.ErrNoCheckpoint)
}

func TestMisuseIsAnError(t *testing.T) {
	t.Run("options", func(t *testing.T) {
		dir := t.TempDir()
		for want, opts := range map[string]checkpoint.Options{
			"need Options.Root and": {Root: dir},
			"would hold themselves": {Root: dir, StoreDir: dir + "/."},
			"negative":              {Root: dir, StoreDir: t.TempDir(), MaxBytes: -1},
		} {
			_, err := checkpoint.New(opts)
			ErrorContains(t, err, want)
		}
	})
	t.Run("no session", func(t *testing.T) {
		keeper, err := checkpoint.New(newFixture(t).opts)
		NoError(t, err)
		_, err = keeper.Undo(t.Context(), checkpoint.RestoreOptions{})
		ErrorContains(t, err, "has no session")
	})
	t.Run("a second session", func(t *testing.T) {
		_, err := pith.New(t.Context(), newFixture(t).start(nil).sessionOptions())
		ErrorContains(t, err, "already has a session")
	})
	t.Run("an unknown entry", func(t *testing.T) {
		_, err := newFixture(t).start(nil).keeper.Restore(t.Context(), "none", checkpoint.RestoreOptions{})
		Equal(t, err, checkpoint.ErrNoCheckpoint)
	})
	t.Run("during a run", func(t *testing.T) {
		f := newFixture(t).start(nil)
		gated, arrived, open := Gate(Say("done"))
		defer open()
		f.script.Then(gated)
		_, err := f.session.Start(t.Context(), llm.Text("go"))
		NoError(t, err)
		<-arrived
		Equal(t, errors.Is(f.undo(), pith.ErrBusy), true)
	})
	t.Run("a closed session", func(t *testing.T) {
		f := newFixture(t).start(nil)
		NoError(t, f.session.Close())
		Equal(t, errors.Is(f.undo(), pith.ErrClosed), true)
	})
}
