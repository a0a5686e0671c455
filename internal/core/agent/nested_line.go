package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/pith/pith/tool"
)

// maxSideBySide is how many nested calls of one depth run at a time. A script can make thousands in one step.
const maxSideBySide = 16

// line orders the nested calls of one depth, whichever tools make them. A call waits only for earlier calls of its own
// line, and for those that it makes itself in the next. So no two calls can wait for each other.
type line struct {
	mu sync.Mutex
	// waiting are the calls that have not been admitted. Only the first is at work on that.
	waiting []*place
	running []*place
}

// place is a call in a line.
type place struct {
	line *line
	tool tool.Tool
	// wake is signalled when what the call waits for may have changed.
	wake chan struct{}
}

func (l *line) join() *place {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &place{line: l, wake: make(chan struct{}, 1)}
	l.waiting = append(l.waiting, p)
	return p
}

// awaitFront waits until all earlier calls have been admitted or refused. It reports false if ctx ends first.
func (p *place) awaitFront(ctx context.Context) bool {
	return p.await(ctx, func() bool { return p.line.waiting[0] == p })
}

// awaitRoom waits until a call to this tool may run beside all that are running. It reports false if ctx ends first.
func (p *place) awaitRoom(ctx context.Context, t tool.Tool) bool {
	p.tool = t
	isInTheWay := func(other *place) bool {
		sharesQueue := t.Queue != "" && t.Queue == other.tool.Queue
		return sharesQueue || !sideBySide(t, other.tool)
	}
	return p.await(ctx, func() bool {
		running := p.line.running
		return len(running) < maxSideBySide && !slices.ContainsFunc(running, isInTheWay)
	})
}

// await calls ready with the line's lock held, until it returns true.
func (p *place) await(ctx context.Context, ready func() bool) bool {
	for ctx.Err() == nil {
		p.line.mu.Lock()
		isReady := ready()
		p.line.mu.Unlock()
		if isReady {
			return true
		}
		select {
		case <-p.wake:
		case <-ctx.Done():
		}
	}
	return false
}

// letNextIn counts the call at the front as running.
func (p *place) letNextIn() {
	l := p.line
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = l.waiting[1:]
	l.running = append(l.running, p)
	l.wakeFront()
}

// leave takes the call out of the line, wherever it is.
func (p *place) leave() {
	l := p.line
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := slices.Index(l.running, p); at >= 0 {
		l.running = slices.Delete(l.running, at, at+1)
	} else if at := slices.Index(l.waiting, p); at >= 0 {
		l.waiting = slices.Delete(l.waiting, at, at+1)
	}
	l.wakeFront()
}

func (l *line) wakeFront() {
	if len(l.waiting) == 0 {
		return
	}
	select {
	case l.waiting[0].wake <- struct{}{}:
	default:
	}
}
