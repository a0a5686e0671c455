package agent

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/tool"
)

var (
	// ErrAsk is a guard's way to hold a call for an answer.
	ErrAsk = errors.New("the call needs approval")
	// ErrPaused ends a run that has calls on hold.
	ErrPaused = errors.New("the turn is paused: its calls wait for answers")
)

// Held is a call that waits for a [Decision].
type Held struct {
	ID, Name    string
	Arguments   json.RawMessage
	NeedsResult bool
}

// Decision lets a held call run with these arguments, gives it a result, or refuses it.
type Decision struct {
	Arguments json.RawMessage
	Result    *tool.Result
	Refusal   error
}

// Denial is the refusal of a call that was put to somebody, who said no.
func Denial(reason string) error {
	return errors.New(string(jsonio.MustMarshal(struct {
		Type   string `json:"type"`
		Reason string `json:"reason,omitzero"`
	}{"execution-denied", reason})))
}

// hold applies the decisions, and returns the calls that need one. If any does,
// all that were ever held are asked about again, so that no answer need be kept.
func hold(admitted []admission, decisions map[string]Decision) []Held {
	var held []Held
	undecided := false
	for i := range admitted {
		a := &admitted[i]
		decision, decided := decisions[a.call.ID]
		a.given = decision.Result
		if a.refusal != nil || !decided && !a.asks && a.tool.Run != nil {
			continue
		}
		held = append(held, Held{a.call.ID, a.call.Name, a.call.Arguments, a.tool.Run == nil})
		// An approval is for the arguments that were shown.
		approved := decided && a.tool.Run != nil && bytes.Equal(jsonio.MustMarshal(decision.Arguments), jsonio.MustMarshal(a.call.Arguments))
		a.refusal = decision.Refusal
		a.decided = a.refusal != nil || a.given != nil
		undecided = undecided || !approved && a.given == nil && a.refusal == nil
	}
	if !undecided {
		return nil
	}
	return held
}
