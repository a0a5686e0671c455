package bash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
)

// progressInterval is the least time between two reports of progress.
const progressInterval = 100 * time.Millisecond

// Job is one run of a command.
type Job struct {
	// Command may be changed until Run is called.
	Command sandbox.Command
	// Output collects what the command prints.
	Output *output.Tail

	box     sandbox.Sandbox
	args    Arguments
	written chan struct{}
}

// NewJob prepares a command. Ctx is for saving its output, and maxBytes is as in [output.NewTail].
func NewJob(ctx context.Context, box sandbox.Sandbox, args Arguments, env []string, maxBytes int) *Job {
	j := &Job{Output: output.NewTail(ctx, box, maxBytes), box: box, args: args, written: make(chan struct{}, 1)}
	j.Command = Command(args.Command, env, io.MultiWriter(j.Output, notifier(j.written)))
	return j
}

// Run returns when the command has ended, by itself, by its timeout or with ctx.
func (j *Job) Run(ctx context.Context) Outcome {
	runCtx := ctx
	if limit := j.args.Limit(); limit > 0 {
		var cancel context.CancelFunc
		runCtx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	code, err := j.box.Run(runCtx, j.Command)
	failure := ""
	switch {
	case err != nil && ctx.Err() != nil:
		failure = "Command cancelled"
	case err != nil && runCtx.Err() != nil:
		failure = fmt.Sprintf("Command timed out after %g seconds", j.args.Timeout)
	case err != nil && !j.Command.NearestDir && j.dirIsGone(ctx):
		failure = "The command was not run: the working directory " + j.box.Dir() + " does not exist, and in another folder " +
			"it could remove the wrong files. Start it with: cd /full/path &&"
	case err != nil:
		failure = fmt.Sprintf("Command failed: %v", err)
	case code != 0:
		failure = fmt.Sprintf("Command exited with code %d", code)
	}
	return Outcome{Captured: j.Output.Close(), Failure: failure}
}

func (j *Job) dirIsGone(ctx context.Context) bool {
	_, err := j.box.Stat(ctx, j.box.Dir())
	return errors.Is(err, fs.ErrNotExist)
}

// Follow reports the output so far whenever there is more, until stop is called. It reports at most once in
// progressInterval, and from another goroutine, so that a slow front end does not slow the command.
func (j *Job) Follow(report func(Outcome)) (stop func()) {
	done := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-j.written:
			}
			if captured := j.Output.Snapshot(); captured.Text != "" {
				captured.Note = ""
				report(Outcome{Captured: captured})
			}
			select {
			case <-done:
				return
			case <-time.After(progressInterval):
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}

// notifier is a writer that only signals, and never waits to do so.
type notifier chan<- struct{}

func (n notifier) Write(data []byte) (int, error) {
	select {
	case n <- struct{}{}:
	default:
	}
	return len(data), nil
}

// Outcome is what came of a command.
type Outcome struct {
	Captured output.Captured
	// Failure says how the command failed, if it did.
	Failure string
}

// Text words the outcome for the model.
func (o Outcome) Text() string {
	text := output.WithNote(o.Captured.Text, o.Captured.Note)
	switch {
	case text == "" && o.Failure == "":
		return "(no output)"
	case text == "":
		return o.Failure
	case o.Failure != "":
		return strings.TrimSuffix(text, "\n") + "\n\n" + o.Failure
	}
	return text
}

// Details tells front ends what was cut. It returns nil if nothing was.
func (o Outcome) Details() json.RawMessage {
	if !o.Captured.Truncated {
		return nil
	}
	details := struct {
		Truncation output.Truncation `json:"truncation"`
		Path       string            `json:"fullOutputPath,omitzero"`
		SaveError  string            `json:"fullOutputError,omitzero"`
	}{Truncation: o.Captured.Truncation, Path: o.Captured.Path}
	if o.Captured.SaveError != nil {
		details.SaveError = o.Captured.SaveError.Error()
	}
	return jsonio.MustMarshal(details)
}
