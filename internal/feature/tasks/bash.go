package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/internal/tool/shell"
	"github.com/pith/pith/tool"
)

const (
	// steeredAfter is how long a command may run although a steering message waits. Most commands need no more.
	steeredAfter = 2 * time.Second
	// startingTime is how long a call stays with a command that is meant for the background.
	startingTime = 500 * time.Millisecond
	// longestTimeoutFactor times [Options.MoveAfter] is the longest timeout for which a command stays in its call.
	longestTimeoutFactor = 5
)

// bashArguments are those of the plain bash tool, and one more.
type bashArguments struct {
	tool.Compact
	bash.Arguments
	Background bool `json:"run_in_background,omitzero"`
	// Timeout hides the embedded one, since it has no default here.
	Timeout float64 `json:"timeout,omitzero" jsonschema:"Seconds"`
}

// Bash returns the bash tool with background commands. It needs a session with [Tasks.Extension].
func Bash() tool.Tool {
	basic := tool.Bash()
	run := func(ctx context.Context, call tool.Call, args bashArguments) (tool.Result, error) {
		s := scopeOf(ctx)
		if s == nil {
			return basic.Run(ctx, call)
		}
		args.Arguments.Timeout = args.Timeout
		return s.runBash(ctx, call, args.Arguments, args.Background)
	}
	const description = bash.Description + " A long command moves to the background. For a server, set run_in_background."
	t := tool.Func(basic.Name, description, run)
	t.Aliases = basic.Aliases
	t.Summary = basic.Summary
	t.Subject = basic.Subject
	t.Repair = basic.Repair
	return t
}

func (s *scope) runBash(ctx context.Context, call tool.Call, args bash.Arguments, background bool) (tool.Result, error) {
	if err := args.Check(); err != nil {
		return tool.Result{}, err
	}
	if control, ok := s.controlOf(call, args.Command); ok {
		return s.control(ctx, call, control, args.Limit())
	}
	if shell.MixesControl(args.Command) {
		return tool.Result{}, errors.New("nothing was run: the shell does not know tasks, so send `wait ID` or `kill ID` as a call of its own")
	}
	c := s.newCommand(ctx, call, args)
	if background {
		return s.startInBackground(c)
	}

	held, endHold := s.hold(false)
	defer endHold()
	go c.run()
	stop := c.follow(call)
	why := s.waitInForeground(ctx, c, args.Limit(), call.Steered, held.released)
	stop()
	if why == "" || isClosed(c.done) {
		return c.result(), nil
	}
	c.detach()
	tracked, err := s.track(c, maxRunning)
	if err != nil {
		c.cancel()
		<-c.done
		c.outcome.Failure = "Command stopped, since it could not move to the background: " + err.Error()
		return c.result(), nil // The result holds the error, with the output so far.
	}
	held.id = tracked.ID
	go s.reportEnd(tracked)
	note := fmt.Sprintf("%s, so the command has moved to the background as task %s. %s", why, tracked.ID, s.advice(tracked.ID, c))
	result := tool.Text(output.WithNote(c.soFar(), note))
	result.Unfinished = true
	return result, nil
}

// waitInForeground waits for a command in the foreground. It returns why the command must move, or "" once it has ended.
func (s *scope) waitInForeground(ctx context.Context, c *command, timeout time.Duration, steered, released <-chan struct{}) (why string) {
	var overdue, yielding <-chan time.Time
	if timeout == 0 || timeout > longestTimeoutFactor*s.MoveAfter {
		overdue = time.After(s.MoveAfter)
	}
	for {
		select {
		case <-c.done:
			return ""
		case <-ctx.Done():
			c.cancel()
			<-c.done
			return ""
		case <-overdue:
			return "Still running after " + plain.Duration(s.MoveAfter)
		case <-steered:
			steered = nil
			yielding = time.After(steeredAfter - time.Since(c.began))
		case <-yielding:
			return "The user has sent a message"
		case <-released:
			return "The user does not want to wait"
		}
	}
}

// startInBackground gives the result of a command that ends at once, such as a server that cannot
// start. Small models also send short commands here, and would mistake a late result for a later one's.
func (s *scope) startInBackground(c *command) (tool.Result, error) {
	c.detach()
	tracked, err := s.track(c, maxStarted)
	if err != nil {
		c.cancel()
		c.job.Output.Close()
		return tool.Result{}, err
	}
	go c.run()
	select {
	case <-c.done:
		s.tasks.finish(tracked, c.result(), "")
		result := c.result()
		result.Content[0].Text = output.WithNote(result.Content[0].Text, fmt.Sprintf("It ran as task %s, and has already ended.", tracked.ID))
		return result, nil
	case <-time.After(startingTime):
		go s.reportEnd(tracked)
		return tool.Text(fmt.Sprintf("It runs as task %s. %s", tracked.ID, s.advice(tracked.ID, c))), nil
	}
}

// track makes a task of a command that has been detached. The caller must see to that task's end.
func (s *scope) track(c *command, limit int) (*task, error) {
	tracked := &task{Task: Task{Title: c.script, Began: c.began}, owner: s, command: c, cancel: c.cancel}
	return tracked, s.tasks.add(tracked, limit)
}

// reportEnd waits for a task's command, and then tells the model.
func (s *scope) reportEnd(tracked *task) {
	c := tracked.command
	<-c.done
	s.tasks.finish(tracked, c.result(), c.report())
}

// advice tells the model what it can do about a command in the background. It comes with the result, so the prompt need not have it.
func (s *scope) advice(id string, c *command) string {
	end := "You are told when it ends."
	if s.OneShot {
		end = "It is stopped when you give your final answer."
	}
	return fmt.Sprintf("%s %s To wait for its result, run `wait %s`. To stop it, run `kill %[3]s`.", c.saved, end, id)
}
