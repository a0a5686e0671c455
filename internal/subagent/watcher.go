package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

// Watcher follows the session of one subagent, and holds it to its number of turns.
type Watcher struct {
	// MaxTurns is zero for no limit.
	MaxTurns int
	// Progress is told in a few words how far the agent is.
	Progress func(string)

	turns, calls, tokens int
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
		w.report("failed")
	} else {
		w.report("done")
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

func (w *Watcher) observe(e llm.Event) {
	switch {
	case e.Type == llm.ToolStart:
		w.calls++
		w.report(fmt.Sprintf("%s %.80s", e.Call.Name, subjectOf(e.Call.Arguments)))
	case e.Type == llm.RetryStart:
		w.report(plain.Retry(e.Err, e.Attempt, e.MaxAttempts, e.Delay))
	case e.Type == llm.MessageEnd && e.Message.Role == llm.RoleAssistant:
		w.tokens = e.Message.Usage.Prompt() + e.Message.Usage.Output
		w.cutOff = e.Message.StopReason == llm.StopLength
	}
}

// subjectOf returns what a call is about, in one line.
func subjectOf(arguments []byte) string {
	var args struct {
		Command string `json:"command"`
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
	}
	_ = jsonio.Unmarshal(arguments, &args) // Without these, the tool's name is shown alone.
	subject := cmp.Or(args.Command, args.Pattern, args.Path)
	return strings.Join(strings.Fields(subject), " ")
}

func (w *Watcher) report(doing string) {
	w.Progress(fmt.Sprintf("%s, %s tokens · %s", plain.Count(w.calls, "call"), plain.Tokens(w.tokens, 1000), doing))
}
