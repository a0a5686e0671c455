package tool

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/tool/bash"
)

// defaultTimeoutSeconds ends a command that sets no timeout, so that none holds a run for ever.
const defaultTimeoutSeconds = 600

type bashArguments struct {
	Compact
	bash.Arguments
}

// Bash returns the tool that runs a shell command. A command that sets no timeout is ended after ten minutes.
func Bash() Tool {
	t := Func("bash", bash.Description+" Start servers in the background: cmd >log 2>&1 &", runBash)
	t.Aliases = []string{"Bash"}
	t.Summary = "Run a shell command"
	t.Subject = bashSubject
	t.Repair = bash.Repair
	return t
}

func runBash(ctx context.Context, call Call, args bashArguments) (Result, error) {
	if err := args.Check(); err != nil {
		return Result{}, err
	}
	if bash.AsksForBackground(call.Arguments) {
		return Result{}, errors.New("run_in_background is not available here; start the command as: cmd >log 2>&1 &")
	}
	if args.Limit() == 0 {
		args.Timeout = defaultTimeoutSeconds
	}
	job := bash.NewJob(ctx, call.Sandbox, args.Arguments, call.Env, call.MaxBytes)
	if call.Progress != nil {
		stop := job.Follow(func(soFar bash.Outcome) { call.Progress(bashResult(soFar)) })
		defer stop()
	}
	return bashResult(job.Run(ctx)), nil
}

func bashResult(outcome bash.Outcome) Result {
	result := Text(outcome.Text())
	result.Details = outcome.Details()
	result.IsError = outcome.Failure != ""
	return result
}
