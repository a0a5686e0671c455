package subagent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

// Watcher follows the session of one subagent, and holds it to its number of turns.
type Watcher struct {
	// MaxTurns is zero for no limit.
	MaxTurns int
	// Progress is told how far the agent is.
	Progress func(Progress)

	turns  int
	status status
	// step is the latest that was reported.
	step       string
	reportedAt time.Time
	// cutOff says that the latest reply has ended at the output limit.
	cutOff bool
}

// Extension must be among those of the subagent's session.
func (w *Watcher) Extension() pith.Extension {
	return pith.Extension{
		Name: "subagent",
		Setup: func(context.Context, *pith.Session) (pith.Hooks, error) {
			return pith.Hooks{OnEvent: w.observe, AfterCalls: w.countTurn}, nil
		},
	}
}

// Run gives the session its task, then calls release to close it, and returns the agent's last message.
func (w *Watcher) Run(ctx context.Context, session *pith.Session, task string, release func() error) (string, error) {
	answer, err := pith.Wait(session.Turn(ctx, pith.Turn{Prompt: task}))
	err = errors.Join(err, release())
	if err == nil && w.cutOff {
		err = errors.New("its answer was cut off at the output limit")
	}
	if err != nil {
		w.report(Failed)
	} else {
		w.report(Done)
	}
	return answer, err
}

func (w *Watcher) countTurn(context.Context, []*llm.Message) error {
	w.turns++
	if w.turns == w.MaxTurns {
		return fmt.Errorf("it has used up its %s", plain.Count(w.turns, "turn"))
	}
	return nil
}

// observe reports a new step at once, and a growing count now and then.
func (w *Watcher) observe(e llm.Event) {
	if e.Type == llm.MessageEnd && e.Message.Role == llm.RoleAssistant {
		w.cutOff = e.Message.StopReason == llm.StopLength
	}
	w.status.observe(e)
	step := w.status.step()
	if step != w.step || e.Type == llm.ToolStart || e.Type == llm.MessageUpdate && time.Since(w.reportedAt) >= countGap {
		w.report(step)
	}
}

func (w *Watcher) report(step string) {
	w.step = step
	w.reportedAt = time.Now()
	w.Progress(Progress{Step: step, Calls: w.status.calls, Tokens: w.status.tokens})
}
