package sandbox

import (
	"slices"
	"time"
)

// Reviewer is a sandbox that protects files: a local one, or a container. A protected file that
// is written during a call goes to quarantine. One that is written while only background
// processes run may be the user's: [Options.Notify] hears of it, and it stays until they decide.
type Reviewer interface {
	// Changes returns the files that wait for a decision.
	Changes() []Change
	// Keep leaves such a file where it is. If it changes again, it is reported again.
	Keep(path string)
	// Quarantine moves such a file, and tells [Options.Notify] where to. Call it only after an explicit yes.
	Quarantine(path string)
}

// Change is a protected file that the user or a background process has written.
type Change struct {
	Path string
	// Detail is a sentence on what is new in the file, or "".
	Detail string
}

// longestCall is the time after which a command counts as a background process, although somebody
// waits for it. Nobody leaves a project alone for as long as a server runs.
var longestCall = 2 * time.Minute

// use is a command or a write that is under way.
type use struct {
	began time.Time
	// background is [Command.Background].
	background <-chan struct{}
}

func newUse(background <-chan struct{}) *use {
	return &use{began: time.Now(), background: background}
}

func (u *use) isCall() bool {
	select {
	case <-u.background:
		return false
	default:
		return time.Since(u.began) < longestCall
	}
}

// inCall reports whether anything runs that is not in the background.
func (c *confined) inCall() bool { return slices.ContainsFunc(c.uses, (*use).isCall) }

func (c *confined) Changes() (changes []Change) {
	c.mu.Lock()
	defer c.unlock()
	if c.active() {
		c.settle(c.inCall())
	}
	for _, change := range c.guard.Changes() {
		changes = append(changes, Change{Path: change.Path, Detail: change.Detail})
	}
	return changes
}

func (c *confined) Keep(path string) { c.guard.Keep(path) }

func (c *confined) Quarantine(path string) {
	c.mu.Lock()
	defer c.unlock()
	if notice := c.guard.Quarantine(path); notice != "" {
		c.tell(notice)
	}
}
