package tasks

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith"
)

const (
	// reminderDelay is how long commands get to end by themselves before the model is reminded of them.
	reminderDelay = 10 * time.Second
	// maxReminders bounds those of one session, so that it always ends.
	maxReminders = 8
)

// Remind is for a session of the user's that is about to close because the model has given its answer. Only the model
// can tell a build, whose result matters, from a server. So it is woken, and asked about the commands that still run.
// It is asked again about a command only if it has waited for it since. Remind reports whether it has asked.
func (t *Tasks) Remind(ctx context.Context) bool {
	t.mu.Lock()
	s := t.current()
	t.mu.Unlock()
	return s != nil && s.remind(ctx)
}

func (s *scope) remind(ctx context.Context) bool {
	t := s.tasks
	due := t.matching(func(running *task) bool {
		return running.owner == s && running.command != nil && !running.reminded && s.reminders < maxReminders
	})
	if len(due) == 0 || anyEnds(ctx, due, min(reminderDelay, s.MoveAfter)) || ctx.Err() != nil {
		return false
	}

	var text strings.Builder
	text.WriteString("[These commands are still running, and will be stopped when you finish:\n")
	t.mu.Lock()
	s.reminders++
	for _, running := range due {
		running.reminded = true
		fmt.Fprintf(&text, "%s: %s\n", running.ID, running.shortTitle())
	}
	t.mu.Unlock()
	fmt.Fprintf(&text, "If you need the result of one, run `wait ID` with bash, as in `wait %s`. If not, give your final answer again.]", due[0].ID)
	s.session.Tell(pith.Note{Kind: "task", Text: text.String(), Wake: true})
	return true
}

// anyEnds reports whether one of the tasks ends within a time. Its end has then woken the model.
func anyEnds(ctx context.Context, tasks []*task, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	ended := make(chan struct{}, len(tasks))
	for _, running := range tasks {
		go func() {
			select {
			case <-running.done:
				ended <- struct{}{}
			case <-ctx.Done():
			}
		}()
	}
	select {
	case <-ended:
		return true
	case <-ctx.Done():
		return false
	}
}
