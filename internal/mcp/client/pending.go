package client

import "sync"

// pending counts the requests in flight. A server's question does not say which of
// them it is for, so it is withdrawn when the last has ended.
type pending struct {
	mu    sync.Mutex
	count int
	idle  chan struct{}
}

func (p *pending) add() (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count++
	if p.count == 1 {
		p.idle = make(chan struct{})
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.count--
		if p.count == 0 {
			close(p.idle)
			p.idle = nil
		}
	}
}

// ended returns a channel that is closed when no request is in flight any more, or nil if none is now.
func (p *pending) ended() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.idle
}
