// Package template finds out what a model's chat template does with a history,
// and writes the history in the shape in which the rendered prompt only grows.
//
// A server keeps its cache for the prompt that the template renders, and not for
// the request. Many templates render a turn differently once a user message
// follows it, so that the server would read the whole turn again. [Probe] finds
// the [Shape] that avoids this, and a [Writer] applies it.
package template

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/llm"
)

// Render returns the prompt that a server makes of messages. The messages are in
// the shape already, but for the ids and the bridges, which the encoder supplies.
type Render func(ctx context.Context, shape Shape, messages []*llm.Message) (string, error)

// Shape says how a history is written for one template. The zero value leaves it as it is.
type Shape struct {
	Needs
	// Turns is the strategy that keeps finished turns as the server read them.
	Turns  Strategy
	Inline inlinePatterns
	// DateLayout is how the template prints today's date, if it does.
	DateLayout string
	// DateVariable sets that date. Without one, the prompt changes at midnight.
	DateVariable string
	// Fault says what the model does not get to see, in spite of all this.
	Fault string
}

// Needs are what a template requires before it takes a history and shows all of it.
type Needs struct {
	// ShortIDs makes the id of each call nine letters or digits.
	ShortIDs bool
	// Bridge puts a reply between a tool result and a user message.
	Bridge bool
	// OneCallEach gives each call of a reply a message of its own.
	OneCallEach bool
	// Calls is the syntax in which calls are written into a reply's text, if the template leaves them out.
	Calls Syntax
	// CallsAlone leaves out the text of a reply with calls, which would hide them.
	CallsAlone bool
	// NoThinking leaves out the thinking of replies, which would hide their text.
	NoThinking bool
	// SystemAsUser puts the system prompt at the start of the first user message.
	SystemAsUser bool
	// NoVariables is for a server that refuses variables for its template.
	NoVariables bool
}

// Strategy is how finished turns are kept unchanged in the prompt.
type Strategy string

// These are the strategies, the best first. The zero value is for a server that needs none.
const (
	// AsSent is for a template that keeps the turns by itself, or by one of its switches.
	AsSent Strategy = "as sent"
	// Inline sends the thinking of a finished turn in the text of its replies.
	Inline Strategy = "inline"
	// Joined sends a finished turn, as the server rendered it, in the user message before it.
	Joined Strategy = "joined"
	// Rewritten says that the template changes a turn once a user message follows it.
	Rewritten Strategy = llm.TurnsRewritten
	// Unknown is for a server that does not show its prompts.
	Unknown Strategy = "unknown"
)

// Rewrites reports whether a user message after these messages makes the server read
// their last turn again. A template that is unknown is suspected of dropping old thinking.
func (s Shape) Rewrites(messages []*llm.Message) bool {
	if s.Turns != Unknown {
		return s.Turns == Rewritten
	}
	for _, m := range slices.Backward(messages) {
		if m.Role == llm.RoleUser && !isNote(m) {
			break
		}
		if slices.ContainsFunc(m.Content, isThinking) {
			return true
		}
	}
	return false
}

// ChangesAtMidnight reports whether the template prints a date that pith cannot hold.
func (s Shape) ChangesAtMidnight() bool { return s.DateLayout != "" && s.DateVariable == "" }

// Switches returns the variables by which templates keep old thinking. A template
// ignores those that it lacks, so they can be sent before it has been probed.
func Switches() map[string]any {
	return map[string]any{
		"preserve_thinking":         true,
		"preserved_thinking":        true,
		"keep_past_thinking":        true,
		"clear_thinking":            false,
		"drop_thinking":             false,
		"truncate_history_thinking": false,
		"think_render_option":       "all",
	}
}

// Variables returns the variables that go to the template with a request.
func (s Shape) Variables(req *llm.Request) map[string]any {
	variables := map[string]any{}
	if s.NoVariables {
		return variables
	}
	if req.TemplateThinking {
		// New builds of llama-server turn the switches on unless this is unset.
		variables["preserve_reasoning"] = nil
	} else {
		maps.Copy(variables, Switches())
	}
	if s.DateVariable != "" {
		variables[s.DateVariable] = startOf(req.Messages).Format(s.DateLayout)
	}
	return variables
}

// startOf returns when a conversation began, which is the date that its prompt shows.
func startOf(messages []*llm.Message) time.Time {
	for _, m := range messages {
		if m.Timestamp != 0 {
			return time.UnixMilli(m.Timestamp)
		}
	}
	return time.Now()
}

// AddFromError adds the need that a server's error names, for a template that cannot be probed.
// It reports whether that need is new.
func (n *Needs) AddFromError(refusal string) bool {
	before := *n
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(refusal), phrase) })
	}
	switch {
	case says("must alternate", "after role 'tool'"):
		n.Bridge = true
	case says("tool call id") && says("length 9", "length of 9"):
		n.ShortIDs = true
	case says("single tool-call", "single tool call", "one tool call"):
		n.OneCallEach = true
	case says("chat_template") && says("not supported"):
		n.NoVariables = true
	}
	return *n != before
}

// With returns the needs of both.
func (n Needs) With(other Needs) Needs {
	n.ShortIDs = n.ShortIDs || other.ShortIDs
	n.Bridge = n.Bridge || other.Bridge
	n.OneCallEach = n.OneCallEach || other.OneCallEach
	n.NoVariables = n.NoVariables || other.NoVariables
	return n
}

// isNote reports whether a user message comes from pith or an extension.
func isNote(m *llm.Message) bool { return m.CustomType != "" }

func isThinking(b llm.Block) bool { return b.Type == llm.BlockThinking }
