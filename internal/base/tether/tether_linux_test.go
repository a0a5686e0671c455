package tether

import (
	"bufio"
	"context"
	"io"
	"os"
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
	watchdog, lifeline, err := startWatchdog(cmd, false)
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

func TestDaemonsEndWithAProgramThatIsCutShort(t *testing.T) {
	output, input, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		const script = `(setsid sh -c 'echo started; exec sleep 60' &); sleep 60`
		_, _ = Run(ctx, Command{Argv: []string{"sh", "-c", script}, Stdout: input, Daemons: true})
		_ = input.Close()
	}()
	_ = output.SetReadDeadline(time.Now().Add(30 * time.Second))
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal("the daemon did not start:", err)
	}
	cancel()
	if _, err := io.Copy(io.Discard, output); err != nil { // it ends when no process holds it
		t.Error("the daemon was left running:", err)
	}
}
