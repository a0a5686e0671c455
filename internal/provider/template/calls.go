package template

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// Syntax is the notation in which a model writes its calls.
type Syntax string

// The notations of the models whose templates leave calls out.
const (
	taggedJSON Syntax = "tagged JSON"
	listedJSON Syntax = "listed JSON"
	pythonic   Syntax = "pythonic"
)

// syntaxFor returns the notation that a template's prompt asks for, or that goes
// with its way of listing the tools.
func syntaxFor(prompt string) Syntax {
	switch {
	case strings.Contains(prompt, "<|tool_call|>"), strings.Contains(prompt, "<|start_of_role|>available_tools"):
		return listedJSON
	case strings.Contains(prompt, "List of tools: "):
		return pythonic
	}
	return taggedJSON
}

// appendToText returns a reply that also has its calls at the end of its text.
func (s Syntax) appendToText(reply *llm.Message) *llm.Message {
	calls := reply.Content.ToolCalls()
	if s == "" || len(calls) == 0 {
		return reply
	}
	text := s.write(calls)
	said := reply.Content.Text()
	if s == taggedJSON && said != "" && !strings.HasSuffix(said, "\n") {
		text = "\n" + text
	}
	return withContent(reply, append(slices.Clip(reply.Content), llm.Text(text)))
}

func (s Syntax) write(calls []llm.Block) string {
	var written []string
	for _, call := range calls {
		if s == pythonic {
			written = append(written, pythonCall(call))
		} else {
			written = append(written, fmt.Sprintf(`{"name": %s, "arguments": %s}`, jsonio.MustMarshal(call.Name), jsonArguments(call)))
		}
	}
	switch s {
	case listedJSON:
		return "<|tool_call|>[" + strings.Join(written, ", ") + "]"
	case pythonic:
		return "<|tool_call_start|>[" + strings.Join(written, ", ") + "]<|tool_call_end|>"
	}
	return "<tool_call>\n" + strings.Join(written, "\n</tool_call>\n<tool_call>\n") + "\n</tool_call>"
}

// jsonArguments has the spaces with which models write JSON, so that the server finds the call in its cache.
func jsonArguments(call llm.Block) string {
	var members []string
	for _, argument := range argumentsOf(call) {
		members = append(members, fmt.Sprintf("%s: %s", jsonio.MustMarshal(argument.Key), argument.Value))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func pythonCall(call llm.Block) string {
	constants := strings.NewReplacer("true", "True", "false", "False", "null", "None")
	var arguments []string
	for _, argument := range argumentsOf(call) {
		value := string(argument.Value)
		if !strings.Contains(value, `"`) {
			value = constants.Replace(value)
		}
		arguments = append(arguments, argument.Key+"="+value)
	}
	return call.Name + "(" + strings.Join(arguments, ", ") + ")"
}

func argumentsOf(call llm.Block) jsonio.Object {
	var arguments jsonio.Object
	_ = jsonio.Unmarshal(wire.Arguments(call.Arguments), &arguments) // That is always an object.
	return arguments
}

// oneCallEach gives each call a reply of its own, which its result follows.
func oneCallEach(messages []*llm.Message) []*llm.Message {
	var split []*llm.Message
	var waiting []*llm.Message
	for _, m := range messages {
		calls := m.Content.ToolCalls()
		if len(calls) < 2 {
			split = append(split, m)
			if len(waiting) > 0 {
				split = append(split, waiting[0])
				waiting = waiting[1:]
			}
			continue
		}
		rest := without(m, llm.BlockToolCall).Content
		split = append(split, withContent(m, append(rest, calls[0])))
		for _, call := range calls[1:] {
			waiting = append(waiting, withContent(m, llm.Content{call}))
		}
	}
	return split
}

// without returns a copy of m that lacks the blocks of one type.
func without(m *llm.Message, kind llm.BlockType) *llm.Message {
	return withContent(m, slices.DeleteFunc(slices.Clone(m.Content), func(b llm.Block) bool { return b.Type == kind }))
}

// withContent returns a copy of m with other content, since a message must not be changed.
func withContent(m *llm.Message, content llm.Content) *llm.Message {
	changed := *m
	changed.Content = content
	return &changed
}
