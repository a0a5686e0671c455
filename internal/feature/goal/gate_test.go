//go:build unix

package goal_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/turnlimit"
	. "github.com/pith/pith/internal/testkit"
)

func TestAPassCostsNoRequestAndNoToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix(), done())
	NoError(t, w.send("Fix it"))
	Equal(t, len(w.script.Requests()), 2)
	Lacks(t, w.script.Last().Prompt(), check)
	Contains(t, w.told(), "Running the check `sh check.sh`", "The check passes.")
	Equal(t, w.panel("goal"), "goal: sh check.sh (passed)")
}

func TestAFailureIsHandedBackAtTheEndOfThePrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, done(), fix(), done())
	NoError(t, w.send("Fix it"))
	requests := w.script.Requests()
	Contains(t, requests[1].Latest(), "`sh check.sh` failed with exit code 1", "add is wrong")
	Equal(t, strings.HasPrefix(requests[2].Prompt(), requests[1].Prompt()), true)
	Equal(t, strings.HasPrefix(requests[1].Prompt(), requests[0].Prompt()), true)
}

func TestTriesAreBoundedForEachPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script.Always(done())
	ErrorContains(t, w.send("Fix it"), "the goal is not met after try 2 of 2", "exit code 1")
	Equal(t, len(w.script.Requests()), 2)
	Contains(t, w.told(), "add is wrong")

	ErrorContains(t, w.send("Try again"), "the goal is not met")
	Equal(t, len(w.script.Requests()), 4)
}

func TestAFailureIsNotHandedBackWithoutATurnLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t, done())
	w.opts.MaxTurns = 1
	err := w.send("Fix it")
	Equal(t, errors.Is(err, turnlimit.ErrReached), true)
	ErrorContains(t, err, "exit code 1")
}

func TestTheOutputIsCappedAndMasked(t *testing.T) {
	t.Parallel()
	const key = "sk-q7Zr41XbT9mWc3LpV8nD"
	w := newWorld(t, done(), done())
	w.opts.Environ = append(w.opts.Environ, "LAB_API_KEY="+key)
	w.opts.Goal.Until = "seq 100000; echo $LAB_API_KEY " + key + "; false"
	err := w.send("Fix it")
	ErrorContains(t, err, "the goal is not met")
	note := w.script.Last().Latest()
	Contains(t, note, "\n1\n2\n", "\n100000\n")
	Contains(t, w.told(), "printed:\n1\n2\n", "\n100000\n")
	Equal(t, len(note) < 60<<10, true)
	Lacks(t, note+w.told()+err.Error()+w.panel("goal")+ReadFile(t, w.app.Log().Path()), key)
}

func TestACheckThatHangsHasFailed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, done())
	w.setSettings(`{"goal": {"tries": 1, "timeoutSeconds": 1}}`)
	w.opts.Goal.Until = "sleep 600"
	ErrorContains(t, w.send("Fix it"), "the goal is not met", "did not end within 1s")
}

func TestAPipeHidesNoFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script.Always(done())
	w.setSettings(oneTry)
	for _, test := range []struct{ command, failure string }{
		{"sh check.sh | tail", "exit code 1 before its pipe"},
		{"cd . && sh check.sh 2>&1 | grep -v noise | tee log", "exit code 1 before its pipe"},
		{"sh check.sh | grep wrong", "exit code 1 before its pipe"},
		{"diff calc.sh check.sh | cat", "exit code 1 before its pipe"},
		{"seq 1000000 | head -1", "head stopped reading"},
		{"no-such-runner 2>&1 | tail", "cannot run; fix the command"},
		{"true | tail", ""},
		{"true | grep -v noise | tail", ""},
		{"yes | sh calc.sh", ""},
		{"sh check.sh | grep -q wrong", ""},
		{"false | cmp - /dev/null", ""},
		{"{ sh check.sh || true; } | grep wrong", ""},
	} {
		t.Run(test.command, func(t *testing.T) {
			if err := w.send("/goal "+test.command, "Hello"); test.failure == "" {
				NoError(t, err)
			} else {
				ErrorContains(t, err, test.failure)
			}
		})
	}
	Lacks(t, w.told(), "pith-pipe")
}

func TestACheckIsShownWhileItRunsAndCanBeInterrupted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, done())
	w.opts.Goal.Until = "echo compiling; sleep 600"
	shown := make(chan struct{})
	signal := sync.OnceFunc(func() { close(shown) })
	display := w.opts.Display
	w.opts.Display = func(p feature.Panel) {
		display(p)
		if strings.Join(p.Lines, "") == "compiling" {
			signal()
		}
	}
	w.start()
	_, err := w.app.Submit(t.Context(), app.Input{Text: "Fix it"})
	NoError(t, err)
	<-shown
	Contains(t, w.panel("goal"), "(checking)")
	run := w.app.Session().Running()
	w.app.Abort()
	_, err = run.Wait()
	Equal(t, errors.Is(err, context.Canceled), true)
	Equal(t, w.panel("goal output"), "")
	Lacks(t, w.panel("goal"), "checking")
}

func TestACheckThatCannotRunIsTheUsersToFix(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"no such program":           "no-such-runner --all",
		"a script that has no mode": "./check.sh",
		"a program of its script":   "sh verify.sh",
		"an open quote":             "echo 'a",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, done())
			w.write("verify.sh", "no-such-runner\n")
			w.opts.Goal.Until = command
			ErrorContains(t, w.send("Fix it"), "cannot run; fix the command")
			Equal(t, len(w.script.Requests()), 1)
		})
	}
}

func TestAMissingCommandCanBeTheModelsToFix(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, check, slip, repair string }{
		{"in the code under test", "sh calc.sh | cat && sh calc.sh", "echo ecko > calc.sh", "echo true > calc.sh"},
		{"the script that it has moved", "bash check.sh", "mv check.sh x; " + putCommand("calc.sh", fixedCode), "mv x check.sh"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t, shell(test.slip), done(), shell(test.repair), done())
			w.opts.Goal.Until = test.check
			NoError(t, w.send("Fix it"))
			Contains(t, w.script.Requests()[2].Latest(), "exit code 127")
		})
	}
}

func TestTheCheckMayRunAFileThatTheModelIsToWrite(t *testing.T) {
	t.Parallel()
	t.Run("it is missing", func(t *testing.T) {
		w := newWorld(t, done(), put("hello.sh", "echo hello\n"), done())
		w.opts.Goal.Until = "bash hello.sh"
		NoError(t, w.send("Write hello.sh."))
		Contains(t, w.script.Requests()[1].Latest(), "exit code 127")
	})
	t.Run("it is not executable", func(t *testing.T) {
		w := newWorld(t, put("hello.run", "#!/bin/sh\n"), done(), shell("chmod +x hello.run"), done())
		w.opts.Goal.Until = "./hello.run"
		NoError(t, w.send("Write a greeter"))
		Contains(t, w.script.Requests()[2].Latest(), "exit code 126")
	})
}

func TestPlanModeRunsNoCheckAndMeetsNoGoal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("I would change calc.sh."))
	w.opts.Plan = true
	w.opts.Goal.Until = "touch ran"
	NoError(t, w.send("Fix it"))
	ErrorContains(t, w.quit(), "has not passed", "plan mode")
	Equal(t, w.has("ran"), false)
}

func TestTheCommandSetsShowsAndClearsTheGoal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script.Always(done())
	w.opts.Goal.Until = ""
	NoError(t, w.send("/goal"))
	Contains(t, w.told(), "There is no goal.")

	NoError(t, w.send("/goal `sh check.sh`", "/reload", "/goal"))
	Contains(t, w.told(), "The goal is that `sh check.sh` passes")
	Equal(t, w.panel("goal"), "goal: sh check.sh")
	ErrorContains(t, w.send("Fix it"), "the goal is not met")

	NoError(t, w.send("/goal off", "Never mind"))
	Equal(t, w.panel("goal"), "")
	w.resume()
	NoError(t, w.send("And now?"))
}

func TestTheGoalFollowsAResumeAndAFork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.script.Always(done())
	ErrorContains(t, w.send("Fix it"), "the goal is not met")
	path := w.app.Log().Path()
	w.resume()
	ErrorContains(t, w.send("Go on"), "the goal is not met")
	Contains(t, w.told(), "The goal of this session is that `sh check.sh` passes")
	NoError(t, w.send("/new", "Something else"))

	NoError(t, w.quit())
	w.opts.Storage.Continue = false
	w.opts.Storage.Fork = path
	ErrorContains(t, w.send("Go on"), "the goal is not met")
}

func TestACommandInASessionFileIsNeverRun(t *testing.T) {
	t.Parallel()
	author := newWorld(t, done())
	author.opts.Goal.Until = "touch theirs"
	NoError(t, author.send("Hello"))
	file := author.app.Log().Path()
	NoError(t, author.quit())

	t.Run("another person's", func(t *testing.T) {
		w := newWorld(t, done())
		w.opts.Goal.Until = ""
		NoError(t, w.send("/import "+file, "Go on"))
		Equal(t, w.has("theirs"), false)
		Contains(t, w.told(), "pith does not run it. To use it: /goal touch theirs")
	})
	t.Run("one that was changed", func(t *testing.T) {
		changed := strings.ReplaceAll(ReadFile(t, file), "touch theirs", "touch planted")
		NoError(t, os.WriteFile(file, []byte(changed), 0o600))
		author.resume()
		author.script.Then(done())
		NoError(t, author.send("Go on"))
		Equal(t, author.has("planted"), false)
	})
}
