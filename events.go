package pith

import (
	"slices"
	"sync"

	"github.com/pith/pith/llm"
)

// bus hands events to listeners, in order and one at a time. A listener may
// itself cause events: they follow the one that it is handling.
type bus struct {
	// delivery is held by the goroutine that is calling listeners.
	delivery sync.Mutex
	// mask, if set, takes the secrets out of an event before listeners get it.
	mask func(llm.Event) llm.Event

	// mu guards the fields below it.
	mu        sync.Mutex
	listeners []*func(llm.Event)
	// pending holds the events that were pushed, of which those before next are delivered.
	pending []llm.Event
	next    int
}

// listen adds a listener, and returns the function that removes it.
func (b *bus) listen(listener func(llm.Event)) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(b.listeners, &listener)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		isThisOne := func(l *func(llm.Event)) bool { return l == &listener }
		b.listeners = slices.DeleteFunc(slices.Clone(b.listeners), isThisOne) // A delivery may be reading the old slice.
	}
}

// push fixes an event's place in the order, without delivering it. It is the
// only method that may be called with the session's lock held.
func (b *bus) push(e llm.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending = append(b.pending, e)
}

// send returns once the event is delivered. It is for the run, which a slow
// listener should slow down.
func (b *bus) send(e llm.Event) {
	b.push(e)
	b.drain()
}

// post is send for callers that may be inside a listener.
func (b *bus) post(e llm.Event) {
	b.push(e)
	b.flush()
}

// drain waits until all that has been pushed is delivered.
func (b *bus) drain() {
	b.delivery.Lock()
	b.deliver()
}

// flush delivers what has been pushed, or leaves it to the goroutine that is
// delivering already.
func (b *bus) flush() {
	if b.delivery.TryLock() {
		b.deliver()
	}
}

// deliver empties the queue and gives up the delivery lock in one step, so
// that no event is left behind between the two.
func (b *bus) deliver() {
	for {
		b.mu.Lock()
		if b.next == len(b.pending) {
			clear(b.pending)
			b.pending = b.pending[:0]
			b.next = 0
			b.delivery.Unlock()
			b.mu.Unlock()
			return
		}
		e := b.pending[b.next]
		listeners := b.listeners
		b.next++
		b.mu.Unlock()
		if b.mask != nil {
			e = b.mask(e)
		}
		for _, listener := range listeners {
			(*listener)(e)
		}
	}
}
