//go:build unix

package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// newBox returns a sandbox whose directory is also its home, and has these empty files.
func newBox(t *testing.T, files ...string) sandbox.Sandbox {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	NoError(t, err)
	box := sandbox.NewHost(sandbox.HostOptions{Dir: dir, Env: []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}})
	for _, name := range files {
		NoError(t, box.WriteFile(t.Context(), name, nil))
	}
	return box
}

// withoutShell is a sandbox in which every command fails.
type withoutShell struct{ sandbox.Sandbox }

func (withoutShell) Run(context.Context, sandbox.Command) (int, error) { return 127, nil }

func TestRootsDecideWhatCanBeReadAndWritten(t *testing.T) {
	for _, c := range []struct {
		name, path        string
		canRead, canWrite bool
	}{
		{name: "the work directory", path: "file", canRead: true, canWrite: true},
		{name: "a denied folder in it", path: "vault/file"},
		{name: "a name that only starts like a denied one", path: "vaulted", canRead: true, canWrite: true},
		{name: "a readable root", path: "../docs/file", canRead: true},
		{name: "a writable root", path: "../out/file", canRead: true, canWrite: true},
		{name: "a skill's folder", path: "../skill/file", canRead: true},
		{name: "another folder", path: "../other/file"},
		{name: "a link to another folder", path: "link/file"},
	} {
		t.Run(c.name, func(t *testing.T) {
			box := newBox(t, "work/file", "work/vault/file", "work/vaulted", "docs/file", "out/file", "skill/file", "other/file")
			NoError(t, os.Symlink("../other", box.Dir()+"/work/link"))
			roots := &Roots{Readable: []string{"../docs"}, Writable: []string{"../out"}, Denied: []string{"vault"}}
			view := New(box, Options{Dir: "work", Roots: roots})
			view.AllowSkills([]string{"../skill"})

			_, readErr := view.Stat(t.Context(), c.path)
			Equal(t, readErr == nil, c.canRead)
			Equal(t, errors.Is(readErr, fs.ErrPermission), !c.canRead)
			writeErr := view.WriteFile(t.Context(), c.path, nil)
			Equal(t, writeErr == nil, c.canWrite)
			Equal(t, errors.Is(writeErr, fs.ErrPermission), !c.canWrite)
		})
	}
}

func TestOnlyWritesInTheWorkDirectoryAreAnnounced(t *testing.T) {
	var changed []string
	view := New(newBox(t), Options{Dir: "work", Changed: func(path string) { changed = append(changed, path) }})
	for _, name := range []string{"a", "../outside", view.Dir() + "/sub/b"} {
		NoError(t, view.WriteFile(t.Context(), name, nil))
	}
	Equal(t, strings.Join(changed, " "), "a sub/b")
}

func TestPrepareIsRepeatedUntilItSucceeds(t *testing.T) {
	calls := 0
	view := New(newBox(t), Options{Prepare: func(context.Context, sandbox.Sandbox) error {
		calls++
		if calls == 1 {
			return errors.New("not yet")
		}
		return nil
	}})
	Equal(t, calls, 0)
	ErrorContains(t, view.WriteFile(t.Context(), "a", nil), "cannot prepare", "not yet")
	NoError(t, view.WriteFile(t.Context(), "a", nil))
	NoError(t, view.WriteFile(t.Context(), "b", nil))
	Equal(t, calls, 2)
}

func TestWithoutAShellOnlyAMissingFolderGetsAFile(t *testing.T) {
	box := withoutShell{newBox(t, "old/file")}
	for dir, want := range map[string]string{"old": "file", "new/deep": keepFile} {
		t.Run(dir, func(t *testing.T) {
			entries, err := New(box, Options{Dir: dir}).ReadDir(t.Context(), ".")
			NoError(t, err)
			Equal(t, len(entries), 1)
			Equal(t, entries[0].Name(), want)
		})
	}
}

func TestRemovingASkillWithoutAShellFollowsNoLink(t *testing.T) {
	box := withoutShell{newBox(t)}
	view := New(box, Options{})
	NoError(t, view.WriteSkill(t.Context(), "deploy", map[string]string{"SKILL.md": "Ship it."}))
	dir := box.Dir() + "/.agents/skills/deploy"
	usersFile := box.Dir() + "/notes"
	NoError(t, os.WriteFile(usersFile, []byte("mine"), 0o600))
	NoError(t, os.Symlink(usersFile, dir+"/link"))

	NoError(t, view.WriteSkill(t.Context(), "deploy", nil))
	Equal(t, ReadFile(t, dir+"/SKILL.md"), "")
	Equal(t, ReadFile(t, usersFile), "mine")
}

func TestASkillThatPithDidNotWriteStays(t *testing.T) {
	box := newBox(t, ".agents/skills/theirs/SKILL.md")
	view := New(box, Options{})
	ErrorContains(t, view.WriteSkill(t.Context(), "theirs", map[string]string{"SKILL.md": "new"}), "pith did not write it")
	NoError(t, view.WriteSkill(t.Context(), "theirs", nil))
	Equal(t, ReadFile(t, box.Dir()+"/.agents/skills/theirs/SKILL.md"), "")
}
