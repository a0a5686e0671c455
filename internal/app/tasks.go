package app

import (
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature/tasks"
)

// inheritTasks returns the tasks of the session before, if there is one, since some of them outlast it.
func (f *Features) inheritTasks(before *Features) *tasks.Tasks {
	if before != nil {
		return before.Tasks
	}
	return &tasks.Tasks{Changed: f.showTasks}
}

// tasksExtension gives the user's session or a subagent its background commands.
func (f *Features) tasksExtension(ag *agent) pith.Extension {
	return f.Tasks.Extension(tasks.Options{
		MoveAfter: time.Duration(f.project.Settings.BackgroundAfterSeconds) * time.Second,
		Subagent:  ag.depth > 0,
		OneShot:   f.app.OneShot,
	})
}
