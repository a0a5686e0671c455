package complete

import (
	"context"
	"sync"
	"time"

	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/sandbox"
)

// maxFiles bounds the memory that a start in, say, the root folder can cost.
const maxFiles = 500_000

// A query waits for a walk until this long after the walk's start, and then uses the files that are known.
const (
	firstWalkWait = time.Second
	refreshWait   = 50 * time.Millisecond
)

// An index lists the files and folders that git would not ignore.
type index struct {
	box sandbox.Sandbox

	mu sync.Mutex
	// found is only ever appended to or replaced, so a reader may keep using it without the lock.
	found []file
	// complete is set once any walk has ended.
	complete bool
	// fresh is set if the last walk began after the last change.
	fresh bool
	// walking is closed when the current walk ends, and is nil if there is none.
	walking chan struct{}
	// deadline is when queries stop waiting for that walk.
	deadline time.Time
}

func (x *index) invalidate() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.fresh = false
}

// refresh starts a walk, if one is needed and none is under way.
func (x *index) refresh(ctx context.Context) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.fresh || x.walking != nil {
		return
	}
	wait := firstWalkWait
	if x.complete {
		wait = refreshWait
	}
	x.fresh = true
	x.walking = make(chan struct{})
	x.deadline = time.Now().Add(wait)
	// The walk serves later queries too, so it outlives this one.
	go x.walk(context.WithoutCancel(ctx), !x.complete)
}

func (x *index) walk(ctx context.Context, first bool) {
	var files []file
	for entry, err := range ignore.Walk(ctx, x.box, ".") {
		if err != nil || entry.Ignored {
			continue
		}
		files = append(files, newFile(entry.Path, entry.IsDir()))
		if len(files) == maxFiles {
			break
		}
		if first {
			x.mu.Lock()
			x.found = files
			x.mu.Unlock()
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	close(x.walking)
	x.found = files
	x.complete = true
	x.walking = nil
}

// files returns the best list that can be had in good time.
func (x *index) files(ctx context.Context) []file {
	x.mu.Lock()
	walking := x.walking
	deadline := x.deadline
	x.mu.Unlock()
	if walking != nil {
		select {
		case <-walking:
		case <-ctx.Done():
		case <-time.After(time.Until(deadline)):
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.found
}
