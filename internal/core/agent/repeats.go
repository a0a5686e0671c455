package agent

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/llm"
)

var errRepeat = errors.New("not run again: an equal call is earlier in this reply")

// callKey is equal for equal calls.
type callKey struct{ name, arguments string }

func keyOf(call llm.Block) callKey {
	arguments := jsontext.Value(call.Arguments).Clone()
	// The order of keys makes no difference. Long integers keep all their digits, and on failure the bytes stand.
	_ = arguments.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return callKey{call.Name, string(arguments)}
}

// SkipRepeats keeps a call from running if an equal one comes before it, and no call between
// the two can change anything. What the session's caller has decided about a call stands.
func (c *Calls) SkipRepeats() {
	if len(c.admissions) < 2 {
		return
	}
	sinceChange := map[callKey]bool{}
	for i := range c.admissions {
		a := &c.admissions[i]
		if a.decided || a.written.Fault != "" {
			continue
		}
		key := keyOf(a.written)
		if sinceChange[key] {
			a.refusal = errRepeat
			a.draft = ""
			continue
		}
		// A tool with a queue has a state of its own, even if it changes no file.
		changes := !a.tool.ReadOnly || a.tool.Queue != ""
		if changes && a.refusal == nil {
			sinceChange = map[callKey]bool{}
		}
		sinceChange[key] = true
	}
}
