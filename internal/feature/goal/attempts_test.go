//go:build unix

package goal_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature/tasks"
	. "github.com/pith/pith/internal/testkit"
)

const wrongCode = "add() { echo $(($1 * $2)); }\n"

func wrongFix() Reply {
	return Use("edit", `{"path": "calc.sh", "edits": [{"oldText": "$1 - $2", "newText": "$1 * $2"}]}`)
}

func rightFix() Reply {
	return Use("edit", `{"path": "calc.sh", "edits": [{"oldText": "$1 - $2", "newText": "$1 + $2"}]}`)
}

func create(name string) Reply { return Use("write", `{"path": "`+name+`", "content": "text\n"}`) }

func TestAStuckRunStartsAfreshWithItsOldDiff(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name     string
		maxTurns int
		stuck    []Reply
		why      string
	}{
		{"tries used up", 0, []Reply{done(), done()}, "add is wrong"},
		{"the loop breaker", 0, slices.Repeat([]Reply{Use("read", `{"path": "check.sh"}`)}, 5), "went in circles"},
		{"the turn limit", 2, []Reply{create("more.txt")}, "ran out of turns"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t, slices.Concat([]Reply{wrongFix()}, test.stuck, []Reply{rightFix(), done()})...)
			w.opts.Goal.Attempts = 2
			w.opts.MaxTurns = test.maxTurns
			NoError(t, w.send("Fix it"))
			Equal(t, w.read("calc.sh"), fixedCode)
			Equal(t, w.has("more.txt"), false)

			requests := w.script.Requests()
			fresh := requests[len(requests)-2]
			Equal(t, len(fresh.Messages), 2)
			Equal(t, fresh.System(), requests[0].System())
			Contains(t, fresh.Latest(), "Fix it", test.why, "-"+brokenCode+"+"+strings.TrimSpace(wrongCode))
			Contains(t, w.told(), "Attempt 2 of 2 starts afresh", "Restored: calc.sh")
		})
	}
}

func TestAStoppedAttemptThatPassesTheCheckIsKept(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		maxTurns int
		stuck    []Reply
	}{
		"the loop breaker": {0, slices.Repeat([]Reply{Use("read", `{"path": "check.sh"}`)}, 5)},
		"the turn limit":   {1, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, append([]Reply{rightFix()}, test.stuck...)...)
			w.opts.Goal.Attempts = 2
			w.opts.MaxTurns = test.maxTurns
			ErrorContains(t, w.send("Fix it"), "passes, so the work is kept")
			Equal(t, w.read("calc.sh"), fixedCode)
		})
	}
}

func TestANewAttemptStartsWithThePromptAfterANudge(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Let me now edit the file:"), rightFix(), done())
	w.setSettings(oneTry)
	w.opts.Goal.Attempts = 2
	w.opts.Goal.Until = "echo first error; seq 100; " + check
	NoError(t, w.send("Fix it"))
	fresh := w.script.Requests()[1]
	Contains(t, fresh.Chat(), "Fix it", "An earlier attempt", "printed:]\nfirst error", "100\nadd is wrong")
	Lacks(t, fresh.Chat(), "No file has changed", "called no tool")
}

func TestANewAttemptAcceptsNoTestThatAnEarlierPromptWeakened(t *testing.T) {
	t.Parallel()
	w := newWorld(t, weaken(), done(), put("tests/test_add.sh", "true\n"), done(), done())
	w.setSettings(oneTry)
	ErrorContains(t, w.send("Fix it"), "tests/test_add.sh (changed)")
	w.resume()
	w.opts.Goal.Attempts = 2
	ErrorContains(t, w.send("Go on"), "tests/test_add.sh (changed)")
	Contains(t, w.told(), "Attempt 2 of 2 starts afresh")
}

func TestEveryAttemptCanBeBroughtBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, wrongFix(), create("first.txt"), Say("One."), create("second.txt"), Say("Two."), create("third.txt"), Say("Three."))
	w.setSettings(oneTry)
	w.opts.Goal.Attempts = 3
	ErrorContains(t, w.send("Fix it"), "the goal is not met")
	w.opts.Goal.Attempts = 0
	w.resume()

	state := func() string {
		last, _ := w.app.Log().Last()
		parts := []string{last.Content.Text()}
		for _, name := range []string{"first.txt", "second.txt", "third.txt"} {
			if w.has(name) {
				parts = append(parts, name)
			}
		}
		if w.read("calc.sh") == wrongCode {
			parts = append(parts, "calc.sh")
		}
		return strings.Join(parts, " ")
	}
	for _, step := range [][2]string{
		{"/goal", "Three. third.txt"},
		{"/rewind undo", "Two. second.txt"},
		{"/rewind undo", "One. first.txt calc.sh"},
		{"/rewind redo", "Two. second.txt"},
		{"/rewind redo", "Three. third.txt"},
	} {
		NoError(t, w.send(step[0]))
		Equal(t, state(), step[1])
	}
	nodes, err := w.app.Session().Tree()
	NoError(t, err)
	Equal(t, slices.ContainsFunc(nodes, func(n pith.Node) bool { return n.Label == "attempt 1" && n.Message.Content.Text() == "One." }), true)
}

func TestANewAttemptLeavesTheUsersChanges(t *testing.T) {
	t.Parallel()
	var w *world
	userEdits := func(response http.ResponseWriter, r *Request) {
		w.write("notes.md", "mine\n")
		w.write("shared.txt", "text\nand mine\n")
		done()(response, r)
	}
	w = newWorld(t, wrongFix(), create("shared.txt"), userEdits, done(), rightFix(), done())
	w.opts.Goal.Attempts = 2
	NoError(t, w.send("Fix it"))
	Equal(t, w.read("notes.md"), "mine\n")
	Equal(t, w.read("shared.txt"), "text\nand mine\n")
	Contains(t, w.script.Last().Chat(), "may still have its changes: shared.txt")
	Lacks(t, w.script.Last().Chat(), "mine")
}

func TestANewAttemptHasTheOriginalTestsAndNoOldTask(t *testing.T) {
	t.Parallel()
	server := Use("bash", `{"command": "sleep 600", "run_in_background": true}`)
	w := newWorld(t, weaken(), server, done(), done(), rightFix(), done())
	w.opts.Goal.Attempts = 2
	NoError(t, w.send("Fix it"))
	Equal(t, w.read("tests/test_add.sh"), addTest)
	Equal(t, len(tasks.Of(w.app.Host).List()), 0)
	Equal(t, strings.HasSuffix(w.told(), "The check passes.\nChanged calc.sh (+1 -1) · /diff"), true)
}

func TestANewAttemptHasNoDaemonOfAnOldTask(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can find a process that has left its session")
	}
	server := Use("bash", `{"command": "setsid sh -c 'touch started; exec sleep 600' & sleep 600", "run_in_background": true}`)
	w := newWorld(t, server, shell("until [ -e started ]; do sleep 0.01; done"), done(), done(), rightFix(), done())
	w.opts.Goal.Attempts = 2
	NoError(t, w.send("Fix it"))
	Equal(t, len(tasks.Of(w.app.Host).List()), 0)
}

func TestEachPromptHasItsOwnAttempts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, create("a.txt"), Say("A."), create("b.txt"), Say("B."))
	w.opts.Goal.Until = ""
	w.opts.Goal.Attempts = 2
	w.opts.MaxTurns = 1
	NoError(t, w.send("First", "Second"))
	Contains(t, w.script.Last().Chat(), "First", "A.", "Second", "+++ b/b.txt")
}

func TestNoNewAttemptIsMade(t *testing.T) {
	t.Parallel()
	t.Run("without checkpoints", func(t *testing.T) {
		w := newWorld(t, wrongFix(), done())
		w.setSettings(`{"goal": {"tries": 1}, "checkpoints": {"enabled": false}}`)
		w.opts.Goal.Attempts = 2
		ErrorContains(t, w.send("Fix it"), "the goal is not met")
		Contains(t, w.told(), "--attempts needs checkpoints", "checkpoints.enabled is off")
		Equal(t, w.read("calc.sh"), wrongCode)
	})
	t.Run("for a prompt that has no checkpoint", func(t *testing.T) {
		w := newWorld(t, wrongFix(), create("more.txt"))
		w.opts.MaxTurns = 1
		ErrorContains(t, w.send("Fix it"), "--max-turns")
		w.resume()
		NoError(t, os.RemoveAll(filepath.Join(w.opts.User.Dir, "checkpoints")))
		w.opts.Goal.Attempts = 2
		ErrorContains(t, w.send("/continue"), "--max-turns", "Attempt 2 does not start: that prompt has no checkpoint")
		Equal(t, w.read("calc.sh"), wrongCode)
	})
	t.Run("after a refusal of the server", func(t *testing.T) {
		w := newWorld(t, Fail(http.StatusUnauthorized, "bad key"))
		w.opts.Goal.Attempts = 2
		ErrorContains(t, w.send("Fix it"), "bad key")
	})
}
