// Package tether runs programs on this machine that must not outlive pith: each
// ends with all that it started, even if pith is killed.
package tether

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

const (
	// graceTime is how long a program that was asked to end may take to do so.
	graceTime = 500 * time.Millisecond
	// drainTime is how long output is awaited from what a program leaves running.
	drainTime = 100 * time.Millisecond
)

// Command is a program to run without a terminal.
type Command struct {
	// Argv starts with the program, which is sought in this process's PATH.
	Argv []string
	Dir  string
	// Env is the whole environment; nil is this process's.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Files are open in the program from descriptor 3 on. Windows has none.
	Files []*os.File
	// Linger, if set, lets what the program leaves running go on until it closes.
	Linger <-chan struct{}
	// Daemons also ends processes that have left the session, if the program is cancelled. That needs /proc,
	// and is wrong for a program that may open the user's browser and run on.
	Daemons bool
}

// Run returns the program's exit code, which is -1 after a signal. If ctx ends
// first, Run ends the program and returns ctx's error.
func Run(ctx context.Context, command Command) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	cmd := exec.Command(command.Argv[0], command.Argv[1:]...) //nolint:noctx // the whole tree is ended, not just the program
	cmd.Dir = command.Dir
	cmd.Env = command.Env
	cmd.Stdout = command.Stdout
	cmd.Stderr = command.Stderr
	cmd.WaitDelay = drainTime
	cmd.ExtraFiles = command.Files
	if cmd.Err != nil {
		return 0, cmd.Err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	tree, err := start(cmd, command.Daemons)
	if err != nil {
		return 0, errors.Join(err, stdin.Close())
	}
	go func() {
		if command.Stdin != nil {
			_, _ = io.Copy(stdin, command.Stdin) // A program need not read its input.
		}
		_ = stdin.Close()
	}()
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		tree.release(command.Linger)
		if cmd.ProcessState == nil {
			return 0, err
		}
		return cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
	}
	defer tree.kill()
	tree.terminate()
	killTimer := time.AfterFunc(graceTime, tree.kill)
	defer killTimer.Stop()
	<-exited
	return 0, ctx.Err()
}

// release kills the processes that the program has left running: at once, or when linger closes.
func (t *tree) release(linger <-chan struct{}) {
	if linger == nil || !t.alive() {
		t.kill()
		return
	}
	go func() {
		defer t.kill()
		for t.alive() { // Polling stops early, because the id of an empty group can be reused.
			select {
			case <-linger:
				return
			case <-time.After(time.Second):
			}
		}
	}()
}
