// Package written finds the tool calls that a model wrote into its text, because its
// server did not parse them or because the model got the notation wrong.
//
// A call that has one reading is mended. Any other attempt becomes a call with a
// fault, so that the model is asked again and the markup is never taken for an answer.
package written

import "github.com/pith/pith/llm"

// Unreadable is the fault of an attempt that could not be mended.
const Unreadable = "That was no valid tool call, so nothing was run. " +
	"Make the call again, in the format that your instructions give and with all its arguments."

// Call is one call of a reply.
type Call struct {
	// Name is empty if an attempt names no tool.
	Name string
	// Arguments is a JSON object, or nil for an attempt that could not be mended.
	Arguments []byte
}

// Found is a text that has been split at its first calls.
type Found struct {
	Before string
	Calls  []Call
	// After is what the model wrote without having the results, and so made up.
	After string
}

// maxTries bounds the places that are parsed, so that the cost stays linear for a text that is full of markup.
const maxTries = 32

// search is the state of one [Find].
type search struct {
	text  string
	tools Tools
	// isTalk says that the text shows a call or tells of a notation, so that markup at its end may be more of that.
	isTalk bool
}

// Find returns the first calls that the model meant to make. Calls that it quotes or gives as examples do not count.
func Find(text string, offered []llm.ToolSpec) (Found, bool) {
	if len(offered) == 0 {
		return Found{}, false
	}
	s := &search{text: text, tools: offered}
	marked, isMarked := s.findMarked()
	bare, isBare := s.findBare()
	switch {
	case isBare && (!isMarked || len(bare.Before) < len(marked.Before)):
		return bare, true
	case isMarked:
		return marked, true
	case !s.isTalk && endsWithCallTag(text):
		// The start of this call was lost, or left a doubt.
		return attempt(text, ""), true
	}
	return s.findCommandLine()
}

// attempt returns a call that does not run, after the text that is kept.
func attempt(kept, name string) Found {
	return Found{Before: kept, Calls: []Call{{Name: name}}}
}
