package pith

import (
	"context"
	"iter"
	"sync"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Turn is a prompt with settings of its own. What it leaves zero is as the session
// has it, from [Options], [Session.SetLoadout] and [Session.SetModel]. An empty slice that is not nil
// means none. A change of settings keeps the history, and costs the server's cache.
type Turn struct {
	Prompt string
	Images []llm.Block

	Instructions string
	Skills       []Skill
	// Tools replace the session's. Those of extensions stay, unless SetLoadout has removed them.
	Tools []tool.Tool
	// Model needs a Provider only if the session's does not serve it.
	Model    llm.Model
	Provider llm.Provider
}

func (t Turn) hasToolset() bool { return t.Instructions != "" || t.Skills != nil || t.Tools != nil }

func (t Turn) hasSettings() bool { return t.hasToolset() || t.Model.ID != "" }

// Turn runs the agent on a prompt, and yields its events up to [llm.AgentSettled].
// If the turn cannot start, fails or pauses, the last pair has the error. The run
// waits for the loop's body, which is bound by the rules of [Options.OnEvent].
// Breaking out of the loop aborts it.
func (s *Session) Turn(ctx context.Context, turn Turn) iter.Seq2[llm.Event, error] {
	return s.follow(func() (*Run, error) {
		content := append(llm.Content{llm.Text(turn.Prompt)}, turn.Images...)
		return s.submit(ctx, RefuseIfBusy, turn, content)
	})
}

// Wait runs a turn to its end, and returns the text of its last reply. If the output
// limit split the answer over several replies, it returns the text of all.
func Wait(events iter.Seq2[llm.Event, error]) (answer string, err error) {
	var whole agent.Answer
	for e, err := range events {
		if err != nil {
			return whole.Text, err
		}
		if e.Type == llm.MessageEnd {
			whole.Add(e.Message)
		}
	}
	return whole.Text, nil
}

// follow starts a run when the iteration begins, and yields its events.
func (s *Session) follow(start func() (*Run, error)) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		handover := eventHandover{
			events:  make(chan llm.Event),
			handled: make(chan struct{}),
			gone:    make(chan struct{}),
		}
		stopListening := s.events.listen(handover.offer)
		defer stopListening()
		run, err := start()
		if err != nil {
			close(handover.gone)
			yield(llm.Event{}, err)
			return
		}
		stop := sync.OnceFunc(func() {
			close(handover.gone)
			run.cancel()
			<-run.done
		})
		defer stop()
		if !handover.yieldUntilSettled(yield) {
			return
		}
		stop()
		if run.err != nil {
			yield(llm.Event{}, run.err)
		}
	}
}

// eventHandover takes events from the goroutine that delivers them to the body of a loop.
type eventHandover struct {
	events chan llm.Event
	// handled gets a value when the body has returned, and gone is closed when the loop has ended.
	handled, gone chan struct{}
}

// offer returns once the body has handled the event, so that an event which the body causes waits its turn.
func (h eventHandover) offer(e llm.Event) {
	select {
	case h.events <- e:
	case <-h.gone:
		return
	}
	select {
	case <-h.handled:
	case <-h.gone:
	}
}

// yieldUntilSettled returns false if the body has broken out of the loop.
func (h eventHandover) yieldUntilSettled(yield func(llm.Event, error) bool) bool {
	started := false // Events before the start are left over from the run before.
	for {
		e := <-h.events
		started = started || e.Type == llm.AgentStart
		if started && !yield(e, nil) {
			return false
		}
		if started && e.Type == llm.AgentSettled {
			return true
		}
		h.handled <- struct{}{}
	}
}
