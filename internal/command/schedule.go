package command

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature/histedit/editblock"
	"github.com/pith/pith/internal/feature/schedule"
)

func (c *call) schedule() error {
	if _, payload, _ := strings.Cut(c.raw, "\n"); editblock.Starts(payload) { // better now than at three in the morning
		if _, err := editblock.Parse(payload); err != nil {
			return err
		}
	}
	reply, err := c.app.Schedule.Command(c.raw, c.app.Session().Running() == nil)
	if err == nil {
		c.ui.Show(reply)
	}
	return err
}

// RunDue takes the next scheduled entry whose time has come, if any, and has
// submit handle its inputs as if they were typed, up to the first that fails.
// While the agent works, that is only ever a message, to be queued as a
// follow-up. What extensions have asked for comes first. Front ends call it whenever the schedule is ready.
func RunDue(ctx context.Context, a *app.App, submit func(input string) (Outcome, error)) (found bool, err error) {
	if input, ok := a.NextInput(ctx); ok {
		_, err := submit(input)
		return true, err
	}
	idle := a.Session().Running() == nil
	entry, found := a.Schedule.Take(func(e schedule.Entry) bool {
		return idle || e.Payload != "" && !editblock.Starts(e.Payload) && !strings.HasPrefix(e.Payload, "/")
	})
	if !found {
		return false, nil
	}
	outcome, err := submit(cmp.Or(entry.Payload, "/continue"))
	if err == nil && editblock.Starts(entry.Payload) {
		outcome, err = submit("/continue")
	}
	// An entry that starts no run is a task all the same, or the next would wait for ever.
	started := err == nil && (outcome.Prompt != nil || outcome.Start != nil)
	if entry.FollowsTask && !started && !errors.Is(err, context.Canceled) {
		a.Schedule.TaskEnded()
	}
	return true, err
}
