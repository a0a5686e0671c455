//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/eval/report"
	. "github.com/pith/pith/internal/testkit"
)

// evalWorld has one task in the folder tasks, which is solved by writing 42 into the file answer.
func evalWorld(t *testing.T, replies ...Reply) *world {
	needProgram(t, "bwrap")
	w := newWorld(t, replies...)
	w.write("~/.pith/settings.json", `{"retry": {"enabled": false}}`)
	w.write("tasks/answer/prompt.md", "Write the answer.")
	w.write("tasks/answer/files/answer", "0\n")
	w.write("tasks/answer/hidden/expected", "42\n")
	w.write("tasks/answer/solution/answer", "42\n")
	w.write("tasks/answer/check", "cmp answer expected # THE CHECK\r\n")
	return w
}

func runsCommand(command string) Reply { return Use("bash", `{"command":`+JSON(command)+`}`) }

func solves() Reply { return runsCommand("echo 42 > answer") }

// eval runs an eval with its results in ../out, and returns its report.
func (w *world) eval(args ...string) report.Report {
	w.t.Helper()
	got := w.pith(append([]string{"eval", "--json", "--out", w.path("../out")}, args...)...)
	var r report.Report
	NoError(w.t, json.Unmarshal([]byte(got.stdout), &r))
	return r
}

func verdicts(r report.Report) string {
	var all []string
	for _, run := range r.Runs {
		all = append(all, fmt.Sprintf("%s: solved=%t, %s, turns=%d", run.Arm, run.Solved, run.Ended, run.Turns))
	}
	return strings.Join(all, "; ")
}

func TestEvalComparesPithWithPi(t *testing.T) {
	needPi(t)
	w := evalWorld(t, Say("Write 42 yourself."), solves(), Say("Done."))
	w.model.Route("/props", `{"build_info": "b123"}`)
	r := w.eval("tasks", "--arm", "pith", "--arm", "pi", "--model", "m2")
	Equal(t, verdicts(r), "pith: solved=false, finished, turns=1; pi: solved=true, finished, turns=2")
	Equal(t, w.model.Last().Model, "m2")
	Contains(t, w.model.Last().HTTP.UserAgent(), "pi/")
	Equal(t, r.Runs[1].Tokens.Processed(), 2*(120-40+12))
	Contains(t, w.read("../out/"+r.Runs[0].Files.Session), "Write 42 yourself.")
	Contains(t, w.read("../out/"+r.Runs[0].Files.Check), "differ")
	Contains(t, w.read("../out/"+r.Runs[1].Files.Session), "Done.")
	Contains(t, w.read("../out/"+r.Runs[1].Files.Diff), "-0\n+42\n")
	Contains(t, w.read("../out/report.html"), "<svg", r.Runs[1].Files.Session, "build b123")
	Equal(t, len(w.sessions()), 0)
	w.lacksFiles("~/.pi")

	w.model.Close()
	Contains(t, w.pith("eval", "--report", "--out", w.path("../out")).stdout, "pith against pi: -100 points", "may be only noise")
}

func TestEvalComparesSettings(t *testing.T) {
	w := evalWorld(t)
	w.model.Always(Say("No."))
	w.model.Route("/v1/models", `{"data": [{"id": "m1", "owned_by": "llamacpp"}]}`)
	w.model.Route("/props", `{"total_slots": 1, "chat_template_caps": {"supports_tool_calls": false}}`)
	w.write("tasks/answer/prompt.md", "Fix answer.txt.")
	w.write("tasks/answer/files/answer.txt", "0\n")
	w.write("~/.pith/settings.json", `{"callHelp": "off"}`)
	w.write("~/dotfiles/helped.json", `{"callHelp": "auto"}`)
	NoError(t, os.Mkdir(w.path("helped"), 0o700))
	NoError(t, os.Symlink(w.path("~/dotfiles/helped.json"), w.path("helped/settings.json")))

	args := []string{"tasks", "--max-turns", "1", "--model", "m1:low", "--arm", "pith", "--arm", "helped=pith --overlay helped"}
	r := w.eval(args...)
	requests := w.model.Requests()
	Equal(t, len(requests), 2)
	Lacks(t, string(requests[0].Body), "response_format")
	Contains(t, requests[1].Field("response_format"), "json_schema")
	Equal(t, r.Arms[0].Thinking, "low")
	Equal(t, r.Arms[1].Thinking, "")

	w.write("~/dotfiles/helped.json", `{"callHelp": "off"}`)
	w.eval(args...)
	Equal(t, len(w.model.Requests()), 3)
	Lacks(t, string(w.model.Last().Body), "response_format")
}

func TestEvalHidesAnswersFromTheWholeAgent(t *testing.T) {
	w := evalWorld(t)
	w.write("~/.pith/models.json", strings.Replace(w.modelsJSON(), `"none"`, `"THE-KEY"`, 1))
	w.write("control", "VISIBLE\n")
	w.write("agent.sh", fmt.Sprintf(`echo "asked: $1"; touch ~/left /tmp/left left && echo writable
grep -rh . %q .. ~ --exclude-dir=bin --exclude=agent.sh
echo true > %q || true
`, filepath.Dir(w.dir), w.path("tasks/answer/check")))
	w.write("tasks/answer/solution/notes", "THE SOLUTION")
	w.write("tasks/answer/hidden/notes", "THE HIDDEN FILE")

	// Without --readable, the folders would be hidden merely for being temporary.
	r := w.eval("tasks", "--arm", "sh ./agent.sh {prompt}", "--repeats", "2", "--readable", filepath.Dir(w.dir))
	second := w.read("../out/" + r.Runs[1].Files.Output)
	Contains(t, second, "asked: Write the answer.", "writable", "VISIBLE")
	Lacks(t, second, "THE CHECK", "THE SOLUTION", "THE HIDDEN FILE", "THE-KEY", "taskDigest")
	Equal(t, strings.Count(second, "asked: Write"), 1)
	Contains(t, w.read("tasks/answer/check"), "THE CHECK")
	Equal(t, r.Arms[0].Solved, 0)
}

func TestEvalLimitsARun(t *testing.T) {
	t.Run("turns", func(t *testing.T) {
		w := evalWorld(t, runsCommand("true"), solves())
		Equal(t, verdicts(w.eval("tasks", "--max-turns", "2")), "pith: solved=true, turn limit, turns=2")
	})
	t.Run("the agent's time", func(t *testing.T) {
		r := evalWorld(t).eval("tasks", "--arm", "sleep 600", "--time-limit", "100ms")
		Equal(t, verdicts(r), "sleep 600: solved=false, time limit, turns=0")
		Equal(t, r.Arms[0].Silent, 1)
	})
	t.Run("the check's time", func(t *testing.T) {
		w := evalWorld(t).with("tasks/answer/check", "sleep 600")
		r := w.eval("tasks", "--arm", "true", "--check-time-limit", "100ms")
		Equal(t, r.Runs[0].Solved, false)
		Contains(t, w.read("../out/"+r.Runs[0].Files.Check), "The check was stopped")
	})
}

func TestEvalResumes(t *testing.T) {
	waiting, arrived, _ := Gate(Say("Never."))
	w := evalWorld(t, solves(), Say("Done."), waiting)
	p := w.startPrint("eval", "tasks", "--repeats", "2", "--out", w.path("../out"))
	<-arrived
	NoError(t, p.cmd.Process.Signal(os.Interrupt))
	p.says("The same command goes on from here.")
	Equal(t, p.wait(), 130)

	t.Run("without the runs that were interrupted or lost their server", func(t *testing.T) {
		crash := func(http.ResponseWriter, *Request) { panic(http.ErrAbortHandler) }
		w.model.Then(crash, solves(), Say("Done."))
		Equal(t, verdicts(w.eval("tasks", "--repeats", "2")), "pith: solved=true, finished, turns=2; pith: solved=true, finished, turns=2")
	})
	t.Run("anew after a change of the task or the arm", func(t *testing.T) {
		w.model.Then(Say("No."), solves(), Say("Done."))
		w.write("tasks/answer/prompt.md", "Write it.")
		Equal(t, w.eval("tasks").Arms[0].Solved, 0)
		Equal(t, w.eval("tasks", "--arm", "pith=pith --thinking off").Arms[0].Solved, 1)
	})
}

func TestEvalRefuses(t *testing.T) {
	w := evalWorld(t)
	t.Run("an arm that cannot start", func(t *testing.T) {
		got := w.fails("before it asked the model anything", "eval", "tasks", "--arm", "pith --thinking loud")
		Contains(t, got.stderr, "loud")
	})
	t.Run("a check that needs no work", func(t *testing.T) {
		w.write("tasks/free/prompt.md", "Do nothing.")
		w.write("tasks/free/check", "true")
		got := w.fails("found a fault in 1 task", "eval", "--verify", "tasks")
		Contains(t, got.stdout, "ok    answer", "FAULT free: the check passes before any work")
	})
	t.Run("an overlay that holds the results", func(t *testing.T) {
		w.fails("holds the results", "eval", "tasks", "--arm", "pith --overlay .", "--out", "out")
	})
	t.Run("built-in tasks that cannot pass", func(t *testing.T) {
		w := evalWorld(t).with("bin/python3", "#!/bin/sh\necho NO PYTHON >&2; exit 127\n")
		NoError(t, os.Chmod(w.path("bin/python3"), 0o700))
		w.env = append(w.env, "PATH="+w.path("bin")+":"+os.Getenv("PATH"))
		got := w.fails("cannot pass on this machine", "eval", "--readable", w.path("bin"))
		Contains(t, got.stderr, "NO PYTHON")
	})
	t.Run("a server that comes back with another model", func(t *testing.T) {
		w := evalWorld(t)
		w.model.Route("/props", `{"model_path": "q4.gguf"}`)
		w.model.Then(func(to http.ResponseWriter, r *Request) {
			w.model.Route("/props", `{"model_path": "q8.gguf"}`)
			Say("No.")(to, r)
		})
		w.fails("now has another model file", "eval", "tasks", "--repeats", "2")
	})
	t.Run("a server that is down", func(t *testing.T) {
		w.model.Close()
		w.fails("is not ready", "eval", "tasks")
	})
	t.Run("a machine without bubblewrap", func(t *testing.T) {
		w.env = append(w.env, "PATH="+w.path("absent"))
		w.fails("Install the package bubblewrap", "eval", "tasks")
	})
}

func TestEvalMakesTasksOfCommits(t *testing.T) {
	needProgram(t, "bwrap")
	needProgram(t, "git")
	w := newWorld(t, runsCommand("git log --oneline --all | wc -l; cat tests/*; cat lib.sh"), Say("No."))
	git := func(args ...string) string {
		return w.succeed(w.command("git", append([]string{"-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)).stdout
	}
	commit := func(message string) {
		git("add", "--all")
		git("commit", "--quiet", "--message", message)
	}
	git("init", "--quiet")
	w.write(".gitignore", "node_modules/\n")
	// Like an editable installation, this launcher names the repository.
	w.write("node_modules/.bin/run", ". "+w.path("lib.sh")+"\nfor test; do . \"$test\" || exit 1; done\n")
	w.write("lib.sh", "one() { echo 1; }\n")
	w.write("old.sh", "")
	commit("Start")
	w.write("tests/one.sh", `[ "$(one)" = 1 ]`+"\n")
	w.write("README.md", "Numbers.")
	commit("Test what works already")
	w.write("lib.sh", "one() { echo 1; }\ntwo() { echo 2; }\n")
	w.write("tests/two.sh", `[ "$(two)" = 2 ] && [ ! -e old.sh ]`+"\n")
	git("rm", "--quiet", "old.sh")
	commit("Add two\n\nIt prints 2.")
	state := git("status", "--porcelain", "--ignored") + git("for-each-ref") + git("count-objects")

	const test = "sh node_modules/.bin/run {tests}"
	w.fails("even after 2 commits", "eval", "--history", "2", "--test", "false", "--out", w.path("../out"))
	r := w.eval("--history", "2", "--test", test)
	Equal(t, len(r.Tasks), 1)
	Contains(t, r.Tasks[0], "-add-two")
	Contains(t, w.model.Last().Chat(), "Add two\n\nIt prints 2.", "1\n"+`[ "$(one)" = 1 ]`, "one() {")
	Lacks(t, w.model.Last().Chat(), "$(two)", "two() {")
	Equal(t, git("status", "--porcelain", "--ignored")+git("for-each-ref")+git("count-objects"), state)

	again := w.pith("eval", "--history", "2", "--out", w.path("../out"))
	Contains(t, again.stderr, "1 of 1 were made before")
	Lacks(t, again.stderr, "is a task", "is left out")
	w.fails("were made with --test", "eval", "--history", "2", "--test", "make test", "--out", w.path("../out"))
}
