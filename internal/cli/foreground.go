package cli

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// exitCode is an error that makes pith exit with this code, and print nothing.
type exitCode int //nolint:errname // It is an exit code first, and an error only on its way up.

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

// foreground runs a program with the terminal, and returns its exit code. If ctx ends, the program gets SIGTERM.
func (c *cli) foreground(ctx context.Context, cmd *exec.Cmd) (int, error) {
	cmd.Stdin = c.stdin
	cmd.Stdout = c.stdout
	cmd.Stderr = c.stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	if isTerminal(c.stdin) {
		c.setTerminalLent(true)
		defer c.setTerminalLent(false)
	}
	err := cmd.Run()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		return 0, cmp.Or(ctx.Err(), err)
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalError{status.Signal()}.exitCode(), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
