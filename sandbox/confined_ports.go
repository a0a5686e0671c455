package sandbox

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/pith/pith/internal/sandbox/ports"
)

var _ ports.Sandbox = (*confined)(nil)

// dialInstance connects to a port of an instance's loopback.
type dialInstance func(ctx context.Context, in instance, port int) (net.Conn, error)

func (c *confined) CheckPorts() error { return c.noPorts }

func (c *confined) ListeningPorts(ctx context.Context) ([]int, error) {
	if c.noPorts != nil {
		return nil, c.noPorts
	}
	c.mu.Lock()
	in := c.instanceAtWork()
	c.unlock()
	if in == nil {
		return nil, ports.ErrIdle
	}
	table, err := ports.ReadTable(ctx, in.Open)
	delete(table, proxyPort)
	return table.Ports(), err
}

func (c *confined) DialPort(ctx context.Context, port int) (net.Conn, error) {
	if c.noPorts != nil {
		return nil, c.noPorts
	}
	if port == proxyPort {
		return nil, errors.New("that port is pith's own proxy for allowed hosts")
	}
	in, done := c.beginDial()
	if in == nil {
		return nil, ports.ErrNoServer
	}
	defer done()
	return c.dial(ctx, in.instance, port)
}

// instanceAtWork returns the instance if anything runs in it. Otherwise there can be no server, and it returns nil.
func (c *confined) instanceAtWork() *activeInstance {
	if !c.active() {
		return nil
	}
	return c.current.Load()
}

// beginDial counts a dial as a background process, since in a container it runs a program that commands could have
// changed. It leaves the sweep to the timer, so that a connection does not wait for a search of the project.
func (c *confined) beginDial() (in *activeInstance, done func()) {
	c.mu.Lock()
	defer c.unlock()
	in = c.instanceAtWork()
	if in == nil {
		return nil, nil
	}
	background := make(chan struct{})
	close(background)
	dial := newUse(background)
	c.uses = append(c.uses, dial)
	return in, func() {
		c.mu.Lock()
		defer c.unlock()
		c.uses = slices.DeleteFunc(c.uses, func(other *use) bool { return other == dial })
		if c.current.Load() == in {
			c.background = true // The next sweep finds out whether that is so.
			c.scheduleSweep(watchInterval)
		}
	}
}
