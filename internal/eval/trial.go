package eval

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/eval/gateway"
	"github.com/pith/pith/internal/eval/results"
	"github.com/pith/pith/internal/eval/workspace"
)

// homeFolder is in the agent's scratch folder.
const homeFolder = "home"

// runOnce has an agent try a task, and checks its work. After an error, the run must not be counted.
func (e *Eval) runOnce(ctx context.Context, t trial) (results.Run, error) {
	run := results.Run{Key: t.key, Started: time.Now().UTC().Truncate(time.Second)}
	project, err := e.Workspace.Fresh(ctx, t.task)
	if err != nil {
		return run, err
	}
	defer project.Close()
	outcome, err := e.runAgent(ctx, t, project, &run)
	if err != nil {
		return run, err
	}

	diff := project.Diff()
	check, err := project.Check(ctx)
	if err != nil {
		return run, err
	}
	run.Solved = check.Passed()
	run.Files, err = e.keep(t.key, evidence{output: outcome.Output, diff: diff, check: check.Output, sessions: readSessions(project.Scratch())})
	return run, err
}

// runAgent fills in how the agent's part of a run went.
func (e *Eval) runAgent(ctx context.Context, t trial, project *workspace.Copy, run *results.Run) (workspace.Outcome, error) {
	home := filepath.Join(project.Scratch(), homeFolder)
	if err := t.agent.home.write(home); err != nil {
		return workspace.Outcome{}, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	socket := e.Workspace.Path("model.sock")
	gate, err := gateway.Open(socket, t.agent.model.upstream, e.Limits.Turns, stop)
	if err != nil {
		return workspace.Outcome{}, err
	}
	words, stdin := t.agent.command(t.task.Prompt)
	outcome, err := project.Run(running, workspace.Command{
		Words:    slices.Concat([]string{e.self.path, InsideCommand, socket, home}, words),
		Stdin:    stdin,
		Readable: slices.Concat([]string{socket, e.self.path}, t.agent.installed.installation, t.agent.inputs),
		Limit:    time.Duration(e.Limits.Seconds * float64(time.Second)),
	})
	tally := gate.Close()

	run.ExitCode = outcome.ExitCode
	run.Seconds = outcome.Took.Round(time.Millisecond).Seconds()
	run.Turns = tally.Turns
	run.Tokens = tally.Tokens
	switch {
	case ctx.Err() != nil:
		return outcome, ctx.Err()
	case tally.Failure != nil:
		return outcome, serverError{tally.Failure}
	case err != nil && !errors.Is(err, context.Canceled):
		return outcome, err
	case errors.Is(context.Cause(running), gateway.ErrTurnLimit):
		run.Ended = results.TurnLimit
	case outcome.TimedOut:
		run.Ended = results.TimeLimit
		return outcome, excuse(ctx, t, tally, outcome)
	case outcome.ExitCode != 0:
		run.Ended = results.Failed
		return outcome, excuse(ctx, t, tally, outcome)
	default:
		run.Ended = results.Finished
	}
	return outcome, nil
}

// excuse returns why a run that did not finish says nothing about the agent's skill, or nil if it counts.
func excuse(ctx context.Context, t trial, tally gateway.Tally, outcome workspace.Outcome) error {
	_, err := t.agent.model.ready(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	// A server that is still busy with the stopped run may be slow to answer, but it is not down.
	case err != nil && !errors.Is(err, context.DeadlineExceeded):
		return serverError{err}
	case tally.Turns > 0 || outcome.TimedOut:
		return nil
	}
	return fmt.Errorf("the arm %s ended with exit code %d on %s before it asked the model anything. Correct its command, or name "+
		"the files that it lacks with --readable. It printed:\n%s", t.key.Arm, outcome.ExitCode, t.key.Task, outcome.Ending())
}

// command returns the agent's words with their placeholders filled in. The prompt goes to standard input unless it has a placeholder.
func (a *agent) command(prompt string) (words []string, stdin string) {
	fill := strings.NewReplacer(
		"{prompt}", prompt,
		"{model}", a.model.choice.Model().ID,
		"{url}", a.model.upstream.InsideURL(),
		"{key}", gateway.Key,
	)
	stdin = prompt
	for _, word := range a.words {
		if strings.Contains(word, "{prompt}") {
			stdin = ""
		}
		words = append(words, fill.Replace(word))
	}
	words[a.programAt] = a.installed.path
	return words, stdin
}
