// Package tasks runs work in the background of a session, and wakes the model at its end. A task is a command,
// the processes that a command has left running, or the work of subagents.
package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

const (
	// maxStarted bounds the tasks that the model can start on purpose.
	maxStarted = 8
	// maxRunning also counts the commands that have moved by themselves, for which the alternative is to be ended.
	maxRunning = 32
	// maxRemembered is how many tasks can still be asked for their result after they have ended.
	maxRemembered = 32
)

// Task describes work in the background.
type Task struct {
	ID, Title string
	Began     time.Time
	// Awaited tasks keep a run without a terminal from ending.
	Awaited bool
	// Progress is the latest that the task has reported.
	Progress string
}

// task is the state of a [Task]. The fields that change are guarded by [Tasks.mu].
type task struct {
	Task
	// owner is the session that is told of its end.
	owner *scope
	// At most one of these is set.
	command   *command
	leftovers *sandbox.Leftovers
	show      func(c *feature.Call, id string) error

	// cancel makes it end, and done closes when it has, with result set.
	cancel func()
	done   chan struct{}
	result tool.Result

	// stopped says that somebody has asked for its end, and ending that it has a result.
	stopped, ending bool
	// waiters counts the owner's calls that wait for it now, and waits all there have been.
	waiters, waits int
	// reminded says that the model has been reminded of it since the last wait.
	reminded bool
}

// Tasks are those of a user's sessions, one after the other, and of their subagents. Its methods may be called concurrently.
type Tasks struct {
	// Changed is told how many are running.
	Changed func(running int)

	mu sync.Mutex
	// sessions are the user's that are open. There are two while one replaces the other.
	sessions       []*scope
	running, ended []*task
	started        int
	// holds are the calls that wait for a command or a task now.
	holds []*hold
}

// current returns the user's newest session, or nil. The caller holds t.mu.
func (t *Tasks) current() *scope {
	if len(t.sessions) == 0 {
		return nil
	}
	return t.sessions[len(t.sessions)-1]
}

// Work is a task that is no command. It is awaited.
type Work struct {
	Title string
	// Run does the work. Its report is told to the model unless the task is stopped.
	Run func(ctx context.Context, progress func(string)) (report string)
	// Show is called when the user asks to see the task, also after its end.
	Show func(c *feature.Call, id string) error
}

// Start runs work for the user's session.
func (t *Tasks) Start(work Work) (id string, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	started := &task{Task: Task{Title: work.Title, Began: time.Now(), Awaited: true}, show: work.Show, cancel: cancel}
	if err := t.add(started, maxStarted); err != nil {
		cancel()
		return "", err
	}
	go func() {
		defer cancel()
		report := work.Run(ctx, func(text string) {
			t.mu.Lock()
			defer t.mu.Unlock()
			started.Progress = text
		})
		t.finish(started, tool.Text(report), report)
	}()
	return started.ID, nil
}

// add gives a task its id, unless limit tasks are running. Leftovers exist anyway, so they are not counted and not refused.
func (t *Tasks) add(added *task, limit int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	counted := t.counted()
	if added.leftovers == nil && len(counted) >= limit {
		return fmt.Errorf("%d tasks are running in the background already (%s); wait for one, or stop it", len(counted), listIDs(counted))
	}
	if added.owner == nil {
		added.owner = t.current()
	}
	if added.owner == nil {
		return pith.ErrClosed
	}
	t.started++
	added.ID = fmt.Sprint("t", t.started)
	added.done = make(chan struct{})
	t.running = append(t.running, added)
	t.Changed(len(t.running))
	return nil
}

// counted returns the running tasks that count toward the limits. The caller holds t.mu.
func (t *Tasks) counted() []*task {
	return slices.DeleteFunc(slices.Clone(t.running), func(running *task) bool { return running.leftovers != nil })
}

// finish ends a task. The report wakes the model, unless it is empty, the task was stopped, or a call is waiting for the result.
// The task counts as running until then, so that whoever sees it gone also sees the run that it has started.
func (t *Tasks) finish(ended *task, result tool.Result, report string) {
	t.mu.Lock()
	ended.result = result
	ended.ending = true
	tells := report != "" && !ended.stopped && ended.waiters == 0
	session := ended.owner.session
	t.mu.Unlock()
	if tells {
		session.Tell(pith.Note{
			Kind:  "task",
			Text:  fmt.Sprintf("[The background task %s has ended.]\n%s", ended.ID, report),
			Shown: true,
			Wake:  true,
		})
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.running = slices.DeleteFunc(t.running, func(other *task) bool { return other == ended })
	t.ended = append(t.ended, ended)
	if len(t.ended) > maxRemembered {
		t.ended = slices.Delete(t.ended, 0, 1)
	}
	t.Changed(len(t.running))
	close(ended.done)
}

// matching returns the running tasks that match. It calls match with t.mu held.
func (t *Tasks) matching(match func(*task) bool) (found []*task) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, candidate := range t.running {
		if match(candidate) {
			found = append(found, candidate)
		}
	}
	return found
}

// List returns the tasks that are running.
func (t *Tasks) List() (list []Task) {
	for _, running := range t.matching(func(*task) bool { return true }) {
		t.mu.Lock()
		described := running.Task
		t.mu.Unlock()
		switch {
		case running.command != nil:
			described.Progress = running.command.progress()
		case running.leftovers != nil:
			described.Progress = describeLeftovers(running.leftovers)
		}
		list = append(list, described)
	}
	return list
}

// Awaited returns a channel that closes when an awaited task has ended, or nil if there is none.
func (t *Tasks) Awaited() <-chan struct{} {
	if awaited := t.matching(func(running *task) bool { return running.Awaited }); len(awaited) > 0 {
		return awaited[0].done
	}
	return nil
}

// find returns a task that runs or has ended. A subagent knows only its own; asker is nil for the user.
func (t *Tasks) find(id string, asker *scope) (*task, error) {
	knows := func(known *task) bool { return asker == nil || !asker.Subagent || known.owner == asker }
	t.mu.Lock()
	known := slices.Concat(t.running, t.ended)
	at := slices.IndexFunc(known, func(candidate *task) bool { return candidate.ID == id && knows(candidate) })
	t.mu.Unlock()
	if at >= 0 {
		return known[at], nil
	}
	if others := t.matching(knows); len(others) > 0 {
		return nil, fmt.Errorf("no task %s is running; the tasks are %s", id, listIDs(others))
	}
	return nil, fmt.Errorf("no task %s is running, and no other; tasks end with their session", id)
}

func listIDs(tasks []*task) string {
	ids := make([]string, len(tasks))
	for i, listed := range tasks {
		ids[i] = listed.ID
	}
	return strings.Join(ids, ", ")
}

// Stop ends a task for the user, and waits for that.
func (t *Tasks) Stop(id string) error {
	found, err := t.find(id, nil)
	if err != nil {
		return err
	}
	if isClosed(found.done) {
		return fmt.Errorf("the task %s has already ended", id)
	}
	return t.stop(found)
}

// stop ends a task, and waits for that.
func (t *Tasks) stop(stopped *task) error {
	t.mu.Lock()
	stopped.stopped = true
	t.mu.Unlock()
	stopped.cancel()
	if stopped.leftovers == nil {
		<-stopped.done
		return nil
	}
	select {
	case <-stopped.done:
		return nil
	case <-time.After(leftoverStopTime):
		return fmt.Errorf("the processes of task %s could not be stopped; they may belong to another user", stopped.ID)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
