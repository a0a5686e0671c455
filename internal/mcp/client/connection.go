package client

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// connection is one attempt to connect, and the connection that comes of it.
type connection struct {
	ctx context.Context
	// end cancels ctx with the reason why the connection ends.
	end context.CancelCauseFunc
	// ready is closed once session is set, or the attempt has failed.
	ready chan struct{}
	// closed is closed once the server's session or process has been released.
	closed  chan struct{}
	session *sdk.ClientSession
	// listsChanged receives a signal when the server's tools or prompts have changed.
	listsChanged chan struct{}
	// sending is read-locked by each request in flight.
	sending sync.RWMutex
}

// retire ends a connection whose session the server has lost. Requests in flight first
// get time to be refused themselves, because only a refused request is safe to repeat.
func (conn *connection) retire() {
	timer := time.AfterFunc(refusalTimeout, func() { conn.end(errSessionLost) })
	defer timer.Stop()
	conn.sending.Lock()
	defer conn.sending.Unlock()
	conn.end(errSessionLost)
}

func (conn *connection) markListsChanged() {
	select {
	case conn.listsChanged <- struct{}{}:
	default:
	}
}

// ensureConnection returns the current connection, and starts a new one if the last has ended.
func (c *Client) ensureConnection() *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.latest
	if previous != nil && previous.ctx.Err() == nil {
		return previous
	}
	conn := &connection{ready: make(chan struct{}), closed: make(chan struct{}), listsChanged: make(chan struct{}, 1)}
	conn.ctx, conn.end = context.WithCancelCause(c.ctx)
	c.latest = conn
	if c.ctx.Err() != nil {
		close(conn.ready)
		return conn
	}
	c.connections.Go(func() {
		defer close(conn.closed)
		// The new connection waits for the old one to close, since two instances of one server may conflict.
		if previous != nil {
			<-previous.closed
		}
		c.serve(conn)
	})
	return conn
}
