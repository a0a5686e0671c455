// Package schedule keeps the entries of /schedule in memory, and says when each
// is due. What to do with a payload is the caller's business.
package schedule

import (
	"slices"
	"sync"
	"time"
)

// recheck bounds one wait. Timers stand still while the machine sleeps, so a
// single long one would fire late.
const recheck = 30 * time.Second

// Entry is something to do later.
type Entry struct {
	ID int
	// Trigger says in words what the entry was set to wait for.
	Trigger string
	// Payload is as typed, or empty if that was blank.
	Payload string
	// FollowsTask says that the end of a task made it due.
	FollowsTask bool
}

type entry struct {
	Entry
	trigger
}

// Queue holds pending entries. Its methods may be called concurrently. It has a
// timer only while an entry waits for the clock.
type Queue struct {
	// wake is called whenever an entry may have become due.
	wake func()
	now  func() time.Time

	mu      sync.Mutex
	entries []*entry // The oldest comes first.
	lastID  int
	timer   *time.Timer
}

// New returns an empty queue. It calls wake, which must not block, whenever an entry may have become due.
func New(wake func()) *Queue { return &Queue{wake: wake, now: time.Now} }

// MessageEnded counts a completed user or assistant message.
func (q *Queue) MessageEnded() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.entries {
		if e.messages > 0 {
			e.messages--
			if e.messages == 0 {
				q.makeDue(e)
			}
		}
	}
}

// TaskEnded makes one entry due: the oldest that waits for the end of a task.
func (q *Queue) TaskEnded() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.entries {
		if e.taskEnd && !e.due {
			e.FollowsTask = true
			q.makeDue(e)
			return
		}
	}
}

// Take removes and returns the oldest due entry that can accepts. If others are
// due after that, the queue wakes its owner again. The function may use the queue.
func (q *Queue) Take(can func(Entry) bool) (Entry, bool) {
	for _, e := range q.dueEntries() {
		if can(e) && q.remove(e.ID) {
			if len(q.dueEntries()) > 0 {
				q.wake()
			}
			return e, true
		}
	}
	return Entry{}, false
}

// Pending counts the entries not yet taken, due or not, and those among them
// that were set by the clock.
func (q *Queue) Pending() (all, timed int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.entries {
		if !e.at.IsZero() {
			timed++
		}
	}
	return len(q.entries), timed
}

// Clear removes every entry, and returns how many there were.
func (q *Queue) Clear() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.dropNewest(len(q.entries))
}

func (q *Queue) add(t trigger, payload string) Entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lastID++
	e := &entry{Entry{ID: q.lastID, Trigger: t.String(), Payload: payload}, t}
	q.entries = append(q.entries, e)
	if e.due {
		q.wake()
	}
	q.checkClock()
	return e.Entry
}

func (q *Queue) remove(id int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	before := len(q.entries)
	q.entries = slices.DeleteFunc(q.entries, func(e *entry) bool { return e.ID == id })
	q.checkClock()
	return len(q.entries) < before
}

func (q *Queue) dueEntries() []Entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.checkClock()
	var due []Entry
	for _, e := range q.entries {
		if e.due {
			due = append(due, e.Entry)
		}
	}
	return due
}

func (q *Queue) tick() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.checkClock()
}

// The methods below need the lock to be held.

func (q *Queue) makeDue(e *entry) {
	e.due = true
	q.wake()
}

func (q *Queue) dropNewest(n int) int {
	n = min(n, len(q.entries))
	q.entries = slices.Delete(q.entries, len(q.entries)-n, len(q.entries))
	q.checkClock()
	return n
}

// checkClock makes due the entries whose time has come, and sets the timer if
// any still wait.
func (q *Queue) checkClock() {
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
	now := q.now()
	wait := recheck
	waiting := false
	for _, e := range q.entries {
		switch {
		case e.due || e.at.IsZero():
		case e.at.After(now):
			wait = min(wait, e.at.Sub(now))
			waiting = true
		default:
			q.makeDue(e)
		}
	}
	if waiting {
		q.timer = time.AfterFunc(wait, q.tick)
	}
}
