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

// How long after the start of a walk a query still waits for its end.
const (
	firstPatience   = time.Second // then it gets what has been found so far
	refreshPatience = 50 * time.Millisecond
)

// An index lists the files and folders that git would not ignore.
type index struct {
	box sandbox.Sandbox

	mu       sync.Mutex
	found    []file        // only ever appended to or replaced, so readers need no lock
	complete bool          // a walk has ended
	fresh    bool          // the last walk began after the last change
	walking  chan struct{} // closed when the walk ends; nil if there is none
	deadline time.Time     // until when to wait for it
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
	patience := firstPatience
	if x.complete {
		patience = refreshPatience
	}
	x.fresh = true
	x.walking = make(chan struct{})
	x.deadline = time.Now().Add(patience)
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
