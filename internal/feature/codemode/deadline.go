package codemode

import (
	"sync"
	"time"
)

// deadline is a timer that stands still while the user is being asked. Its methods may be called concurrently.
type deadline struct {
	mu    sync.Mutex
	timer *time.Timer
	// left is the time that remained at since, when the timer was last set going.
	left   time.Duration
	since  time.Time
	pauses int
}

func newDeadline(limit time.Duration, expire func()) *deadline {
	return &deadline{timer: time.AfterFunc(limit, expire), left: limit, since: time.Now()}
}

// pause stops the timer until resume is called. Pauses may overlap.
func (d *deadline) pause() (resume func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pauses == 0 {
		d.timer.Stop()
		d.left -= time.Since(d.since)
	}
	d.pauses++
	return d.resume
}

func (d *deadline) resume() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pauses--
	if d.pauses == 0 {
		d.since = time.Now()
		d.timer.Reset(d.left)
	}
}
