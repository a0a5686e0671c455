//go:build linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// tree describes all that is in a folder.
func (w *world) tree(dir string) (all string) {
	NoError(w.t, filepath.WalkDir(w.path(dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		content, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			content = ReadFile(w.t, path)
		}
		all += fmt.Sprintf("%q %v %q\n", strings.TrimPrefix(path, w.dir), info.Mode().Type()|info.Mode()&0o100, content)
		return err
	}))
	return all
}

func TestRewindTakesBackWhatTheShellChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("src/a", "1").with("src/gone/b", "2").with("src/\xff odd", "3").with("src/swap", "file").with(".gitignore", "build\n")
	w.git("init", "-q")
	w.git("add", "src/a")
	p := w.start("--mode", "rpc")
	git, first := w.tree(".git"), w.tree("src")
	w.resultOf(p, bashCall("cd src; printf 9 >a; chmod +x a; rm -r gone swap *odd; mkdir -p swap new/deep; echo c >new/deep/c; ln -s /etc link"), "")
	second := w.tree("src")
	w.resultOf(p, writeCall("src/link-free"), "")
	third := w.tree("src")

	Contains(t, p.does("/rewind 1"), "1 file changed")
	Equal(t, w.tree("src"), second)
	p.does("/rewind 1")
	p.does("/rewind undo")
	p.does("/rewind redo")
	Equal(t, w.tree("src"), first)
	p.does("/rewind undo")
	p.does("/rewind undo")
	p.cannot("/rewind undo", "nothing to undo")
	w.model.Always(Say("ok"))
	Equal(t, w.tree("src"), third)
	Equal(t, strings.Count(w.sends(p), "user: go"), 2)
	p.does("/rewind 3")
	Equal(t, w.tree("src"), first)
	Lacks(t, w.sends(p), "user: go")
	p.cannot("/rewind 2", "give a number from 1")
	Equal(t, w.tree(".git"), git)
}

func TestCheckpointsLeaveOutSecretsAndLargeFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with(".gitignore", "build\n").with("~/.pith/settings.json", `{"permissions":{"deny":["Read(private/**)"]}}`).with("a", "kept")
	left := []string{".env", "build/out", "private/notes", "deploy", "big", "secrets/token", ".aws/x.py"}
	for _, name := range left {
		w.write(name, map[string]string{"deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\n", "big": strings.Repeat("x", 3<<20)}[name]+"SECRET")
	}
	w.outcomeOf("one shot", bashCall("cat a"))
	w.outcomeOf("no trace", bashCall("touch a"), "--no-session")
	Equal(t, w.has("~/.pith/checkpoints"), false)

	p := w.start("--mode", "rpc", "-c")
	w.resultOf(p, bashCall("rm .gitignore; touch .env big deploy"), "")
	store := w.tree("~/.pith/checkpoints")
	Lacks(t, store, "SECRET")
	info, err := os.Stat(w.path("~/.pith/checkpoints"))
	NoError(t, err)
	Equal(t, info.Mode().Perm(), 0o700)
	w.write(".env", "changed")
	p.cannot("/rewind 2", "no checkpoint")
	Contains(t, p.does("/rewind 1"), "1 file changed", "secret or large: .env, big, deploy")
	Equal(t, w.read(".env")+w.read("build/out")+w.read(".gitignore"), "changedSECRETbuild\n")
	Equal(t, strings.Count(w.tree("~/.pith/checkpoints"), `"kept"`), 1)
	p.does("/rewind purge")
	Lacks(t, w.tree("~/.pith/checkpoints"), "kept")

	w.write("~/.pith/settings.json", `{"checkpoints":{"enabled":false}}`)
	w.fails("checkpoints.enabled is off", "-p", "/rewind 1")
}

func TestRewindShowsADiffAndOldCheckpointsGo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("echo new >a"), Say("Written.")).with("a", "ancient\n")
	s := w.terminal(100, 40)
	s.shows("m1")
	s.enter("write a")
	s.shows("Written.")
	s.enter("/rewind")
	s.shows("Go back to before which prompt?")
	s.press("Enter")
	s.shows("+1 ancient", "Take what back?", "Only the conversation")
	Contains(t, s.tmux("capture-pane", "-e", "-p"), "\x1b[31m-1 ", "\x1b[32m+1 ")
	s.press("Down", "Down", "Enter")
	s.shows("Rewound. 1 file changed.")
	Equal(t, w.read("a"), "ancient\n")
	w.model.Then(bashCall("echo recent >a"), Say("Noted."))
	s.enter("go on")
	s.shows("Noted.")
	Contains(t, w.model.Last().Chat(), "Written.", "For your information", "needs nothing from you", "a is as it was earlier")
	Lacks(t, w.model.Last().Chat(), "restore a")

	aged, _ := filepath.Glob(w.path("~/.pith/checkpoints/*/refs/*"))
	stamps, _ := filepath.Glob(w.path("~/.pith/checkpoints/*/pruned"))
	for _, path := range append(aged, stamps...) {
		NoError(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -31)))
	}
	s.enter("/new")
	s.shows("new conversation")
	w.model.Then(bashCall("true"), Say("Another."))
	s.enter("another")
	s.shows("Another.")
	objects := func() int { found, _ := filepath.Glob(w.path("~/.pith/checkpoints/*/objects/*")); return len(found) }
	s.await("only the new checkpoint is left", func() bool { return objects() == 2 })

	s.enter("/new")
	s.enter("/resume another")
	s.shows("Sessions in this folder")
	s.press("C-d")
	s.shows("Delete this session for good?")
	s.press("Down", "Enter")
	s.await("it has gone with its session", func() bool { return objects() == 0 })
}
