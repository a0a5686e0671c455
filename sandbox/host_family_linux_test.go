package sandbox_test

import (
	"context"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

func TestADaemonWithoutItsVariablesIsFoundAndAStrangerIsNot(t *testing.T) {
	box := newHost(t)
	start := func(name string) (pid int, left sandbox.Leftovers) {
		script := `(setsid env -i A=1 sh -c 'echo $$ >` + name + `; exec sleep 300' &); until [ -s ` + name + ` ]; do sleep 0.01; done`
		_, err := box.Run(t.Context(), sandbox.Command{Script: script, Left: func(found sandbox.Leftovers) { left = found }})
		NoError(t, err)
		text, err := os.ReadFile(name)
		NoError(t, err)
		pid, err = strconv.Atoi(strings.TrimSpace(string(text)))
		NoError(t, err)
		if left.Stop == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("the daemon was not reported")
		}
		t.Cleanup(left.Stop)
		return pid, left
	}
	first, firstLeft := start("first")
	second, secondLeft := start("second")
	Equal(t, JSON(firstLeft.PIDs()), JSON([]int{first}))
	firstLeft.Stop()
	Equal(t, len(firstLeft.PIDs()), 0)
	Equal(t, JSON(secondLeft.PIDs()), JSON([]int{second}))
}

func TestWhatIsKilledWithItsShellIsNotReportedAsLeft(t *testing.T) {
	box := newHost(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reported := false
	_, err := box.Run(ctx, sandbox.Command{
		Script: "trap '' TERM; for i in $(seq 100); do nice -n 19 sleep 300 & done; echo started; wait",
		Stdout: cancelOnWrite(cancel),
		Left:   func(sandbox.Leftovers) { reported = true },
	})
	Equal(t, err, context.Canceled)
	Equal(t, reported, false)
}

type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(data []byte) (int, error) {
	cancel()
	return len(data), nil
}
