// Package turnlimit implements --max-turns, which bounds the replies that the model may give to one prompt.
package turnlimit

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// ErrReached ends a run that has used up its turns.
var ErrReached = errors.New("stopped by --max-turns")

// Feature ends a run at the limit. It must follow the features that need to see the results of the last turn.
func Feature() feature.Feature {
	return feature.Feature{Name: "turnlimit", Setup: setUp}
}

// Check returns an error that matches [ErrReached] if the agent has no turn left.
func Check(agent *feature.Agent) error { return counterOf(agent).check() }

// counter counts the turns since the user last asked for work.
type counter struct {
	host *feature.Host

	mu    sync.Mutex
	turns int
	// idle is set between runs, and starting from the start of one until its first note or turn.
	idle, starting bool
}

func counterOf(agent *feature.Agent) *counter {
	return feature.Value(&agent.Values, func() *counter { return &counter{host: agent.Host} })
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	c := counterOf(agent)
	if agent.Host.MaxTurns == 0 {
		return pith.Hooks{}, nil
	}
	return pith.Hooks{
		OnEvent:    c.observe,
		BeforeTurn: c.beforeTurn,
		AfterCalls: func(context.Context, []*llm.Message) error { return c.check() },
	}, nil
}

// observe starts the count again with each message of the user's. A run that a note has started,
// such as the end of a background task, goes on with the old count.
func (c *counter) observe(e llm.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case e.Type == llm.AgentSettled:
		c.idle = true
	case e.Type == llm.AgentStart:
		c.starting = c.idle
		c.idle = false
	case e.Type == llm.MessageEnd && e.Message.Role == llm.RoleUser:
		c.turns = 0
	case e.Type == llm.MessageEnd && e.Message.Role == llm.RoleCustom:
		c.starting = false
	}
}

// beforeTurn counts a turn. It refuses one that a note has asked for after the last.
func (c *counter) beforeTurn(context.Context, llm.Model) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.starting { // No note has started the run, so the user has, perhaps with /continue.
		c.turns = 0
		c.starting = false
	}
	if err := c.checkLocked(); err != nil {
		return err
	}
	c.turns++
	return nil
}

func (c *counter) check() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.checkLocked()
}

func (c *counter) checkLocked() error {
	limit := c.host.MaxTurns
	if limit == 0 || c.turns < limit {
		return nil
	}
	remedy := "; /continue goes on"
	switch {
	case c.host.OneShot && c.host.Storage.InMemory:
		remedy = "; give a higher limit"
	case c.host.OneShot:
		remedy = "; to go on: pith -c -p /continue"
	}
	return fmt.Errorf("%w after %s, before the work was done%s", ErrReached, plain.Count(limit, "turn"), remedy)
}
