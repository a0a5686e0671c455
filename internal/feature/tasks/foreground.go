package tasks

import (
	"errors"
	"fmt"
	"slices"
)

// hold is a call that waits for a command or a task, and that the user can send on.
type hold struct {
	owner *scope
	// id names the task that the call has left running, if any. It may be read once over has closed.
	id string
	// isTask says that the call waits for what is a task already.
	isTask bool
	// released closes when the user wants the call to return, and over when it does.
	released, over chan struct{}
}

// hold announces a call that waits. The call must end the hold when it returns.
func (s *scope) hold(isTask bool) (h *hold, end func()) {
	t := s.tasks
	h = &hold{owner: s, isTask: isTask, released: make(chan struct{}), over: make(chan struct{})}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holds = append(t.holds, h)
	return h, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.holds = slices.DeleteFunc(t.holds, func(other *hold) bool { return other == h })
		close(h.over)
	}
}

var errNoCommand = errors.New("no command of the model's is running")

// MoveToBackground has the calls that wait for a command return at once, and gives the ids of the tasks that go on.
// These are the calls of the user's session or, if that has none, those of its subagents.
func (t *Tasks) MoveToBackground() (ids []string, err error) {
	released, err := t.release()
	if err != nil {
		return nil, err
	}
	for _, h := range released {
		<-h.over
		if h.id != "" {
			ids = append(ids, h.id)
		}
	}
	return ids, nil
}

// release refuses if there is no room for the tasks, since a command that leaves its call without becoming one is ended.
func (t *Tasks) release() ([]*hold, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	chosen := slices.DeleteFunc(slices.Clone(t.holds), func(h *hold) bool { return h.owner.Subagent })
	if len(chosen) == 0 {
		chosen = slices.Clone(t.holds)
	}
	if len(chosen) == 0 {
		return nil, errNoCommand
	}
	running := len(t.counted())
	room := maxRunning - running
	for _, h := range chosen {
		if !h.isTask {
			room--
		}
	}
	if room < 0 {
		return nil, fmt.Errorf("%d tasks are running in the background already; stop one with /tasks stop ID", running)
	}
	for _, h := range chosen {
		if !isClosed(h.released) {
			close(h.released)
		}
	}
	return chosen, nil
}
