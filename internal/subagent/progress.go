package subagent

import "github.com/pith/pith/internal/base/plain"

// Progress says how far an agent is.
type Progress struct {
	// Step is what it is doing, in a few words on one line.
	Step string
	// Calls is how many it has made, and Tokens the size of its conversation.
	Calls, Tokens int
}

// String puts what the agent has done so far before its step.
func (p Progress) String() string {
	tokens := plain.Tokens(p.Tokens, 1000) + " tokens · "
	switch {
	case p.Calls > 0:
		return plain.Count(p.Calls, "call") + ", " + tokens + p.Step
	case p.Tokens > 1:
		return tokens + p.Step
	}
	return p.Step
}
