package pith

import (
	"context"
	"iter"
	"sync"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Turn is a prompt with settings of its own. What it leaves zero is as in
// [Options]; an empty slice that is not nil means none. A change of settings
// keeps the history, and costs the server's cache.
type Turn struct {
	Prompt string
	Images []llm.Block

	Instructions string
	Skills       []Skill
	// Tools replace [Options.Tools]. Those of extensions stay.
	Tools []tool.Tool
	// Model needs a Provider only if the session's does not serve it.
	Model    llm.Model
	Provider llm.Provider
}

// Turn runs the agent on a prompt, and yields its events up to [llm.AgentSettled].
// If the turn cannot start, fails or pauses, the last pair has the error. The run
// waits for the loop's body, which is bound by the rules of [Options.OnEvent].
// Breaking out of the loop aborts it.
func (s *Session) Turn(ctx context.Context, turn Turn) iter.Seq2[llm.Event, error] {
	return s.follow(func() (*Run, error) {
		return s.submit(ctx, RefuseIfBusy, turn, append(llm.Content{llm.Text(turn.Prompt)}, turn.Images...))
	})
}

// Wait runs a turn to its end, and returns the text of its last reply.
func Wait(events iter.Seq2[llm.Event, error]) (answer string, err error) {
	for e, err := range events {
		if err != nil {
			return answer, err
		}
		if e.Type == llm.MessageEnd && e.Message.Role == llm.RoleAssistant {
			answer = e.Message.Content.Text()
		}
	}
	return answer, nil
}

func (s *Session) follow(start func() (*Run, error)) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		events := make(chan llm.Event)
		handled := make(chan struct{})
		gone := make(chan struct{})
		defer s.events.listen(func(e llm.Event) {
			select {
			case events <- e:
			case <-gone:
				return
			}
			select { // so that an event which the body causes waits its turn
			case <-handled:
			case <-gone:
			}
		})()
		run, err := start()
		if err != nil {
			close(gone)
			yield(llm.Event{}, err)
			return
		}
		stop := sync.OnceFunc(func() {
			close(gone)
			run.cancel()
			<-run.done
		})
		defer stop()
		for started := false; ; handled <- struct{}{} {
			e := <-events
			started = started || e.Type == llm.AgentStart
			if !started {
				continue // it is left over from the run before
			}
			if !yield(e, nil) {
				return
			}
			if e.Type == llm.AgentSettled {
				break
			}
		}
		stop()
		if run.err != nil {
			yield(llm.Event{}, run.err)
		}
	}
}
