package pith

import (
	"context"
	"io"
	"time"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// ShellOptions adjust [Session.Shell].
type ShellOptions struct {
	// Private keeps the command and its output from the model.
	Private bool
	// Output, if not nil, gets all of the output as it comes, with [Options.Secrets] masked.
	Output io.Writer
}

// Shell runs a command of the user's in the sandbox, and adds it to the history
// with its output, or both ends of a long one: at once, or after the run in progress.
// A command that fails or is cancelled is not an error; the message says how it ended.
func (s *Session) Shell(ctx context.Context, command string, opts ShellOptions) (*llm.Message, error) {
	s.mu.Lock()
	err := s.checkReady()
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	m, err := s.captureShell(ctx, command, opts)
	if err != nil {
		return nil, err
	}
	return m, s.recordShell(m)
}

// captureShell runs a command, and returns the message that tells of it.
func (s *Session) captureShell(ctx context.Context, command string, opts ShellOptions) (*llm.Message, error) {
	tail := output.NewTail(context.WithoutCancel(ctx), s.Sandbox(), s.physical().maxOutputBytes())
	var sink io.Writer = tail
	if opts.Output != nil {
		sink = io.MultiWriter(tail, opts.Output)
	}
	masked := s.keys.Writer(sink)
	exitCode, err := s.runShell(ctx, command, ShellOptions{Private: opts.Private, Output: masked})
	_ = masked.Flush() // A writer that fails does not fail the command.
	captured := tail.Close()
	if err != nil && ctx.Err() == nil {
		return nil, s.keys.MaskError(err)
	}
	m := &llm.Message{
		Role:               llm.RoleBash,
		Command:            s.mask(command),
		Output:             s.mask(captured.Text),
		Cancelled:          err != nil,
		Truncated:          captured.Truncated,
		FullOutputPath:     captured.Path,
		ExcludeFromContext: opts.Private,
		Timestamp:          time.Now().UnixMilli(),
	}
	if !m.Cancelled {
		m.ExitCode = &exitCode
	}
	if captured.SaveError != nil {
		m.FullOutputError = captured.SaveError.Error()
	}
	return m, nil
}

// recordShell stores a command's message, or keeps it until the turn in progress has ended.
func (s *Session) recordShell(m *llm.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	if s.run != nil || len(s.Pending()) > 0 {
		s.heldShellResults = append(s.heldShellResults, m)
		return nil
	}
	if err := s.answerInterrupted(); err != nil {
		return err
	}
	return s.record(m)
}

// runShell offers a command to each [Hooks.RunShell], and runs it in the sandbox if none takes it.
func (s *Session) runShell(ctx context.Context, command string, opts ShellOptions) (int, error) {
	for _, hooks := range s.hooks {
		if hooks.RunShell == nil {
			continue
		}
		var code *int
		err := agent.Contain(func() (err error) {
			code, err = hooks.RunShell(ctx, command, opts)
			return err
		})
		if err != nil {
			return 0, err
		}
		if code != nil {
			return *code, nil
		}
	}
	return s.sandbox.Run(ctx, bash.Command(command, nil, opts.Output))
}
