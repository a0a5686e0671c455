// Package goal lets a check decide when the work is done: --until, /goal and --attempts.
package goal

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

var (
	maxTries       = config.Setting[int]{Key: "goal.tries", Default: 5, Min: 1, Max: 1000}
	timeoutSeconds = config.Setting[int]{Key: "goal.timeoutSeconds", Default: 600, Min: 1, Max: 7 * 24 * 3600}
)

// lastScanTime bounds the scan of the tests that follows an interrupt.
const lastScanTime = 2 * time.Second

// Feature runs the check, and starts stuck runs afresh. It must follow the other features that
// act when the model would stop, since a check that fails for good ends the run at once.
func Feature() feature.Feature {
	return feature.Feature{
		Name:     "goal",
		Group:    feature.GroupWork,
		Settings: []config.Descriptor{maxTries, timeoutSeconds},
		Commands: []feature.Command{
			{
				Name:        "goal",
				Usage:       "[COMMAND|off]",
				Description: "Set a check that must pass before the model may stop",
				Run:         goalCommand,
				Details:     feature.Details{Yields: true},
			},
		},
		Setup:   setUp,
		Refresh: func(agent *feature.Agent) { gateOf(agent).showStatus() },
		Lifecycle: feature.Lifecycle{
			Enter:   enter,
			Changed: dropRestartOnMove,
			Close:   reportUnchecked,
			Forget:  forgetSession,
		},
		Input: feature.Input{Due: restartIfDue, Redoes: redoes},
	}
}

// gate holds the goal of one agent, and how far the work on it has come.
type gate struct {
	agent *feature.Agent
	// goal is nil if there is none. A command may replace it during a run.
	goal     atomic.Pointer[goal]
	attempts attempts
	// skipping is set from [SkipCheck] until the gate has seen that stop.
	skipping atomic.Bool
	// saving is held while the goal is stored.
	saving sync.Mutex

	mu sync.Mutex
	// tries counts the checks that have failed since the user's latest message.
	tries int
	// failure is what the latest of them has printed.
	failure string
	// unchecked says that the model has worked since the last check, and that no error has told the user so.
	unchecked bool
	// planning says that the latest reply was asked for in plan mode.
	planning bool
}

func gateOf(agent *feature.Agent) *gate {
	return feature.Value(&agent.Values, func() *gate { return &gate{agent: agent} })
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	g := gateOf(agent)
	return pith.Hooks{
		BeforePrompt: g.beforePrompt,
		BeforeTurn:   g.beforeTurn,
		AroundTool:   g.aroundTool,
		AfterCalls:   g.afterCalls,
		BeforeStop:   g.beforeStop,
		OnEvent:      g.observe,
	}, nil
}

func enter(agent *feature.Agent) {
	gateOf(agent).load()
	warnOfNoCheckpoints(agent)
}

func (g *gate) beforePrompt(context.Context, *llm.Message) error {
	g.resetTries()
	current := g.goal.Load()
	if current == nil {
		return nil
	}
	// A new attempt may have brought back a test as the model left it after an earlier prompt. That is not the user's change.
	if !g.attempts.isRestarting() {
		current.tests.Prompted()
	}
	g.save()
	return nil
}

func (g *gate) resetTries() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tries = 0
	g.failure = ""
}

func (g *gate) beforeTurn(context.Context, llm.Model) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.planning = g.inPlanMode()
	g.unchecked = true
	return nil
}

func (g *gate) inPlanMode() bool { return permission.Of(g.agent).Mode() == access.Plan }

func (g *gate) aroundTool(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	if current := g.goal.Load(); current != nil && !call.ReadOnly {
		if err := current.tests.BeforeCall(ctx); err != nil {
			return tool.Result{}, err
		}
	}
	return run(ctx, call)
}

// afterCalls scans the tests also after an interrupt, since the user may change them next.
func (g *gate) afterCalls(ctx context.Context, _ []*llm.Message) error {
	current := g.goal.Load()
	if current == nil {
		return nil
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastScanTime)
		defer cancel()
	}
	current.tests.AfterCalls(ctx)
	g.saveRecord()
	return nil
}

func (g *gate) observe(e llm.Event) {
	switch {
	case e.Type == llm.AgentStart:
		g.attempts.started(g.agent.Session.Running())
	case e.Type == llm.MessageEnd && e.Message.Role == llm.RoleUser:
		g.attempts.prompted(e.Message)
	case e.Type == llm.AgentSettled:
		g.settle(e)
	}
}

func (g *gate) settle(e llm.Event) {
	g.mu.Lock()
	failure := g.failure
	restarts := !e.Aborted && canRestart(g.agent) && g.attempts.ended(e.Err, failure, g.agent.Host.Goal.Attempts)
	if e.Aborted || e.Err != nil {
		g.unchecked = restarts
		g.tries = 0
	}
	g.mu.Unlock()
	if restarts {
		g.agent.Host.Wake()
	}
}

// reportUnchecked fails a pith without a user whose work has ended in some way that the check did not see.
func reportUnchecked(host *feature.Host) error {
	g := gateOf(host.Agent())
	g.mu.Lock()
	defer g.mu.Unlock()
	current := g.goal.Load()
	switch {
	case !host.OneShot || current == nil || !g.unchecked:
		return nil
	case g.planning:
		return errors.New("the check " + g.quote(current) + " has not passed, since it does not run in plan mode")
	}
	return errors.New("the check " + g.quote(current) + " has not passed, since the run was ended before it")
}
