//go:build linux

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// afterHostDoes is a reply before which something happens on the host, at a time when no call runs.
func afterHostDoes(act func(), reply Reply) Reply {
	return func(w http.ResponseWriter, r *Request) {
		act()
		reply(w, r)
	}
}

// editorWritesAfterEachCall has a new protected folder appear before each of the model's last replies.
func editorWritesAfterEachCall(w *world) (moved func() bool) {
	needProgram(w.t, "bwrap")
	w.model.Always(afterHostDoes(func() {
		dir, err := os.MkdirTemp(w.dir, "module")
		NoError(w.t, err)
		NoError(w.t, os.Mkdir(filepath.Join(dir, ".idea"), 0o700))
	}, Say("Over.")))
	return func() bool {
		modules, _ := filepath.Glob(w.path("module*"))
		kept, _ := filepath.Glob(w.path("module*/.idea"))
		return len(kept) < len(modules)
	}
}

func TestSandboxLeavesWhatTheUserWritesBesideAServer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings string
		start    Reply
	}{
		"left by a command":       {`{}`, bashCall("sleep 300 >/dev/null 2>&1 &")},
		"run in the background":   {`{}`, Use("bash", `{"command":"sleep 300","run_in_background":true}`)},
		"moved to the background": {`{"backgroundAfterSeconds":1}`, bashCall("sleep 300")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sandboxWorld(t).with("~/.pith/settings.json", c.settings)
			w.git("init", "-q")
			w.model.Then(c.start, afterHostDoes(func() {
				w.git("remote", "add", "origin", "https://example.com/a.git")
				w.git("config", "core.pager", "less")
				w.write(".idea/workspace.xml", "mine")
			}, bashCall("touch .envrc")), Say("done"))
			p := w.start("--mode", "rpc", "--sandbox", "local")
			p.call("prompt", `"message":"go"`)
			Contains(t, JSON(p.until("method", "select")), ".git/config", "core.pager")
			NoError(t, p.stdin.Close())
			p.wait()
			Contains(t, w.model.Last().Latest(), ".idea was written", ".envrc is protected")
			Contains(t, w.read(".git/config"), "example.com/a.git", "pager = less")
			Equal(t, w.read(".idea/workspace.xml"), "mine")
			Equal(t, w.has(".envrc"), false)
		})
	}
}

func TestSandboxReportsWhatNobodyCanBeAskedAbout(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t, bashCall("sleep 300 >/dev/null 2>&1 &"))
	moved := editorWritesAfterEachCall(w)
	Contains(t, w.pith("--sandbox", "local", "-p", "go").stderr, "/.idea was written", "has left it")
	Equal(t, moved(), false)
}

func TestSandboxAsksNoMoreAboutAFileThatTheUserVouchesFor(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t)
	s := w.terminal(160, 40, "--sandbox", "local")
	s.enter("!sleep 300 >/dev/null 2>&1 & echo start''ed")
	s.shows("started")
	s.clears("esc stops")
	w.model.Then(afterHostDoes(func() { w.write(".idea/workspace.xml", "one") }, Say("First.")))
	s.enter("go")
	s.shows("Move this file to quarantine?")
	s.enter("3")
	s.clears("enter confirm")
	s.clears("esc stops")
	w.write(".idea/workspace.xml", "two")
	w.model.Then(Say("Second."))
	s.enter("again")
	s.shows("Second.")
	Equal(t, w.read(".idea/workspace.xml"), "two")
}

func TestSandboxHidesTheHomeFromEveryTool(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t,
		bashCall("cat ~/.my.cnf ~/other/.env"), Use("read", `{"path":"~/other/.env"}`), Use("grep", `{"pattern":"hus.","path":"~/other"}`),
		Use("ls", `{"path":"~/other"}`), bashCall("cat ~/.pith/skills/linked/notes.md ~/.pith/skills/stowed/notes.md"), Say("done"))
	w.with("~/.my.cnf", "hush").with("~/other/.env", "hush")
	for _, name := range list("linked", "stowed") {
		w.write("~/dotfiles/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: Helps\n---\n")
		w.write("~/dotfiles/"+name+"/notes.md", name+" notes\n")
	}
	NoError(t, os.MkdirAll(w.path("~/.pith/skills/stowed"), 0o700))
	for _, name := range list("linked", "stowed/SKILL.md", "stowed/notes.md") {
		NoError(t, os.Symlink(w.path("~/dotfiles/"+name), w.path("~/.pith/skills/"+name)))
	}
	o := w.pith("--sandbox", "local", "-t", "+grep,+ls", "-p", "go")
	chat := w.model.Last().Chat()
	Lacks(t, chat, "hush")
	Contains(t, chat, "[pith] the sandbox refuses "+w.path("~/.my.cnf"), "linked notes\nstowed notes\n")
	Contains(t, o.stderr, w.path("~/.my.cnf"), "the home folder is hidden", "sandbox.readable")
}

func TestDenyRulesBindTheSandbox(t *testing.T) {
	t.Parallel()
	for name, dir := range map[string]string{"at the root": ".", "in a subfolder": "src"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// No analysis of a command can tell what a script in a file does.
			w := sandboxWorld(t, bashCall("./try"), Say("done"))
			w.with("~/.pith/settings.json", `{"permissions":{"deny":["Read(.env)","Edit(vendor/**)"]}}`)
			w.with(".env", "TOKEN=hush").with("src/.env", "TOKEN=hush").with("src/code", "TOKEN=open").with("src/vendor/a", "old")
			w.write(dir+"/try", "#!/bin/sh\ncd "+w.dir+"; grep -rh TOKEN=. .env src; rm -r src/vendor; echo new >src/vendor/a")
			NoError(t, os.Chmod(w.path(dir+"/try"), 0o700))
			w.git("init", "-q")
			vendored := w.path("src/vendor/a")
			w.dir = w.path(dir)
			w.pith("--sandbox", "local", "-p", "go")
			Lacks(t, w.model.Last().Chat(), "hush")
			Contains(t, w.model.Last().Latest(), "TOKEN=open", "the rule Read(.env)")
			Equal(t, ReadFile(t, vendored), "old")
		})
	}
}
