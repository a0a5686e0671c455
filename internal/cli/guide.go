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

// guide reports on standard error, and asks there if somebody attends.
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

// logProgress writes a line now and then.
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

// drawProgress keeps one line up to date.
func (c *cli) drawProgress() func(string) {
	drawn := false
	return func(text string) {
		if width, _, err := term.GetSize(c.stderr.Fd()); err == nil && (drawn || text != "") {
			_, _ = fmt.Fprint(c.stderr, "\r", ansi.Truncate(plain.Text(text), width-1, ""), ansi.EraseLineRight) // there is nowhere to complain
		}
		drawn = text != ""
	}
}
