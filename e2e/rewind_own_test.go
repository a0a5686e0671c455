//go:build linux

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pith/pith/internal/checkpoint"
	. "github.com/pith/pith/internal/testkit"
)

const (
	bothChangedTitle = "Take back files that someone else changed too?"
	maybeYoursTitle  = "Take back changes that may be yours?"
	onlyCopyTitle    = "Take back files that may be the only copy?"
	takeBack         = "Take back"
	leaveAlone       = "Leave alone"
)

// rewinder is a pith in RPC mode, in a world.
type rewinder struct {
	*world
	p *process
}

func (w *world) rewinder(args ...string) rewinder {
	return rewinder{w, w.start(append(args, "--mode", "rpc")...)}
}

// runs sends a prompt, to which the model answers with these replies and then a last word.
func (r rewinder) runs(replies ...Reply) {
	r.t.Helper()
	r.model.Then(append(replies, Say("ok"))...)
	r.p.prompt("go")
}

func (r rewinder) quit() {
	NoError(r.t, r.p.stdin.Close())
	r.p.wait()
}

// rewindAnswering runs /rewind, and has each question answered. It returns what pith said, or its error.
func (r rewinder) rewindAnswering(args string, answer func(question string) string) (said string, ok bool) {
	r.t.Helper()
	id := r.p.send("prompt", `"message":`+JSON("/rewind "+args))
	for {
		switch next := r.p.next(); {
		case next.get("method") == "select":
			_, err := fmt.Fprintln(r.p.stdin, JSON(record{"type": "extension_ui_response", "id": next.get("id"), "value": answer(next.get("title"))}))
			NoError(r.t, err)
		case next.get("method") == "notify":
			said += next.get("message") + "\n"
		case next.get("id") == id && next.get("success") == "true":
			return said, true
		case next.get("id") == id:
			return next.get("error"), false
		}
	}
}

// rewind wants /rewind to succeed after exactly these questions. They are pairs of a text in the question and the answer.
func (r rewinder) rewind(args string, questions ...string) string {
	r.t.Helper()
	said, ok := r.rewindAnswering(args, func(question string) string {
		if len(questions) == 0 {
			r.t.Fatalf("/rewind %s has asked:\n%s", args, question)
		}
		Contains(r.t, question, questions[0])
		answer := questions[1]
		questions = questions[2:]
		return answer
	})
	if !ok || len(questions) > 0 {
		r.t.Fatalf("/rewind %s has left %q unasked, or has failed:\n%s", args, questions, said)
	}
	return said
}

// filesIn describes each path beneath a folder by its mode and its content. It leaves out the top's .git.
func filesIn(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		if err != nil || path == dir {
			return err
		}
		if name == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			content = ReadFile(t, path)
		}
		files[name] = info.Mode().String() + "\n" + content
		return nil
	}))
	return files
}

func (w *world) everything() string { return fmt.Sprintf("%q", filesIn(w.t, w.dir)) }

func (w *world) bash(script string) { w.succeed(w.command("bash", "-ec", script)) }

// meanwhile makes a change of someone else's while the model streams a reply.
func meanwhile(change func(), reply Reply) Reply {
	return func(w http.ResponseWriter, r *Request) {
		change()
		reply(w, r)
	}
}

// turnstile returns a command that waits, and a function that makes a change while it does and then lets it go on.
func (w *world) turnstile() (command string, during func(change func())) {
	pipe := filepath.Join(w.t.TempDir(), "turnstile")
	NoError(w.t, syscall.Mkfifo(pipe, 0o600))
	return "cat " + pipe, func(change func()) {
		file, err := os.OpenFile(pipe, os.O_WRONLY, 0)
		NoError(w.t, err)
		change()
		NoError(w.t, file.Close())
	}
}

// runsWhile has the model run a script, in which WAIT stands for the moment at which someone else makes a change.
func (r rewinder) runsWhile(script string, change func()) {
	wait, during := r.turnstile()
	r.model.Then(bashCall(strings.Replace(script, "WAIT", wait, 1)), Say("ok"))
	r.p.call("prompt", `"message":"go"`)
	during(change)
	r.p.until("type", "agent_settled")
}

func TestRewindLeavesWhatOthersChanged(t *testing.T) {
	t.Parallel()
	const agents = "echo agent >>a"
	const users = "echo user >>b; echo user >../sibling/new; rm c"
	for name, work := range map[string]func(r rewinder, user func()){
		"while pith is idle": func(r rewinder, user func()) {
			r.runs(bashCall(agents))
			user()
		},
		"between two prompts": func(r rewinder, user func()) {
			r.runs(bashCall(agents))
			user()
			r.runs(bashCall("env true"))
		},
		"while the model streams": func(r rewinder, user func()) { r.runs(bashCall(agents), meanwhile(user, bashCall("env true"))) },
		"while a command runs":    func(r rewinder, user func()) { r.runsWhile("WAIT; "+agents, user) },
		"while a question is open": func(r rewinder, user func()) {
			r.model.Then(bashCall(agents), Use("question", `{"questions":[{"question":"Go on?","options":[{"label":"Yes"},{"label":"No"}]}]}`), Say("ok"))
			r.p.call("prompt", `"message":"go"`)
			id := r.p.until("method", "select").get("id")
			user()
			_, err := fmt.Fprintln(r.p.stdin, JSON(record{"type": "extension_ui_response", "id": id, "value": "Yes"}))
			NoError(r.t, err)
			r.p.until("type", "agent_settled")
		},
		"while a subagent's model streams": func(r rewinder, user func()) {
			r.runs(handOver("", "general-purpose: Change a"), meanwhile(user, bashCall(agents)), Say("Changed."))
		},
		"with a ! command": func(r rewinder, _ func()) {
			r.runs(bashCall(agents))
			r.p.shellOutput(users)
		},
		"with a second pith": func(r rewinder, _ func()) {
			r.runs(bashCall(agents))
			r.rewinder().runs(bashCall(users))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).with("app/a", "1\n").with("app/b", "2\n").with("app/c", "3\n").with("sibling/old", "4\n")
			w.git("init", "-q")
			w.dir = w.path("app")
			r := w.rewinder("-t", "+question,+subagent")
			work(r, func() { w.bash(users) })
			prompts := r.p.call("get_fork_messages", "").get("data.messages.#")
			said := r.rewind(prompts)
			Contains(t, said, "1 file changed", "Restored: app/a\n", "outside this session's calls: app/b, app/c, sibling/new\n")
			Equal(t, w.read("a"), "1\n")
			Equal(t, w.read("b"), "2\nuser\n")
			Equal(t, w.read("../sibling/new"), "user\n")
			Equal(t, w.has("c"), false)
		})
	}
}

// Each row is a project, and the commands that the model runs in it, one for each prompt.
func TestRewindBringsBackExactly(t *testing.T) {
	t.Parallel()
	const git = "git -c user.name=A -c user.email=a@example.invalid -c protocol.file.allow=always "
	const data = "echo data/ >.gitignore; mkdir -p data/raw; echo rows >data/raw/a.csv; "
	const submodule = "git init -q ../lib; echo code >../lib/x; git -C ../lib add x; " + git + "-C ../lib commit -qm x; " +
		git + "submodule add -q ../lib sub; " + git + "commit -qm sub"
	for _, row := range []struct {
		name, project string
		commands      []string
		says          string
	}{
		{"an ignored folder renamed", data, list("mv data dataset"), "Moved: dataset/ to data/"},
		{"an ignored folder renamed and then changed", data, list("mv data dataset", "echo x >>dataset/raw/a.csv; touch dataset/b"), "Moved"},
		{"an ignored folder renamed and made anew", data, list("mv data old; mkdir data"), "Moved: old/ to data/"},
		{"an ignored folder in place of another", data + "mkdir src; echo 1 >src/a; echo 2 >data/a", list("rm -r src; mv data src"), "src/a"},
		{"a file moved out of an ignored folder", data, list("mv data/raw/a.csv ."), "Moved: a.csv to data/raw/a.csv"},
		{"a folder with secret and ignored files renamed", "mkdir -p a/node_modules/x; echo 1 >a/.env; echo 2 >a/f", list("mv a b"), "b/.env to a/.env"},
		{"ignored files renamed in a chain", "echo '*.log' >.gitignore; echo 1 >1.log; echo 2 >2.log", list("mv 2.log 3.log; mv 1.log 2.log"), "2 files"},
		{"a secret renamed over a file", "echo 1 >.env; echo 2 >a", list("mv .env a"), "a to .env"},
		{"a large file renamed", "head -c 3000000 /dev/zero >big", list("mv big huge"), "Moved: huge to big"},
		{"a repository inside renamed", "git init -q inner; echo 1 >inner/a", list("mv inner other"), "other/.git/ to inner/.git/"},
		{"broken and ignored", "echo {} >config.json", list("echo x >config.json; echo config.json >.gitignore"), "Restored: config.json"},
		{"ignored and later broken", "echo {} >config.json", list("echo config.json >.gitignore", "echo x >config.json"), "Restored: config.json"},
		{"its folder ignored and later broken", "mkdir c; echo {} >c/a", list("echo c >.gitignore", "echo x >c/a"), "Restored: c/a"},
		{"the ignore rules removed", data, list("rm .gitignore"), "1 file changed"},
		{"tracked and ignored", "echo '*.lock' >.gitignore; echo 1 >a.lock; git add -f a.lock", list("echo x >a.lock"), "Restored: a.lock"},
		{"tracked in an ignored folder", data + "git add -f data", list("rm -r data"), "Restored: data/raw/a.csv"},
		{"code in a folder named secrets", "mkdir -p src/secrets; echo 1 >src/secrets/store.go", list("echo x >src/secrets/store.go"), "store.go"},
		{"a private folder removed", "mkdir -p p/q; echo 1 >p/q/a; chmod 700 p; chmod 2750 p/q", list("rm -r p"), "Restored: p/q/a"},
		{"a folder's mode", "mkdir p; echo 1 >p/a", list("touch p/b; chmod 500 p"), "Restored: p/"},
		{"empty folders", "mkdir -p old/empty", list("rm -r old; mkdir -p new/empty"), "Restored: old/empty/\nRemoved: new/empty/"},
		{"a submodule removed", submodule, list("rm -rf sub"), "Restored: sub/.git, sub/x"},
		{"a submodule removed by git", submodule, list("git rm -q sub"), "Restored: .gitmodules, sub/.git, sub/x"},
		{"a link turned", "echo 1 >a; echo 2 >b; ln -s a l", list("ln -sf b l"), "Restored: l\n"},
		{"written through a link", "mkdir d; echo 1 >d/a; ln -s d l", list("echo x >l/a"), "Restored: d/a\n"},
		{"a folder replaced by a link", "mkdir d ../out; echo 1 >d/a; echo 2 >../out/a", list("rm -r d; ln -s ../out d"), "d/a"},
		{"an odd name", "echo 1 >$'a\\nb'", list("rm $'a\\nb'"), `Restored: "a\nb"`},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.bash("git init -q; " + row.project)
			before := w.everything()
			r := w.rewinder()
			for _, command := range row.commands {
				r.runs(bashCall(command))
			}
			after := w.everything()
			if after == before {
				t.Fatal("the commands have changed nothing:", w.model.Last().Latest())
			}
			// On a busy machine any command can be slow, and pith then asks about what it does not name.
			slow := func(question string) string {
				Contains(t, question, maybeYoursTitle)
				return takeBack
			}
			said, _ := r.rewindAnswering(fmt.Sprint(len(row.commands)), slow)
			Contains(t, said, row.says)
			Equal(t, w.everything(), before)
			r.rewind("undo")
			Equal(t, w.everything(), after)
			r.rewind("redo")
			Equal(t, w.everything(), before)
		})
	}
}

func TestRewindAsksBeforeItRemovesWhatMayBeTheOnlyCopy(t *testing.T) {
	t.Parallel()
	for name, commands := range map[string][]string{
		"moved in from outside":                     {"mv ../outside kept"},
		"moved out of an ignored folder, unnamed":   {"cd data && mv $(ls) ../kept"},
		"copied before the ignored folder is gone":  {"cp data/a kept", "rm -r data"},
		"copied before the secret is overwritten":   {"cp .env kept; echo >.env"},
		"moved in from outside, and renamed later":  {"mv ../outside first", "mv first kept"},
		"moved in, and renamed and changed at once": {"mv ../outside first", "mv first kept; echo more >>kept"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).with("../outside", "precious").with("data/a", "precious").with(".env", "precious").with(".gitignore", "data\n")
			r := w.rewinder()
			for _, command := range commands {
				r.runs(bashCall(command))
			}
			said, _ := r.rewindAnswering(fmt.Sprint(len(commands)), func(string) string { return leaveAlone })
			Contains(t, said, "needs your yes: kept\n")
			Contains(t, w.read("kept"), "precious")
		})
	}
	t.Run("moved out of an ignored folder, where the user has put another", func(t *testing.T) {
		t.Parallel()
		r := newWorld(t).with("data/a", "precious").with(".gitignore", "data\n").rewinder()
		r.runs(bashCall("mv data/a kept"))
		r.write("data/a", "user")
		Contains(t, r.rewind("1"), "data/a, kept\n")
		Equal(t, r.read("kept")+r.read("data/a"), "precioususer")
	})
	t.Run("moved over a file, and changed later", func(t *testing.T) {
		t.Parallel()
		r := newWorld(t).with("data/a", "precious").with("kept", "old").with(".gitignore", "data\n").rewinder()
		r.runs(bashCall("mv data/a kept"), bashCall("printf more >>kept"))
		r.rewind("1", onlyCopyTitle, leaveAlone)
		Equal(t, r.read("kept"), "preciousmore")
	})
	t.Run("renamed after the user changed it", func(t *testing.T) {
		t.Parallel()
		r := newWorld(t).rewinder()
		r.runs(bashCall("echo agent >a"))
		r.write("a", "user")
		r.runs(bashCall("mv a b"))
		r.rewind("2", onlyCopyTitle, leaveAlone)
		Equal(t, r.read("b"), "user")
	})
}

func TestRewindAsksAboutWhatChangedDuringALongProgram(t *testing.T) {
	t.Parallel()
	r := newWorld(t).rewinder()
	r.runsWhile("echo 1 >named; sh -c 'echo 2 >built; WAIT; sleep 1.1'", func() { r.write("notes", "user") })
	said := r.rewind("1", maybeYoursTitle, "Decide for each file", "remove built", takeBack, "remove notes", leaveAlone)
	Contains(t, said, "Removed: built, named\n", "needs your yes: notes\n")
	Equal(t, r.read("notes"), "user")
}

func TestRewindAsksAgainAfterAnUndo(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		title string
		// work leaves the user's text in the file "kept", in two prompts.
		work func(r rewinder)
	}{
		"saved during a long program": {maybeYoursTitle, func(r rewinder) {
			r.runs()
			r.runsWhile("sh -c 'WAIT; sleep 1.1'", func() { r.write("kept", "user") })
		}},
		"moved in from outside": {onlyCopyTitle, func(r rewinder) {
			r.write("../outside", "user")
			r.runs()
			r.runs(bashCall("mv ../outside kept"))
		}},
		"renamed after the user changed it": {onlyCopyTitle, func(r rewinder) {
			r.runs(bashCall("echo agent >a"))
			r.write("a", "user")
			r.runs(bashCall("mv a kept"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newWorld(t).rewinder()
			row.work(r)
			r.rewind("2", row.title, takeBack)
			for _, step := range []string{"undo", "redo", "undo"} {
				r.rewind(step)
			}
			r.rewind("2", row.title, leaveAlone)
			Equal(t, r.read("kept"), "user")
		})
	}
}

func TestRewindAsksAboutTheOnlyCopyInAFileWithAPast(t *testing.T) {
	t.Parallel()
	r := newWorld(t).rewinder()
	r.runs(bashCall("echo first >a; echo second >kept"))
	r.write("kept", "draft")
	r.runs(bashCall("echo third >kept"))
	r.runs(bashCall("printf draft >kept"))
	r.write("kept", "second\n")
	r.write("a", "user")
	r.runs(bashCall("mv a kept"))
	r.rewind("4", onlyCopyTitle, leaveAlone)
	Equal(t, r.read("kept"), "user")
}

func TestRewindAfterABackgroundCommand(t *testing.T) {
	t.Parallel()
	r := newWorld(t).with("out", "old").rewinder()
	wait, during := r.turnstile()
	r.model.Always(Say("ok"))
	r.runs(bashCall("(" + wait + "; echo late >out; touch ../ended) >/dev/null 2>&1 &"))
	during(func() { r.write("notes", "user") })
	r.awaitFile("../ended")
	Contains(t, r.rewind("1", "restore out", takeBack), "Restored: out\n", "calls: notes\n")
	Equal(t, r.read("out")+r.read("notes"), "olduser")
}

func TestRewindAfterPithWasKilledInACall(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a", "old")
	r := w.rewinder()
	wait, during := w.turnstile()
	w.model.Then(bashCall("echo agent >a; " + wait))
	r.p.call("prompt", `"message":"go"`)
	during(func() {
		NoError(t, r.p.cmd.Process.Kill())
		r.p.wait()
	})
	w.rewinder("-c").rewind("1", maybeYoursTitle, takeBack)
	Equal(t, w.read("a"), "old")
}

func TestRewindCountsTheseAsTheSessions(t *testing.T) {
	t.Parallel()
	t.Run("a hook that formats the written file", func(t *testing.T) {
		t.Parallel()
		r := newWorld(t).withHooks(hookOn("PostToolUse", "echo formatted >>a")).rewinder()
		r.runs(writeCall("a"))
		Equal(t, r.read("a"), "newformatted\n")
		r.rewindAnswering("1", func(question string) string {
			Contains(t, question, maybeYoursTitle) // the hook was slow
			return takeBack
		})
		Equal(t, r.has("a"), false)
	})
	t.Run("an edit of an ignored file, and a command after a restart", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t).with(".gitignore", "build\n").with("build/a", "old")
		r := w.rewinder()
		r.runs(Use("edit", `{"path":"build/a","oldText":"old","newText":"new"}`))
		r.quit()
		r = w.rewinder("-c")
		r.runs(bashCall("echo more >>build/a"))
		r.rewind("2")
		Equal(t, w.read("build/a"), "old")
	})
	t.Run("a command that was aborted", func(t *testing.T) {
		t.Parallel()
		r := newWorld(t, bashCall("touch a; sleep 600")).rewinder()
		r.p.call("prompt", `"message":"go"`)
		r.awaitFile("a")
		r.p.call("abort", "")
		Contains(t, r.rewind("1"), "Removed: a\n")
	})
	t.Run("what the parent of a fork did before, and not after", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		parent := w.rewinder()
		parent.runs(writeCall("before"))
		fork := w.rewinder("--fork", w.session())
		fork.runs(writeCall("own"))
		parent.runs(writeCall("after"))
		Contains(t, fork.rewind("2"), "Removed: before, own\n", "calls: after\n")
	})
}

func TestRewindUndoKeepsLaterChanges(t *testing.T) {
	t.Parallel()
	r := newWorld(t).with("a", "old").with("b", "old").rewinder()
	r.runs(bashCall("printf agent >a; printf agent >b"))
	r.rewind("1")
	r.with("b", "user").with("c", "user")
	Contains(t, r.rewind("undo", bothChangedTitle, leaveAlone), "Restored: a\n", "needs your yes: b\n")
	Equal(t, r.read("a")+r.read("b")+r.read("c"), "agentuseruser")
	r.write("a", "later")
	r.rewind("redo", "restore a", takeBack)
	Equal(t, r.read("a"), "old")
	r.rewind("undo")
	Equal(t, r.read("a")+r.read("b")+r.read("c"), "lateruseruser")
}

func TestRewindUndoInAnotherSession(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(r rewinder) rewinder{
		"after /new": func(r rewinder) rewinder {
			r.p.does("/new")
			return r
		},
		"after /new, when a second pith has rewound since": func(r rewinder) rewinder {
			second := r.rewinder()
			second.runs(writeCall("b"))
			second.rewind("1")
			r.p.does("/new")
			return r
		},
		"after a restart": func(r rewinder) rewinder {
			r.quit()
			return r.rewinder()
		},
		"after a restart that continues": func(r rewinder) rewinder {
			r.quit()
			return r.rewinder("-c")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newWorld(t).rewinder()
			r.runs(writeCall("a"))
			r.rewind("1")
			r = next(r)
			Contains(t, r.rewind("undo"), "Restored: a\n")
			Equal(t, r.read("a"), "new")
			r.p.cannot("/rewind undo", "nothing to undo")
			Contains(t, r.rewind("redo"), "Removed: a\n")
		})
	}
	t.Run("not that of a second pith", func(t *testing.T) {
		t.Parallel()
		first := newWorld(t).rewinder()
		first.runs(writeCall("a"))
		second := first.rewinder()
		second.runs(writeCall("b"))
		second.rewind("1")
		first.p.cannot("/rewind undo", "nothing to undo")
	})
}

func TestRewindLeavesWhatIsSavedWhileItAsks(t *testing.T) {
	t.Parallel()
	r := newWorld(t).with("a", "old").with("d/b", "old").with("../outside/b", "agent").rewinder()
	r.runs(bashCall("printf agent | tee a d/b c"))
	r.write("c", "user")
	said, _ := r.rewindAnswering("1", func(string) string {
		r.bash("printf saved >a; mv d e; ln -s ../outside d")
		return takeBack
	})
	Contains(t, said, "Removed: c\n", "in their way: a, d/b\n")
	Equal(t, r.read("a")+r.read("../outside/b"), "savedagent")
}

// The fixture was made by the released binary. Its first prompt ran `echo agent >a; rm -r sub; echo new >new; mv data dataset`,
// and its second `echo later >a`, which /rewind 1 has taken back.
func TestRewindWithReleasedCheckpoints(t *testing.T) {
	t.Parallel()
	open := func(t *testing.T) *world {
		w := newWorld(t).with(".gitignore", "data/\n").with("a", "agent\n").with("new", "new\n").with("dataset/rows", "rows\n").with("notes", "user\n")
		store := checkpoint.Folder(w.path("~/.pith/checkpoints"), w.dir)
		NoError(t, os.CopyFS(store, os.DirFS("testdata/released-checkpoints/store")))
		session := strings.ReplaceAll(ReadFile(t, "testdata/released-checkpoints/session.jsonl"), "/home/user/project", w.dir)
		return w.with("~/.pith/sessions/"+folderName(w.dir)+"/released.jsonl", session)
	}
	t.Run("nothing changes without a yes", func(t *testing.T) {
		t.Parallel()
		w := open(t)
		before := w.everything()
		o := w.pith("-c", "-p", "/rewind 1")
		Contains(t, o.stdout+o.stderr, "0 files changed", "needs your yes: a, dataset/rows, new, notes, sub/b\n")
		Equal(t, w.everything(), before)
	})
	t.Run("a rewind", func(t *testing.T) {
		t.Parallel()
		r := open(t).rewinder("-c")
		before := r.everything()
		r.rewind("1", "restore a\nrestore sub/b", takeBack,
			onlyCopyTitle, "Decide for each file", "dataset/rows", leaveAlone, "remove new", takeBack, "notes", leaveAlone)
		Equal(t, r.read("a")+r.read("sub/b")+r.read("dataset/rows")+r.read("notes"), "1\n2\nrows\nuser\n")
		Equal(t, r.has("new"), false)
		r.rewind("undo")
		Equal(t, r.everything(), before)
	})
	t.Run("an undo", func(t *testing.T) {
		t.Parallel()
		r := open(t).rewinder("-c")
		r.rewind("undo", maybeYoursTitle, "Decide for each file", "restore a", takeBack, "remove notes", leaveAlone)
		Equal(t, r.read("a")+r.read("notes"), "later\nuser\n")
		Equal(t, r.p.call("get_fork_messages", "").get("data.messages.#"), "2")
	})
}
