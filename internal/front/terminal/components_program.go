package terminal

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/pith/pith/internal/feature"
)

// Run starts the program as a child of pith. The extension's own process has no
// terminal, so a child of that would get neither Ctrl+C, nor a new size, nor /dev/tty.
func (c canvas) Run(ctx context.Context, program feature.Program) (result feature.ProgramResult, err error) {
	if len(program.Argv) == 0 {
		return result, errors.New("no program is named")
	}
	u := c.ui
	type outcome struct {
		result feature.ProgramResult
		err    error
	}
	ended := fromScreen(u, func() (o outcome) {
		switch {
		case !c.isOpen():
			o.err = errors.New("its session has ended")
		case u.dialog() != nil || len(u.questions) > 0:
			o.err = errors.New("the terminal cannot be handed over while a question waits for the user")
		default:
			u.lend(func() error {
				o.result, o.err = u.runProgram(ctx, program)
				return nil
			})
		}
		return o
	})
	return ended.result, ended.err
}

func (u *ui) runProgram(ctx context.Context, program feature.Program) (feature.ProgramResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(u.ctx, cancel)()
	cmd := exec.CommandContext(ctx, program.Argv[0], program.Argv[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Second
	cmd.Dir = program.Dir
	cmd.Env = program.Env
	cmd.Stdin = u.opts.In
	cmd.Stdout = u.opts.Out
	cmd.Stderr = u.opts.Out
	var stdout, stderr bytes.Buffer
	if program.Piped[0] {
		cmd.Stdin = bytes.NewReader(program.Input)
	}
	if program.Piped[1] {
		cmd.Stdout = &stdout
	}
	if program.Piped[2] {
		cmd.Stderr = &stderr
	}
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return feature.ProgramResult{}, err
	}
	return feature.ProgramResult{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}, nil
}
