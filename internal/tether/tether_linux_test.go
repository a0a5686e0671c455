package tether

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestACommandEndsEvenIfItsWatchdogNeverGotItsID(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "env -i sleep 600 & echo started; wait")
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	watchdog, lifeline, err := startWatchdog(cmd)
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start the command", err)
	}
	_, _ = bufio.NewReader(stdout).ReadString('\n')
	_ = lifeline.Close()
	_, _ = io.Copy(io.Discard, stdout) // it ends when no process holds it
	if ctx.Err() != nil {
		t.Error("the command was left running")
	}
	_, _ = cmd.Wait(), watchdog.Wait()
}
