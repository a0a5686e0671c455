package checkpoint

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/tasks"
)

// runningTasks implements [engine.Keeper.Tasks].
func runningTasks(host *feature.Host) (running []engine.Task) {
	all := tasks.Of(host)
	for _, task := range all.List() {
		described := engine.Task{ID: task.ID, Name: taskName(task.ID, host.Mask(task.Title))}
		if !task.Awaited {
			described.Done, described.Succeeded, _ = all.Follow(task.ID) // A task that is forgotten has ended, and needs no watch.
		}
		running = append(running, described)
	}
	return running
}

// taskName returns one short line, such as "task t1 (npm run dev)".
func taskName(id, command string) string {
	const room = 30
	title := []rune(strings.Join(strings.Fields(command), " "))
	if len(title) > room {
		title = append(title[:room-1], '…')
	}
	return fmt.Sprintf("task %s (%s)", id, string(title))
}

func unclaimedRemark(left engine.Unclaimed) string {
	const most = 5
	return fmt.Sprintf("Changed between runs, by you or by %s, and so not in the diff: %s",
		strings.Join(left.Tasks, " or "), plain.List(left.Files, most))
}
