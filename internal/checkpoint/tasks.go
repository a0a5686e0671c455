package checkpoint

import (
	"maps"
	"slices"
	"time"
)

// briefPause is how long after a run a task may end for all that has changed since to count as its work.
// By default, a call may keep a command just as long.
const briefPause = 2 * time.Minute

// Task is work that runs in the background.
type Task struct {
	// ID tells it from the others, and Name is how the user is told of it.
	ID, Name string
	// Done closes when it has ended. It is nil for a subagent, whose own calls are watched.
	Done <-chan struct{}
	// Succeeded reports whether it has ended by itself and without a failure, which a server does not do.
	Succeeded func() bool
}

// Unclaimed is what has changed between runs while tasks ran. It is left out of the session's work, since it may well be the user's.
type Unclaimed struct {
	// Tasks and Files have names for the user to read.
	Tasks, Files []string
}

// taskWatch goes on watching for a call that has left a task running. The store's lock guards it.
type taskWatch struct {
	watch
	Task
	// paused is when a run ended, if the time since the last scan is not all within one run.
	paused time.Time
	// unclaimed has all the paths that were left out of its steps.
	unclaimed map[string]bool
}

// watchTask takes over from the watch of a call, whose last scan found these files. The caller holds the lock.
func (k *Keeper) watchTask(task Task, call *watch, files *snapshot) error {
	t := &taskWatch{Task: task, unclaimed: map[string]bool{}}
	t.scope = call.scope
	t.opts = call.opts
	t.before = &snapshot{states: maps.Clone(files.states), unread: files.unread}
	if k.idle.Load() {
		t.paused = time.Now()
	}
	k.tasks = append(k.tasks, t)
	k.hasTasks.Store(true)
	k.background.Go(func() {
		select {
		case <-task.Done:
			k.endTask(t)
		case <-k.ctx.Done():
		}
	})
	return k.markUnfinished(t)
}

// markUnfinished notes in the journal that a task may change more than has been recorded. The caller holds the lock.
func (k *Keeper) markUnfinished(t *taskWatch) error {
	earlier := t.pending
	t.pending = seriesName(seriesCall, k.now(), k.session.ID())
	err := k.saveRef(t.pending, ref{Task: t.Name, Unfinished: true, Holds: k.unsavedIn(t.before)})
	if err != nil || earlier == "" {
		return err
	}
	return k.removeRef(earlier)
}

// endTask records the last changes of a task, and reports them unless a run is under way that will.
func (k *Keeper) endTask(t *taskWatch) {
	var left Unclaimed
	k.withTasks(func() {
		k.scanTasks()
		left = Unclaimed{Tasks: []string{t.Name}, Files: shownInOrder(t.unclaimed)}
	})
	var run int64
	if k.idle.Load() {
		run = k.takeRun()
	}
	if k.TaskEnded != nil {
		k.TaskEnded(run, left)
	}
}

// withTasks calls do with the lock held, if a task has ever been watched.
func (k *Keeper) withTasks(do func()) {
	if !k.hasTasks.Load() {
		return
	}
	unlock, err := k.lock(k.ctx)
	if err != nil {
		k.report(err)
		return
	}
	defer unlock()
	do()
}

// pauseTasks is for the end of a run, after which the user is as likely to change a file as a task is.
func (k *Keeper) pauseTasks() {
	k.idle.Store(true)
	k.withTasks(func() {
		k.scanTasks()
		for _, t := range k.tasks {
			if t.paused.IsZero() {
				t.paused = time.Now()
			}
		}
	})
}

// scanTasks puts what has changed since each task's last scan in the journal, and forgets the tasks that have ended.
// It does nothing during a call, whose changes it would take for a task's. The caller holds the lock.
func (k *Keeper) scanTasks() {
	if len(k.watches) > 0 {
		return
	}
	// A task that claims a change comes first, so that the others do not find that change too.
	var claiming, others, running []*taskWatch
	for _, t := range k.tasks {
		if t.mayClaim() {
			claiming = append(claiming, t)
		} else {
			others = append(others, t)
		}
	}
	for _, t := range slices.Concat(claiming, others) {
		ended := t.hasEnded()
		err := k.scanTask(t)
		switch {
		case err != nil: // Its mark stays in the journal.
		case ended:
			err = k.removeRef(t.pending)
		default:
			err = k.markUnfinished(t)
			running = append(running, t)
		}
		k.report(err)
	}
	k.tasks = running
}

func (t *taskWatch) hasEnded() bool {
	select {
	case <-t.Done:
		return true
	default:
		return false
	}
}

func (k *Keeper) scanTask(t *taskWatch) error {
	isOurs := t.mayClaim()
	t.opts.earlier = t.before
	after, err := k.scan(k.ctx, t.opts)
	if err != nil {
		return err
	}
	found := step{Command: true, Changes: t.step(after, 0).Changes}
	t.before = after
	if !k.idle.Load() {
		t.paused = time.Time{}
	}
	if !found.isWorthShowing() {
		return nil
	}
	at := k.now()
	stored := ref{Task: t.Name}
	for i, c := range found.Changes {
		found.Changes[i].Doubt = MaybeOthers
		if !isOurs && isWorthShowing(string(c.Path), c.Before, c.After) {
			stored.Unclaimed = append(stored.Unclaimed, c.Path)
			t.unclaimed[string(c.Path)] = true
		}
	}
	if isOurs {
		stored.Steps = []step{found}
		stored.Run = k.joinRun(found, at)
		k.excludeFromTasks(found)
	}
	return k.saveRef(seriesName(seriesCall, at, k.session.ID()), stored)
}

// mayClaim reports whether the changes since the last scan count as the session's, with a doubt.
// Between runs, that needs a sign that the task is no server beside which the user works.
func (t *taskWatch) mayClaim() bool {
	if t.paused.IsZero() || t.scope.complete {
		return true
	}
	return t.Succeeded() && time.Since(t.paused) <= briefPause
}

// excludeFromTasks keeps what is in the journal from being taken for a task's work. The caller holds the lock.
func (k *Keeper) excludeFromTasks(steps ...step) {
	for _, t := range k.tasks {
		for _, s := range steps {
			t.exclude(s)
		}
	}
}

// addTasks notes what some refs say of tasks, beyond their steps. The caller holds the lock.
func (k *Keeper) addTasks(c *Changes, refs map[refName]ref) {
	tasks := map[string]bool{}
	files := map[string]bool{}
	lost := map[string]bool{}
	for name, stored := range refs {
		isWatched := slices.ContainsFunc(k.tasks, func(t *taskWatch) bool { return t.pending == name })
		if stored.Unfinished && !isWatched {
			lost[stored.Task] = true
		}
		for _, path := range stored.Unclaimed {
			tasks[stored.Task] = true
			files[string(path)] = true
		}
	}
	c.Unclaimed = Unclaimed{Tasks: slices.Sorted(maps.Keys(tasks)), Files: shownInOrder(files)}
	c.LostTasks = slices.Sorted(maps.Keys(lost))
}

func shownInOrder(paths map[string]bool) (names []string) {
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		names = append(names, shown(path))
	}
	return names
}
