package eval

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/internal/eval/workspace"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelper()
	os.Exit(m.Run())
}

func openWorkspace(t *testing.T) *workspace.Workspace {
	_, err := exec.LookPath("bwrap")
	Need(t, "bubblewrap", err)
	environ := []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	space, err := workspace.Open(t.Context(), workspace.Options{Environ: environ, CheckLimit: 5 * time.Minute})
	NoError(t, err)
	t.Cleanup(func() { NoError(t, space.Close()) })
	return space
}

func TestEachCheckFailsAtFirstAndPassesWithItsSolution(t *testing.T) {
	_, err := exec.LookPath("python3")
	Need(t, "python3", err)
	builtinTasks, err := Builtin()
	NoError(t, err)
	tuningTasks, err := task.Load("testdata/tuning")
	NoError(t, err)
	for set, tasks := range map[string][]*task.Task{"built-in": builtinTasks, "tuning": tuningTasks} {
		t.Run(set, func(t *testing.T) {
			t.Parallel()
			space := openWorkspace(t)
			for _, each := range tasks {
				t.Run(each.Name, func(t *testing.T) {
					Equal(t, each.Has(task.Solution), true)
					flaw, err := space.Verify(t.Context(), each)
					NoError(t, err)
					Equal(t, flaw, workspace.Flaw{})
				})
			}
		})
	}
}

func TestACheckMayNameItsInterpreter(t *testing.T) {
	_, err := exec.LookPath("python3")
	Need(t, "python3", err)
	tasks, err := task.LoadSet(fstest.MapFS{
		"a/prompt.md":     {Data: []byte("Make the file done.")},
		"a/check":         {Data: []byte("\uFEFF#!/usr/bin/env python3\r\nopen('done')\r\n")},
		"a/solution/done": {},
	}, "")
	NoError(t, err)
	flaw, err := openWorkspace(t).Verify(t.Context(), tasks[0])
	NoError(t, err)
	Equal(t, flaw, workspace.Flaw{})
}

func TestAnArmGetsTheSettingsThatShapeARun(t *testing.T) {
	user := &config.User{Dir: t.TempDir(), PiDir: t.TempDir()}
	const own = "\uFEFF" + `{"callHelp": "off", "syntaxCheck": false, "testCommand": {"enabled": false}, "goal": {"tries": 2}, // A comment.
		"httpProxy": "http://user:secret@proxy", "sandbox": "local"}`
	NoError(t, os.WriteFile(filepath.Join(user.Dir, "settings.json"), []byte(own), 0o600))
	NoError(t, os.WriteFile(filepath.Join(user.PiDir, "settings.json"), []byte(`{"goal": {"tries": 9, "timeoutSeconds": 7}}`), 0o600))
	settings, err := userSettings(user)
	NoError(t, err)
	const want = `{"goal":{"tries":2,"timeoutSeconds":7},"callHelp":"off","syntaxCheck":false,"testCommand":{"enabled":false}}`
	Equal(t, string(jsonio.MustMarshal(settings)), want)
}

func TestACopyOfPithHasNoAnswers(t *testing.T) {
	read := func(name string) []byte {
		content, err := builtin.ReadFile("builtin/add-greeting/" + name)
		NoError(t, err)
		return content
	}
	program := bytes.Join([][]byte{read("files/greet.sh"), read("solution/greet.sh"), read("hidden/test_greet.sh"), []byte("code")}, nil)
	NoError(t, blankAnswers(program))
	Equal(t, strings.ReplaceAll(string(program), "\x00", ""), string(read("files/greet.sh"))+"code")
}

func TestArmsTakeTurnsAtGoingFirst(t *testing.T) {
	var order []string
	for _, turn := range schedule(2, 3, 2) {
		order = append(order, fmt.Sprintf("%d%c", turn.task, 'a'+turn.arm))
	}
	Equal(t, strings.Join(order, " "), "0a 0b 0c 1b 1c 1a 0b 0c 0a 1c 1a 1b")
}

func TestArms(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	NoError(t, err)
	t.Chdir(dir)
	t.Setenv("TOKEN", "secret")
	NoError(t, os.WriteFile("agent.sh", nil, 0o600))
	for _, c := range []struct {
		name          string
		specs, models []string
		want          string
	}{
		{"none", nil, nil, `pith: ["pith"] with ""`},
		{"one model", nil, []string{"a"}, `pith: ["pith"] with "a"`},
		{"two models", nil, []string{"a", "b"}, `pith a: ["pith"] with "a"; pith b: ["pith"] with "b"`},
		{"a model of its own", []string{"x=pith --model=c:high -nc"}, []string{"a", "b"}, `x: ["pith" "-nc"] with "c:high"`},
		{"only flags", []string{"--thinking=off"}, nil, `pith --thinking=off: ["pith" "--thinking=off"] with ""`},
		{"a variable", []string{"sh --token $TOKEN"}, nil, `sh --token $TOKEN: ["sh" "--token" "secret"] with ""`},
		{"quotes", []string{`x=pith --until 'make test'`}, nil, `x: ["pith" "--until" "make test"] with ""`},
		{"a folder", []string{"x=pith --overlay ."}, nil, `x: ["pith" "--overlay" "DIR"] with ""`},
		{"a script", []string{"x=env A={url} sh ./agent.sh --model {model}"}, nil, `x: ["env" "A={url}" "sh" "DIR/agent.sh" "--model" "{model}"] with ""`},
	} {
		t.Run(c.name, func(t *testing.T) {
			arms, err := ParseArms(c.specs, c.models)
			NoError(t, err)
			var got []string
			for _, arm := range arms {
				got = append(got, fmt.Sprintf("%s: %q with %q", arm.Name, arm.words, arm.pattern))
			}
			Equal(t, strings.ReplaceAll(strings.Join(got, "; "), dir, "DIR"), c.want)
		})
	}
}

func TestBadArms(t *testing.T) {
	for spec, want := range map[string]string{
		"x=":                    "has no command",
		"pith":                  `two arms are named "pith"`,
		"no-such-agent":         "there is no program no-such-agent",
		"pith --model":          "--model needs a value",
		"pith --overlay absent": "there is no file or folder absent",
		"pith --overlay arm.go": "arm.go is not a folder",
		"pith --sandbox local":  "runs in the sandbox already",
		"pith 'open":            "put anything more into a script",
		"pith; pith":            "put anything more into a script",
		"pith $(date)":          "put anything more into a script",
	} {
		t.Run(spec, func(t *testing.T) {
			_, err := ParseArms([]string{"pith", spec}, nil)
			ErrorContains(t, err, want)
		})
	}
}
