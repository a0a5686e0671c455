// Package tasks runs work in the background of a session, and wakes the model at its end.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/plain"
	"github.com/pith/pith/tool"
)

// maxRunning bounds the tasks of a session.
const maxRunning = 8

// Task is work in the background.
type Task struct {
	ID, Title string
	Began     time.Time
	// Awaited tasks keep a run without a terminal from ending.
	Awaited bool
	// Progress is its latest word.
	Progress string

	cancel context.CancelFunc
	done   chan struct{}
}

// Tasks are those of one session. Its methods may be called concurrently.
type Tasks struct {
	// Changed is told how many are running.
	Changed func(running int)
	session *pith.Session

	mu      sync.Mutex
	running []*Task
	started int
}

// Extension ends the tasks with the session.
func (t *Tasks) Extension() pith.Extension {
	return pith.Extension{Name: "tasks", Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
		t.session = s
		return pith.Hooks{Close: func() error {
			for _, task := range t.List() {
				s.Notify("The background task " + task.ID + " is ended with its session.")
				_ = t.Stop(task.ID) // it may have ended by itself
			}
			return nil
		}}, nil
	}}
}

// Start runs work, whose report is told to the model unless the task is stopped.
func (t *Tasks) Start(title string, awaited bool, work func(ctx context.Context, progress func(string)) (report string)) (id string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.running) == maxRunning {
		return "", fmt.Errorf("%d tasks are running in the background already; wait for one, or stop it", maxRunning)
	}
	t.started++
	ctx, cancel := context.WithCancel(context.Background())
	task := &Task{ID: fmt.Sprint("t", t.started), Title: title, Began: time.Now(), Awaited: awaited, cancel: cancel, done: make(chan struct{})}
	t.running = append(t.running, task)
	t.Changed(len(t.running))
	go func() {
		defer close(task.done)
		defer cancel()
		report := work(ctx, func(text string) {
			t.mu.Lock()
			defer t.mu.Unlock()
			task.Progress = text
		})
		if ctx.Err() == nil {
			t.session.Tell(pith.Note{Kind: "task", Text: fmt.Sprintf("[The background task %s has ended.]\n%s", task.ID, report), Shown: true, Wake: true})
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running = slices.DeleteFunc(t.running, func(other *Task) bool { return other == task })
		t.Changed(len(t.running))
	}()
	return task.ID, nil
}

// List returns the tasks that are running.
func (t *Tasks) List() (list []Task) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, task := range t.running {
		list = append(list, *task)
	}
	return list
}

// Awaited returns a channel that closes when an awaited task has ended, or nil if there is none.
func (t *Tasks) Awaited() <-chan struct{} {
	for _, task := range t.List() {
		if task.Awaited {
			return task.done
		}
	}
	return nil
}

// Stop ends a task, and waits for that.
func (t *Tasks) Stop(id string) error {
	list := t.List()
	at := slices.IndexFunc(list, func(task Task) bool { return task.ID == id })
	if at < 0 {
		return errors.New("no task " + id + " is running; there are " + plain.Count(len(list), "other"))
	}
	list[at].cancel()
	<-list[at].done
	return nil
}

// StopTool returns task_stop.
func (t *Tasks) StopTool() tool.Tool {
	return tool.Tool{
		Name: "task_stop", Description: "End a task that runs in the background.",
		Parameters: []byte(`{"type":"object","required":["id"],"properties":{"id":{"type":"string"}}}`),
		Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
			var args struct {
				ID string `json:"id"`
			}
			_ = jsonio.Unmarshal(call.Arguments, &args) // they have been checked
			return tool.Text("It is ended."), t.Stop(args.ID)
		},
	}
}
