//go:build unix

package sandbox

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// leftoverInterval is the time between two looks at what a command has left running.
	leftoverInterval = time.Second
	// killRounds bounds the tries to kill processes that fork while they are sought.
	killRounds = 50
	// killPause is the time between two looks at processes that are about to end.
	killPause = 20 * time.Millisecond
)

// awaitKilled gives the processes that were killed with their shell time to go, so that they are not reported as left running.
func (f *family) awaitKilled(shell int) {
	wasKilled := func(pid int) bool {
		session, err := unix.Getsid(pid)
		return err != nil || session == shell
	}
	for range killRounds {
		if !slices.ContainsFunc(f.members(), wasKilled) {
			return
		}
		time.Sleep(killPause)
	}
}

// report calls left if any process of the family is running.
func (f *family) report(left func(Leftovers)) {
	if len(f.members()) == 0 {
		return
	}
	done := make(chan struct{})
	look := make(chan struct{}, 1)
	go func() {
		defer close(done)
		for {
			select {
			case <-look:
			case <-time.After(leftoverInterval):
			}
			if len(f.members()) == 0 {
				return
			}
		}
	}()
	stop := func() {
		f.stop()
		select {
		case look <- struct{}{}:
		default:
		}
	}
	left(Leftovers{Done: done, Stop: stop, PIDs: f.members})
}

// stop asks first, which lets programs remove their lock files.
func (f *family) stop() {
	f.signal(unix.SIGTERM)
	deadline := time.Now().Add(graceTime)
	for len(f.members()) > 0 && time.Now().Before(deadline) {
		time.Sleep(killPause)
	}
	for range killRounds {
		if !f.signal(unix.SIGKILL) {
			return
		}
		time.Sleep(killPause)
	}
}

// signal reports whether any process got the signal.
func (f *family) signal(signal unix.Signal) (sent bool) {
	for _, pid := range f.members() {
		if unix.Kill(pid, signal) == nil {
			sent = true
		}
	}
	return sent
}
