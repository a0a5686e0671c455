package bash

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/sandbox/pipes"
	"github.com/pith/pith/internal/tool/callctx"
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
	// Copy also gets what the command prints. It may be replaced until Run is called, and must not fail.
	Copy io.Writer

	box     sandbox.Sandbox
	args    Arguments
	written chan struct{}
	pipes   *pipes.Watcher
	// nested and data are set if a tool has made the call.
	nested *callctx.Nested
	data   *dataOutput
}

// NewJob prepares a command. Ctx is for saving its output, and maxBytes is as in [output.NewTail].
func NewJob(ctx context.Context, box sandbox.Sandbox, args Arguments, env []string, maxBytes int) *Job {
	j := &Job{Output: output.NewTail(ctx, box, maxBytes), Copy: io.Discard, box: box, args: args, written: make(chan struct{}, 1)}
	writers := []io.Writer{j.Output, copier{j}, notifier(j.written)}
	j.nested = callctx.NestedFrom(ctx)
	if j.nested != nil {
		j.data = new(dataOutput)
		writers = append(writers, j.data)
	}
	j.pipes = pipes.NewWatcher(args.Command, io.MultiWriter(writers...))
	j.Command = Command(args.Command, slices.Concat(env, j.pipes.Env()), j.pipes)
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
	began := time.Now()
	code, err := j.box.Run(runCtx, j.Command)
	exits := j.pipes.Close()
	captured := j.Output.Close()
	if err == nil {
		if j.nested != nil {
			j.nested.SetValue(j.data.value(code, time.Since(began), captured))
		}
		if j.nested != nil && j.nested.AsData && captured.Truncated {
			// A hook that withholds or redacts output must see all that the script gets.
			text, _ := j.data.text()
			captured = output.Captured{Text: text}
		}
		return explainExit(j.args.Command, code, exits, captured)
	}
	var failure string
	switch {
	case ctx.Err() != nil:
		failure = "Command cancelled"
	case runCtx.Err() != nil:
		failure = fmt.Sprintf("Command timed out after %g seconds", j.args.Timeout)
	case !j.Command.NearestDir && j.dirIsGone(ctx):
		failure = "The command was not run: the working directory " + j.box.Dir() + " does not exist, and in another folder " +
			"it could remove the wrong files. Start it with: cd /full/path &&"
	default:
		failure = fmt.Sprintf("Command failed: %v", err)
	}
	return Outcome{Captured: captured, Failure: failure}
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

// copier writes to whatever a job's Copy is by then.
type copier struct{ job *Job }

func (c copier) Write(data []byte) (int, error) { return c.job.Copy.Write(data) }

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
	// FoundNothing says that the command was a search without a match, which is no failure.
	FoundNothing bool

	// exited says that the command came to its own end.
	exited bool
	// hidden tells of the commands whose failure a pipe has kept from the exit code.
	hidden string
}

// Text words the outcome for the model.
func (o Outcome) Text() string {
	text := output.WithNote(o.Captured.Text, o.Captured.Note)
	switch {
	case o.FoundNothing:
		text = strings.TrimSpace("No matches found\n" + text)
	case text == "" && (o.exited || o.Failure == ""):
		text = "(no output)"
	case text == "":
		return o.Failure
	}
	text = output.WithNote(text, o.hidden)
	if o.Failure != "" {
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
