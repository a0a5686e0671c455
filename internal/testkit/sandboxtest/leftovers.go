package sandboxtest

import (
	"context"
	"crypto/rand"
	"path"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// leaves runs a script, and returns what that has left running, or nil.
func (s suite) leaves(t *testing.T, script string) (left *sandbox.Leftovers) {
	t.Helper()
	var out strings.Builder
	code, err := s.Run(t.Context(), sandbox.Command{
		Script: script,
		Stdout: &out,
		Stderr: &out,
		Left:   func(found sandbox.Leftovers) { left = &found },
	})
	if err != nil || code != 0 {
		t.Fatalf("got %d, %v: %s", code, err, &out)
	}
	if left != nil {
		t.Cleanup(left.Stop)
	}
	return left
}

func awaitEnd(t *testing.T, left *sandbox.Leftovers) {
	t.Helper()
	select {
	case <-left.Done:
	case <-time.After(patience):
		t.Fatal("the end of the processes was not reported")
	}
}

func (s suite) leftovers(t *testing.T) {
	// Every process holds the pipe open, so its end is the end of them all.
	const child = `sh -c 'exec 3<>alive; : >up; exec sleep 300'`
	for name, script := range map[string]string{
		"holding the output": child + " &",
		"redirected":         child + " >/dev/null 2>&1 &",
		"ignoring TERM":      "trap '' TERM; " + child + " &",
		"without variables":  "env -i " + child + " &",
		"a daemon":           "($(command -v setsid) " + child + " >/dev/null 2>&1 &)",
	} {
		t.Run(name, func(t *testing.T) {
			Shell(t, s, "rm -f alive up; mkfifo alive")
			left := s.leaves(t, script+"\nuntil [ -e up ]; do sleep 0.01; done")
			if left == nil {
				t.Fatal("nothing was reported")
			}
			select {
			case <-left.Done:
				t.Fatal("the process is reported as ended while it runs")
			default:
			}
			left.Stop()
			awaitEnd(t, left)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := s.Run(ctx, sandbox.Command{Script: ": >alive & cat alive"})
			NoError(t, err)
		})
	}
	t.Run("ending by itself", func(t *testing.T) {
		left := s.leaves(t, "until [ -e enough ]; do sleep 0.02; done &")
		if left == nil {
			t.Fatal("nothing was reported")
		}
		if s.leaves(t, ": >enough; sleep 0 & wait") != nil {
			t.Error("a command that left nothing is blamed for another's process")
		}
		awaitEnd(t, left)
	})
}

// unlistedScript is about what "pgrep -f" and "pkill -f" search.
func (s suite) unlistedScript(t *testing.T) {
	word := rand.Text()
	listed := Shell(t, s, ": "+word+"; cat /proc/[0-9]*/cmdline 2>/dev/null || ps -A -o args; env")
	if strings.Contains(listed, word) {
		t.Error("the script shows among the arguments of a process, or among a program's variables")
	}
}

// RemovedDir tests a sandbox whose working directory can be removed from within. It makes that again.
func RemovedDir(t *testing.T, box sandbox.Sandbox) {
	dir := box.Dir()
	Shell(t, box, `rm -r "$PWD"`)
	var out strings.Builder
	command := sandbox.Command{Script: "pwd; mkdir " + path.Base(dir), Stdout: &out, Stderr: &out}
	if _, err := box.Run(t.Context(), command); err == nil || !strings.Contains(err.Error(), "working directory") {
		t.Fatalf("a command that did not ask for another folder: got %v, %q", err, &out)
	}
	command.NearestDir = true
	_, err := box.Run(t.Context(), command)
	NoError(t, err)
	parent := path.Dir(dir)
	Equal(t, out.String(), "[pith] The working directory "+dir+" does not exist, so the command starts in "+parent+".\n"+parent+"\n")
	Equal(t, Shell(t, box, "pwd"), dir+"\n")
}
