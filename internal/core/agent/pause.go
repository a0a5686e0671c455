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
	denial := struct {
		Type   string `json:"type"`
		Reason string `json:"reason,omitzero"`
	}{Type: "execution-denied", Reason: reason}
	return errors.New(string(jsonio.MustMarshal(denial)))
}

// hold applies the decisions, and returns the calls that need one. If any does,
// all that were ever held are asked about again, so that no answer need be kept.
func hold(admissions []admission, decisions map[string]Decision) []Held {
	var held []Held
	allSettled := true
	for i := range admissions {
		a := &admissions[i]
		decision, hasDecision := decisions[a.call.ID]
		a.given = decision.Result
		hasRun := a.tool.Run != nil
		needsAnswer := hasDecision || a.asks || !hasRun
		if a.refusal != nil || !needsAnswer {
			continue
		}
		held = append(held, Held{ID: a.call.ID, Name: a.call.Name, Arguments: a.call.Arguments, NeedsResult: !hasRun})
		a.refusal = decision.Refusal
		a.decided = a.refusal != nil || a.given != nil
		// An approval is for the arguments that were shown.
		approved := hasDecision && hasRun && sameJSON(decision.Arguments, a.call.Arguments)
		if !approved && !a.decided {
			allSettled = false
		}
	}
	if allSettled {
		return nil
	}
	return held
}

// sameJSON compares two values as they are stored, so that one which has been through a file equals its original.
func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(jsonio.MustMarshal(a), jsonio.MustMarshal(b))
}
