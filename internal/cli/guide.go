package cli

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/models"
)

// guide returns what reports the progress of downloads and server starts on standard error. If a user is there, it
// also asks questions.
func (c *cli) guide(attended bool) models.Guide {
	g := models.Guide{Busy: c.logProgress()}
	if !attended {
		return g
	}
	g.Busy = c.drawProgress()
	g.Agree = func(ctx context.Context, title, body, _ string) bool {
		g.Busy("")
		return c.confirm(ctx, title+" "+body)
	}
	g.Run = func(cmd *exec.Cmd) error {
		cmd.Stdin = c.stdin
		cmd.Stdout = c.stderr
		cmd.Stderr = c.stderr
		return cmd.Run()
	}
	return g
}

// logProgress returns a function that writes the progress as a line now and then, for output that is not a terminal.
func (c *cli) logProgress() func(string) {
	const first, every = 5 * time.Second, 30 * time.Second
	var due time.Time
	return func(text string) {
		switch now := time.Now(); {
		case text == "":
			due = time.Time{}
		case due.IsZero():
			due = now.Add(first)
		case now.After(due):
			due = now.Add(every)
			c.status.Say(text)
		}
	}
}

// drawProgress returns a function that shows the progress on one line of the terminal. The text "" erases that line.
func (c *cli) drawProgress() func(string) {
	drawn := false
	return func(text string) {
		changes := drawn || text != ""
		drawn = text != ""
		width, _, err := term.GetSize(c.stderr.Fd())
		if err != nil || !changes {
			return
		}
		line := ansi.Truncate(plain.Text(text), width-1, "")
		_, _ = fmt.Fprint(c.stderr, "\r", line, ansi.EraseLineRight) // There is nowhere to report a failure.
	}
}
