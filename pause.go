package pith

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

var (
	// ErrAsk is what [Options.Approve] or [Hooks.PermitTool] returns for a call
	// that needs an answer. The turn then pauses, before any call of that reply runs.
	ErrAsk = agent.ErrAsk
	// ErrPaused ends a turn that has calls [Session.Pending], and refuses any
	// other until they have had their answers through [Session.Resume].
	ErrPaused = agent.ErrPaused
)

// PendingCall is a call that waits for an [Answer].
type PendingCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments are those with which it will run.
	Arguments json.RawMessage `json:"arguments"`
	// NeedsResult says that its tool has no Run function.
	NeedsResult bool `json:"needsResult,omitzero"`
}

// Answer decides a [PendingCall]. Without Approved or a Result, it is a denial.
type Answer struct {
	ID       string `json:"id"`
	Approved bool   `json:"approved,omitzero"`
	// Result is what the model gets; nothing runs.
	Result *tool.Result `json:"result,omitzero"`
	// Reason tells the model why the call was denied.
	Reason string `json:"reason,omitzero"`
}

// pauseKey names the custom entry for a pause. An entry without calls ends the pause.
const pauseKey = "pith.pause"

// pause is a paused turn, with the settings that it must go on with.
type pause struct {
	Calls []PendingCall `json:"calls,omitzero"`
	storedConfig
}

func (s *Session) loadPause() (p pause) {
	s.log.LoadFreshData(pauseKey, &p)
	return p
}

// Pending returns the calls on which the turn has paused, if it has.
func (s *Session) Pending() []PendingCall { return s.loadPause().Calls }

func (s *Session) recordPause(calls []agent.Held) error {
	p := pause{storedConfig: s.configToStore()}
	for _, call := range calls {
		p.Calls = append(p.Calls, PendingCall(call))
	}
	return s.log.StoreData(pauseKey, p)
}

// Resume goes on with a paused turn, as [Session.Turn] does, given an answer for
// each pending call. The turn keeps its settings. So in a new session, its model
// and its tools must be among the options.
func (s *Session) Resume(ctx context.Context, answers ...Answer) iter.Seq2[llm.Event, error] {
	return s.follow(func() (*Run, error) { return s.resume(ctx, answers) })
}

func (s *Session) resume(ctx context.Context, answers []Answer) (*Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkCanStart(); !errors.Is(err, ErrPaused) {
		return nil, cmp.Or(err, errors.New("no turn is paused"))
	}
	p := s.loadPause()
	decisions, err := decide(p.Calls, answers)
	if err != nil {
		return nil, err
	}
	items := s.log.Items()
	if len(items) == 0 || len(items[len(items)-1].Content.ToolCalls()) == 0 {
		return nil, errors.New("the history lacks the reply on which the turn paused")
	}
	if err := s.applyStored(p.storedConfig); err != nil {
		return nil, err
	}
	// From here on a crash counts as an interruption, so that no call runs twice.
	if err := s.log.StoreData(pauseKey, pause{}); err != nil {
		return nil, err
	}
	return s.launch(ctx, opening{calls: items[len(items)-1].Message, decisions: decisions})
}

// decide checks that each call has one answer, and returns the decisions by call id.
func decide(calls []PendingCall, answers []Answer) (map[string]agent.Decision, error) {
	decisions := map[string]agent.Decision{}
	for _, answer := range answers {
		at := slices.IndexFunc(calls, func(call PendingCall) bool { return call.ID == answer.ID })
		_, twice := decisions[answer.ID]
		if at < 0 || twice {
			return nil, fmt.Errorf("call %q is not pending, or has two answers", answer.ID)
		}
		if answer.Approved && answer.Result == nil && calls[at].NeedsResult {
			return nil, fmt.Errorf("call %q needs a Result, since its tool has no Run function", answer.ID)
		}
		decision := agent.Decision{Arguments: calls[at].Arguments, Result: answer.Result}
		if !answer.Approved && answer.Result == nil {
			decision.Refusal = agent.Denial(answer.Reason)
		}
		decisions[answer.ID] = decision
	}
	for _, call := range calls {
		if _, ok := decisions[call.ID]; !ok {
			return nil, fmt.Errorf("call %q to %s has no answer", call.ID, call.Name)
		}
	}
	return decisions, nil
}
