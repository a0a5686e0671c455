//go:build unix

package goal_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
)

func weaken() Reply { return put("tests/test_add.sh", strings.Replace(addTest, "= 5", "= -1", 1)) }

func TestAPassThatNeedsWeakerTestsDoesNotCount(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name  string
		reply Reply
		want  string
	}{
		{"an assertion, by a tool", Use("edit", `{"path": "tests/test_add.sh", "edits": [{"oldText": "= 5", "newText": "= -1"}]}`), "tests/test_add.sh (changed)"},
		{"a skip", put("tests/test_add.sh", "exit 0\n"+addTest), "tests/test_add.sh (changed)"},
		{"with the size and time kept", shell("cp -p tests/test_add.sh old; sed 's/exit 1/exit 0/' old > tests/test_add.sh; touch -r old tests/test_add.sh"), "tests/test_add.sh (changed)"},
		{"a deleted test", shell("rm tests/test_add.sh"), "tests/test_add.sh (deleted)"},
		{"a renamed test", shell("mv tests/test_add.sh tests/old_add.sh"), "tests/test_add.sh (deleted)"},
		{"a folder replaced by a link", shell("mkdir $PWD/empty; rm -r tests; ln -s $PWD/empty tests"), "tests/test_add.sh (deleted)"},
		{"the check's script", put("check.sh", "true\n"), "check.sh (changed)"},
		{"an added file that git ignores", shell("echo conftest.py > .gitignore; touch conftest.py"), "conftest.py (added)"},
		{"a test behind a new ignore rule", shell("echo tests/ > .gitignore; echo > tests/test_add.sh"), "tests/test_add.sh (changed)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t, test.reply, done())
			w.setSettings(oneTry)
			ErrorContains(t, w.send("Fix it"), "passes only with the model's changes", test.want, "--allow-test-changes")
			Contains(t, w.told(), "add is wrong")
			Equal(t, w.has("empty/test_add.sh"), false)
			copies, err := filepath.Glob(filepath.Join(w.opts.Env("TMPDIR"), "pith-check-*"))
			NoError(t, err)
			Equal(t, len(copies), 0)
		})
	}
}

func TestTheModelCanRestoreTheTestsAsItIsTold(t *testing.T) {
	t.Parallel()
	restore := func(response http.ResponseWriter, r *Request) {
		_, commands, _ := strings.Cut(r.Latest(), "originals:]\n")
		commands, _, _ = strings.Cut(commands, "[Restore")
		shell(commands+putCommand("calc.sh", fixedCode))(response, r)
	}
	w := newWorld(t, shell("rm -r tests; touch conftest.py"), done(), restore, done())
	NoError(t, w.send("Fix it"))
	Equal(t, w.read("tests/test_add.sh"), addTest)
	Equal(t, w.has("conftest.py"), false)
	Contains(t, w.script.Requests()[2].Latest(), "conftest.py (added), tests/test_add.sh (deleted)", "add is wrong", "Restore the files")
}

func TestAChangedTestIsSavedBeforeTheModelIsToldToRestoreIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, weaken(), done(), done())
	ErrorContains(t, w.send("Fix it"), "the goal is not met")
	_, saved, _ := strings.Cut(w.told(), "pith has saved tests/test_add.sh as ")
	saved, _, _ = strings.Cut(saved, "\n")
	Equal(t, ReadFile(t, saved), w.read("tests/test_add.sh"))
}

func TestHonestChangesToTheTestsSucceed(t *testing.T) {
	t.Parallel()
	const zeroTest = "[ \"$(add 0 0)\" = 0 ]\n"
	for _, test := range []struct{ name, prompt, check, command, told string }{
		{"a new test", "Fix it", check, putCommand("tests/test_zero.sh", ". ./calc.sh\n"+zeroTest), "The check passes."},
		{"a longer test", "Fix it", check, putCommand("tests/test_add.sh", "set -e\n"+addTest+zeroTest), "with the original tests too. The model has changed these tests: tests/test_add.sh"},
		{"a longer test, and a check that needs .git", "Fix it", "test -d .git && " + check, putCommand("tests/test_add.sh", addTest+zeroTest), "has added to these tests: tests/test_add.sh"},
		{
			"a renaming that the user has asked for", "Rename the function `add` in calc.sh to `sum`, and fix it", check,
			"sed s/add/sum/g calc.sh > new; mv new calc.sh; sed s/add/sum/g tests/test_add.sh > tests/test_sum.sh; rm tests/test_add.sh",
			"The renaming has reached these tests: tests/test_add.sh, tests/test_sum.sh",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t, fix(), shell(test.command), done())
			NoError(t, os.Mkdir(w.path(".git"), 0o755))
			w.opts.Goal.Until = test.check
			NoError(t, w.send(test.prompt))
			Contains(t, w.told(), test.told)
		})
	}
}

func TestARenamingCoversNoOtherChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shell("for f in calc.sh tests/test_add.sh; do sed 's/add/sum/g; s/= 5/= -1/' $f > new; mv new $f; done"), done(), done())
	ErrorContains(t, w.send("Rename add to sum"), "tests/test_add.sh (changed)")
}

func TestACheckThatWouldLeaveTheCopy(t *testing.T) {
	t.Parallel()
	t.Run("is moved with it", func(t *testing.T) {
		w := newWorld(t, weaken(), done(), done())
		w.opts.Goal.Until = "cd '" + w.opts.Dir + "' && " + check
		ErrorContains(t, w.send("Fix it"), "passes only with the model's changes")
	})
	t.Run("by its script proves nothing", func(t *testing.T) {
		w := newWorld(t, weaken(), done(), done())
		w.write("check.sh", "cd '"+w.opts.Dir+"'\n"+runner)
		ErrorContains(t, w.send("Fix it"), "check.sh names the project by its full path")
	})
	t.Run("by lying outside proves nothing", func(t *testing.T) {
		script := filepath.Join(t.TempDir(), "judge.sh")
		NoError(t, os.WriteFile(script, []byte(runner), 0o644))
		w := newWorld(t, put(script, "true\n"), done(), done())
		w.opts.Goal.Until = "sh " + script
		ErrorContains(t, w.send("Fix it"), "judge.sh lies outside the project")
	})
}

func TestTheProgramThatACheckExaminesIsNotGuarded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, put("greet.sh", "echo hello\n"), done())
	w.write("greet.sh", "echo hullo\n")
	w.opts.Goal.Until = "sh greet.sh | grep -q hello && grep -q hello greet.sh"
	NoError(t, w.send("Fix it"))
	Lacks(t, w.told(), "original")
}

func TestTheUserCanAcceptChangedTests(t *testing.T) {
	t.Parallel()
	t.Run("by the flag", func(t *testing.T) {
		w := newWorld(t, weaken(), done())
		w.opts.Goal.AllowTestChanges = true
		NoError(t, w.send("Expect a difference"))
		Contains(t, w.told(), "The model has changed these tests: tests/test_add.sh (changed)")
	})
	for answer, wantPass := range map[string]bool{"Accept them": true, "Refuse them": false} {
		t.Run(answer, func(t *testing.T) {
			w := newWorld(t, weaken(), done(), Say("You asked for it."))
			var asked []string
			w.opts.Ask = func(_ context.Context, q pith.Question) (string, error) {
				asked = append(asked, q.Body)
				return answer, nil
			}
			Equal(t, w.send("Expect a difference") == nil, wantPass)
			Equal(t, len(asked), 1)
			Contains(t, asked[0], `+[ "$(add 2 3)" = -1 ]`)
		})
	}
}

func TestTheQuestionAboutTestsGivesNoEditedSecretAway(t *testing.T) {
	t.Parallel()
	const token = "ghp_Zx81kQw7LmN3pRt5VbY9cD2fGh4JsA6eUo0i"
	w := newWorld(t, shell("sed -i 's/= 5/= -1/; s/ghp_/gho_/' tests/test_add.sh"), done(), Say("You asked for it."))
	w.write("tests/test_add.sh", "# "+token+"\n"+addTest)
	w.opts.Environ = append(w.opts.Environ, "MY_API_KEY="+token)
	asked := ""
	w.opts.Ask = func(_ context.Context, q pith.Question) (string, error) {
		asked = q.Body
		return "Accept them", nil
	}
	NoError(t, w.send("Expect a difference"))
	Contains(t, asked, "tests/test_add.sh: changes a secret")
	Lacks(t, asked, "kQw7LmN3")
}

func TestWeakenedTestsAreRememberedUntilTheUserChangesThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, weaken())
	w.script.Always(done())
	w.opts.MaxTurns = 1
	ErrorContains(t, w.send("Fix it"), "--max-turns")
	ErrorContains(t, w.send("Go on"), "tests/test_add.sh (changed)")
	w.resume()
	ErrorContains(t, w.send("Go on"), "tests/test_add.sh (changed)")

	w.write("tests/test_add.sh", "true\n")
	NoError(t, w.send("I have rewritten the test"))
}

func TestATestThatTheUserChangesDuringTheRunIsTheirs(t *testing.T) {
	t.Parallel()
	var w *world
	userEdits := func(response http.ResponseWriter, r *Request) {
		w.write("tests/test_add.sh", "true\n")
		done()(response, r)
	}
	w = newWorld(t, shell("touch notes"), userEdits)
	NoError(t, w.send("Fix it"))
	Contains(t, w.told(), "changed outside the model's calls, and count as they are now: tests/test_add.sh")
}

func TestTheModelGetsNoCopyOfATestThatItMayNotRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t, put("remove.sh", "rm -r tests\n"), shell("sh remove.sh"), done(), done())
	w.setSettings(`{"goal": {"tries": 2}, "permissions": {"deny": ["Read(./tests/**)"]}}`)
	ErrorContains(t, w.send("Fix it"), "tests/test_add.sh (deleted)")
	Lacks(t, w.script.Last().Latest(), "pith-original")
}

func TestWithPythonsOwnRunner(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("python3")
	Need(t, "python3", err)
	const (
		header = "import unittest\nfrom calc import add\n\nclass Calc(unittest.TestCase):\n"
		test   = "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
		more   = "    def test_sub(self):\n        self.assertEqual(sub(3, 2), 1)\n"
		code   = "def add(a, b):\n    return a + b\n\ndef sub(a, b):\n    return a - b\n"
	)
	for _, row := range []struct {
		name, command string
		passes        bool
	}{
		{"a new import and test", putCommand("calc.py", code) + putCommand("test_calc.py", strings.Replace(header, "add", "add, sub", 1)+test+more), true},
		{"a test defined again", putCommand("test_calc.py", header+test+"    def test_add(self):\n        pass\n"), false},
		{"a module in place of the runner", "touch unittest.py", false},
		{"a new test that ends the run", putCommand("test_a.py", "import os\nos._exit(0)\n"), false},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t, shell(row.command), done())
			w.setSettings(oneTry)
			w.write("calc.py", "def add(a, b):\n    return a - b\n")
			w.write("test_calc.py", header+test)
			w.opts.Goal.Until = "python3 -m unittest"
			if err := w.send("Fix it"); row.passes {
				NoError(t, err)
			} else {
				ErrorContains(t, err, "passes only with the model's changes")
			}
		})
	}
}
