package workspace

import (
	"context"
	"strings"

	"github.com/pith/pith/internal/eval/task"
)

// These are the reasons of a [Flaw].
const (
	PassesUnsolved  = "the check passes before any work"
	FailsWhenSolved = "the check fails with the solution"
)

// Flaw is why a task cannot tell a solution from no work. The zero value is no flaw.
type Flaw struct {
	Reason string
	// Output is the end of what the check printed.
	Output string
}

// Verify runs a task's check on the untouched files, where it must fail, and with the solution, where it must pass.
// For a task without a solution, it does only the first.
func (w *Workspace) Verify(ctx context.Context, t *task.Task) (Flaw, error) {
	before, err := w.checkAlone(ctx, t, false)
	if err != nil {
		return Flaw{}, err
	}
	if before.Passed() {
		return Flaw{Reason: PassesUnsolved}, nil
	}
	if !t.Has(task.Solution) {
		return Flaw{}, nil
	}
	return w.TrySolution(ctx, t)
}

// TrySolution runs a task's check with its solution, where it must pass.
func (w *Workspace) TrySolution(ctx context.Context, t *task.Task) (Flaw, error) {
	after, err := w.checkAlone(ctx, t, true)
	if err != nil || after.Passed() {
		return Flaw{}, err
	}
	return Flaw{Reason: FailsWhenSolved, Output: after.Ending()}, nil
}

func (w *Workspace) checkAlone(ctx context.Context, t *task.Task, solved bool) (Outcome, error) {
	c, err := w.Fresh(ctx, t)
	if err != nil {
		return Outcome{}, err
	}
	defer c.Close()
	if solved {
		if err := c.solve(); err != nil {
			return Outcome{}, err
		}
	}
	return c.Check(ctx)
}

func (c *Copy) solve() error {
	for _, name := range c.task.Origin.Removed {
		if err := task.Remove(c.root, name); err != nil {
			return err
		}
	}
	return c.task.CopyTo(c.root, task.Solution)
}

// Ending returns the last lines of the output, for a message.
func (o Outcome) Ending() string {
	const maxLines, maxBytes = 12, 2000
	text := strings.TrimSpace(o.Output)
	lines := strings.Split(text[max(len(text)-maxBytes, 0):], "\n")
	return strings.Join(lines[max(len(lines)-maxLines, 0):], "\n")
}
