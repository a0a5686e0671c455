package tasks

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// excerptBytes is how much of a command's output comes with news of it. The rest is in its file.
const excerptBytes = 4 << 10

// savedIn precedes the name of that file.
const savedIn = "Its output goes to "

// command is a run of bash that can outlast its call.
type command struct {
	job    *bash.Job
	script string
	began  time.Time
	recent *recentOutput
	// lifetime ends when the command must. It does not end with the call.
	lifetime context.Context
	cancel   context.CancelFunc
	// background closes when the call leaves the command to itself. From then on, saved says where the output is.
	background chan struct{}
	saved      string

	// done closes once the command has ended, with the fields below set.
	done    chan struct{}
	outcome bash.Outcome
	// leftID names the task of what it has left running on purpose, if anything.
	leftID string
}

func (s *scope) newCommand(ctx context.Context, call tool.Call, args bash.Arguments) *command {
	lasting := context.WithoutCancel(ctx)
	c := &command{script: args.Command, began: time.Now(), background: make(chan struct{}), done: make(chan struct{})}
	c.lifetime, c.cancel = context.WithCancel(lasting)
	c.job = bash.NewJob(lasting, call.Sandbox, args, call.Env, call.MaxBytes)
	c.recent = newRecentOutput()
	c.job.Copy = c.recent
	c.job.Command.Background = c.background
	c.job.Command.Left = func(left sandbox.Leftovers) {
		id := s.successor().adopt(args.Command, left)
		if startsJob(args.Command) {
			c.leftID = id
		}
	}
	return c
}

// successor returns the scope that stands for s now. After a reload, that is another one.
func (s *scope) successor() *scope {
	s.tasks.mu.Lock()
	defer s.tasks.mu.Unlock()
	if current := s.tasks.current(); !s.Subagent && current != nil {
		return current
	}
	return s
}

func (c *command) run() {
	defer c.recent.signal()
	defer close(c.done)
	defer c.cancel()
	err := agent.Contain(func() error {
		c.outcome = c.job.Run(c.lifetime)
		return nil
	})
	if err != nil {
		c.outcome = bash.Outcome{Captured: c.job.Output.Close(), Failure: err.Error()}
	}
}

// detach leaves the command to itself, with its output going to a file.
func (c *command) detach() {
	path, err := c.job.Output.Save()
	c.saved = savedIn + path + "."
	if err != nil {
		c.saved = fmt.Sprintf("Its output cannot be saved: %v.", err)
	}
	close(c.background)
}

// follow shows the output as the call's progress, until stop is called.
func (c *command) follow(call tool.Call) (stop func()) {
	if call.Progress == nil {
		return func() {}
	}
	return c.job.Follow(func(soFar bash.Outcome) { call.Progress(resultOf(soFar)) })
}

func resultOf(outcome bash.Outcome) tool.Result {
	result := tool.Text(outcome.Text())
	result.Details = outcome.Details()
	result.IsError = outcome.Failure != ""
	return result
}

// result is that of a command that has ended, the same as if it had never moved.
func (c *command) result() tool.Result {
	result := resultOf(c.outcome)
	result.Content[0].Text = c.withLeftovers(result.Content[0].Text)
	return result
}

// report is the short form of result, for a model that has not asked.
func (c *command) report() string {
	short := c.outcome
	if text, whole := c.job.Output.Excerpt(excerptBytes); !whole {
		short.Captured = output.Captured{Text: text, Note: c.saved}
	}
	if short.Failure == "" && !short.FoundNothing {
		short.Failure = c.ending()
	}
	return c.withLeftovers(short.Text())
}

func (c *command) withLeftovers(text string) string {
	if c.leftID == "" {
		return text
	}
	return output.WithNote(text, fmt.Sprintf("What it left running is task %s. To stop that, run `kill %[1]s`.", c.leftID))
}

// soFar returns an excerpt of the output of a command that is still running.
func (c *command) soFar() string {
	text, _ := c.job.Output.Excerpt(excerptBytes)
	return text
}

// progress is for the user's list of tasks.
func (c *command) progress() string {
	text := strings.TrimSpace(c.soFar())
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.TrimSpace(fmt.Sprintf("%.100s\n%s", lastLine, c.saved))
}

// status returns both ends of the output as plain text, and says how the command stands.
func (c *command) status() string {
	if isClosed(c.done) {
		return output.WithNote(c.outcome.Captured.Text, c.ending()+". "+c.saved)
	}
	return output.WithNote(c.job.Output.Snapshot().Text, "It is still running. "+c.saved)
}

// watched returns the latest output as it was printed, and then how the command has ended, if it has.
func (c *command) watched() string {
	ended := isClosed(c.done)
	text, whole := c.recent.text()
	if !whole {
		text = "[The start is left out. " + c.saved + "]\n" + text
	}
	if ended {
		return output.WithNote(text, c.ending())
	}
	return cmp.Or(text, "[It has printed nothing yet.]")
}

// ending says how a command has ended.
func (c *command) ending() string {
	if c.outcome.FoundNothing {
		return "No matches found"
	}
	return cmp.Or(c.outcome.Failure, "Command exited with code 0")
}
