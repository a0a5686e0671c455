package tool

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/tool/bash"
)

// defaultTimeoutSeconds ends a command that sets no timeout, so that none holds a run for ever.
const defaultTimeoutSeconds = 600

// Bash returns the tool that runs a shell command. A command that sets no timeout is ended after ten minutes.
func Bash() Tool {
	return Tool{
		Name:        "bash",
		Aliases:     []string{"Bash"},
		Summary:     "Run a shell command",
		Description: bash.Description + " Start servers in the background: cmd >log 2>&1 &",
		Parameters: []byte(`{"type":"object","required":["command"],"properties":{` +
			`"command":{"type":"string"},` +
			`"timeout":{"type":"number","description":"Seconds; 600 by default"}}}`),
		Repair: bash.Repair,
		Run:    runBash,
	}
}

func runBash(ctx context.Context, call Call) (Result, error) {
	args, err := bash.Decode(call.Arguments)
	if err != nil {
		return Result{}, err
	}
	if args.Background {
		return Result{}, errors.New("run_in_background is not available here; start the command as: cmd >log 2>&1 &")
	}
	if args.Limit() == 0 {
		args.Timeout = defaultTimeoutSeconds
	}
	job := bash.NewJob(ctx, call.Sandbox, args, call.Env, call.MaxBytes)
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
