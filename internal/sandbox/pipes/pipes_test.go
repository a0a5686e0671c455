//go:build unix

package pipes_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/sandbox/pipes"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// run returns all that a script shows of itself, and the exits that were reported.
func run(t *testing.T, options sandbox.HostOptions, script string, watched bool) (shown, exits string) {
	t.Helper()
	options.Dir = t.TempDir()
	options.Env = []string{"PATH=" + os.Getenv("PATH")}
	var out strings.Builder
	watcher := pipes.NewWatcher(script, &out)
	command := sandbox.Command{Script: script, Stdout: watcher, Stderr: watcher}
	if watched {
		command.Env = watcher.Env()
	}
	code, err := sandbox.NewHost(options).Run(t.Context(), command)
	NoError(t, err)
	var reported []string
	for _, exit := range watcher.Close() {
		reported = append(reported, fmt.Sprint(exit.Source, ": ", exit.Code))
	}
	log, _ := os.ReadFile(filepath.Join(options.Dir, "log")) // Most scripts write none.
	return fmt.Sprintf("%q, code %d, log %q", &out, code, log), strings.Join(reported, "; ")
}

func TestAWatchedScriptDoesTheSame(t *testing.T) {
	for _, c := range []struct {
		name, script, exits string
		onlyBash            bool
	}{
		{name: "success", script: "echo a | cat"},
		{name: "failure", script: "sh -c 'echo a; exit 3' | cat; echo $?", exits: "sh -c 'echo a; exit 3': 3"},
		{name: "after cd", script: "cd . && false 2>&1 | tee log", exits: "false 2>&1: 1"},
		{name: "in the middle", script: "true | false | cat", exits: "false: 1"},
		{name: "a subshell", script: "(cd . && exit 4) 2>&1|cat", exits: "(cd . && exit 4) 2>&1: 4"},
		{name: "a loop", script: "for i in 1 2;do(exit $i)|cat;done", exits: "(exit $i): 2"},
		{name: "a branch", script: "if false | cat; then false | wc -l; fi", exits: "false: 1"},
		{name: "several lines", script: "false \\\n  | # why\n  cat\nno-such-program", exits: "false \\: 1"},
		{name: "a here-document", script: "sh <<'E' | cat\necho a; exit 5\nE\necho b", exits: "sh <<'E': 5"},
		{name: "set -e", script: "set -e; false | cat; echo on", exits: "false: 1"},
		{name: "set -e in a function", script: "set -e; f() { false; echo too far; }; f | cat"},
		{name: "set -e in a substitution", script: `echo "$(set -e; false; echo too far)" | cat`},
		{name: "a digit in IFS", script: "IFS=1; false | cat", exits: "false: 1"},
		{name: "a function named printf", script: "printf() { echo mine >log; }; false | cat", exits: "false: 1"},
		{name: "an alias for a list", script: "alias t='cd / && false'\nt | cat; [ \"$PWD\" = / ]"},
		{name: "set -v", script: "set -v\nfalse | cat"},
		{name: "an extended pattern", script: "ls !(a) | cat"},
		{name: "a shell redirected through command", script: "command exec 2>log; false | cat"},
		{name: "arguments and status", script: `set -- a; (exit 7); echo $? $1 | cat; echo $1`},
		{name: "a redirected group", script: "{ false | cat; } >log 2>&1"},
		{name: "a redirected shell", script: "exec 2>log; false | cat"},
		{name: "a substitution", script: `echo "[$( { false | cat; } 2>&1 )]"`},
		{name: "a pipe in a string", script: `echo 'false | cat'`},
		{name: "no trace in the variables", script: "env | grep -c PIPES"},
		{name: "bad syntax", script: "false | | cat"},
		{name: "both streams", script: "sh -c 'echo a >&2; exit 3' |& tee log", exits: "sh -c 'echo a >&2; exit 3': 3", onlyBash: true},
		{name: "set -e in a process substitution", script: "cat <(set -e; false; echo too far) | cat", onlyBash: true},
		{name: "a trap", script: "set -E; trap 'echo trapped' ERR; (false) | cat", onlyBash: true},
		{name: "time", script: "TIMEFORMAT=; time false | cat", exits: "false: 1", onlyBash: true},
		{name: "PIPESTATUS", script: "false | true; echo ${PIPESTATUS[@]}", exits: "false: 1", onlyBash: true},
		{name: "pipefail", script: "set -o pipefail; (exit 6) | cat", exits: "(exit 6): 6", onlyBash: true},
	} {
		for _, shell := range []string{"bash", "sh"} {
			if c.onlyBash && shell != "bash" {
				continue
			}
			t.Run(c.name+" in "+shell, func(t *testing.T) {
				want, _ := run(t, sandbox.HostOptions{Shell: shell}, c.script, false)
				got, exits := run(t, sandbox.HostOptions{Shell: shell}, c.script, true)
				Equal(t, got, want)
				Equal(t, exits, c.exits)
			})
		}
	}
}

func TestThePipesOfAPrefixAreNotWatched(t *testing.T) {
	_, exits := run(t, sandbox.HostOptions{CommandPrefix: "false | cat"}, "true | cat; (exit 2) | cat", true)
	Equal(t, exits, "(exit 2): 2")
}

func TestAnUnknownShellGetsTheScriptAsItIs(t *testing.T) {
	echo, err := exec.LookPath("echo")
	NoError(t, err)
	shown, _ := run(t, sandbox.HostOptions{Shell: echo}, "false | cat", true)
	Contains(t, shown, `"-c false | cat\n"`)
}

func TestAShellThatCouldReadTheChangeDifferentlyGetsNone(t *testing.T) {
	for _, c := range []struct{ shell, script string }{{"zsh", "a >log | b"}, {"dash", "a |& b"}, {"sh", "time a | b"}} {
		t.Run(c.shell, func(t *testing.T) {
			script, env := pipes.Instrument("/bin/"+c.shell, c.script, pipes.NewWatcher(c.script, io.Discard).Env())
			Equal(t, script, c.script)
			Equal(t, len(env), 0)
		})
	}
}

func TestReportsAreFoundHoweverTheOutputIsCut(t *testing.T) {
	const raw = "a\037b\037pith-pipe 0 3\nc\037pith-pipe 7 1\n\037pith-pipe and some other words\037pith"
	for size := 1; size <= len(raw); size++ {
		var out strings.Builder
		watcher := pipes.NewWatcher("a | b", &out)
		for rest := raw; rest != ""; rest = rest[min(size, len(rest)):] {
			_, err := watcher.Write([]byte(rest[:min(size, len(rest))]))
			NoError(t, err)
		}
		exits := watcher.Close()
		Equal(t, out.String(), strings.Replace(raw, "\037pith-pipe 0 3\n", "", 1))
		Equal(t, len(exits), 1)
		Equal(t, exits[0].Code, 3)
	}
}
