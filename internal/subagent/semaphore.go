package subagent

import (
	"context"
	"sync"
)

// Semaphore shares out the slots of one server. An agent keeps its slot from its
// first request to its last, since taking turns would cost each of them its cache.
type Semaphore struct {
	// Every agent needs a place in all, and one in the background needs a place in background too.
	all, background chan struct{}
}

// NewSemaphore keeps one slot from agents in the background, for the user's own session, if there are several.
func NewSemaphore(slots int) *Semaphore {
	return &Semaphore{
		all:        make(chan struct{}, max(slots, 1)),
		background: make(chan struct{}, max(slots-1, 1)),
	}
}

// Slot is one agent's claim on a [Semaphore].
type Slot struct {
	semaphore  *Semaphore
	background bool
	ctx        context.Context

	mu sync.Mutex
	// held are the queues in which the agent has a place.
	held []chan struct{}
	// waiting counts the agent's calls that wait for other agents.
	waiting int
}

// Acquire waits for a slot, until ctx ends. The context must last as long as the agent does.
func (s *Semaphore) Acquire(ctx context.Context, background bool) (*Slot, error) {
	slot := &Slot{semaphore: s, background: background, ctx: ctx}
	if err := slot.acquire(); err != nil {
		return nil, err
	}
	return slot, nil
}

func (s *Slot) acquire() error {
	queues := []chan struct{}{s.semaphore.all}
	if s.background {
		queues = []chan struct{}{s.semaphore.background, s.semaphore.all}
	}
	for _, queue := range queues {
		select {
		case queue <- struct{}{}:
			s.held = append(s.held, queue)
		case <-s.ctx.Done():
			s.Release()
			return s.ctx.Err()
		}
	}
	return nil
}

// Release gives the slot back. None of the agent's calls may be running any more.
func (s *Slot) Release() {
	for _, queue := range s.held {
		<-queue
	}
	s.held = nil
}

// Suspend releases the slot until every call that has suspended it resumes.
func (s *Slot) Suspend() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting++
	s.Release()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waiting--
		if s.waiting == 0 {
			_ = s.acquire() // This fails only if the agent is being stopped.
		}
	}
}
