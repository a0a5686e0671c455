// Package constraint lets a request ask that the server hold the reply to one valid tool call, or to a grammar.
// A provider whose server cannot do that sends the request as it is. The prompt is the same either way.
package constraint

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Reply says what a reply may be.
type Reply struct {
	// Tools are those that it may call. Their parameters may be narrower than the ones on offer.
	Tools []llm.ToolSpec
	// MayAnswer allows an answer in place of a call.
	MayAnswer bool
	// Answers, if set, are the only answers that are allowed.
	Answers []string
	// Grammar, if set, takes the place of Tools and MayAnswer. It has rules in llama.cpp's GBNF, of which "reply"
	// describes the text. It is left out where the server takes no grammar, or the model is to think first.
	Grammar string
	// Direct asks for a reply without thinking, as far as the server can do that with the same prompt.
	Direct bool
	// Temperature, unless zero, takes the place of the server's own.
	Temperature float64
}

// Chooser returns the constraint for a reply, or nil. It is called only if the server takes one.
type Chooser func(Server) *Reply

// Server is what a [Chooser] can learn from the server that the request goes to.
type Server struct {
	// Unparsed says that it has no parser and no grammar for the model's calls.
	Unparsed bool
	// Pick has the model choose among answers to a question. The question follows the request's
	// messages, so the server's cache serves both. Nothing of the reply is streamed. If the server fails, so does the request.
	Pick func(question string, answers []string) (*llm.Message, error)
}

type key struct{}

// With returns the context for a request whose reply may be constrained.
func With(ctx context.Context, choose Chooser) context.Context {
	return context.WithValue(ctx, key{}, choose)
}

// For returns the constraint that a request's context asks for, or nil.
func For(ctx context.Context, server Server) *Reply {
	choose, ok := ctx.Value(key{}).(Chooser)
	if !ok {
		return nil
	}
	return choose(server)
}

// Schema returns the JSON Schema of the reply: {"name": TOOL, "arguments": {…}} or {"answer": TEXT}.
// Servers keep the order of the properties, so the name comes first.
func (r *Reply) Schema() json.RawMessage {
	var choices []json.RawMessage
	for _, spec := range r.Tools {
		name := jsonio.Member{Key: "name", Value: jsonio.MustMarshal(map[string]string{"const": spec.Name})}
		choices = append(choices, Object(name, jsonio.Member{Key: "arguments", Value: argumentsOf(spec)}))
	}
	if r.MayAnswer || len(choices) == 0 {
		answer := map[string]any{"type": "string"}
		if len(r.Answers) > 0 {
			answer["enum"] = r.Answers
		}
		choices = append(choices, Object(jsonio.Member{Key: "answer", Value: jsonio.MustMarshal(answer)}))
	}
	return jsonio.MustMarshal(map[string]any{"anyOf": choices})
}

func argumentsOf(spec llm.ToolSpec) []byte {
	// A reference would point elsewhere once the schema is a part of another.
	if len(spec.Parameters) == 0 || bytes.Contains(spec.Parameters, []byte(`"$ref"`)) {
		return []byte(`{"type":"object"}`)
	}
	return spec.Parameters
}

// Object returns the schema of an object that has exactly these properties, in this order.
func Object(properties ...jsonio.Member) json.RawMessage {
	var required []string
	for _, property := range properties {
		required = append(required, property.Key)
	}
	return jsonio.MustMarshal(struct {
		Type       string        `json:"type"`
		Properties jsonio.Object `json:"properties"`
		Required   []string      `json:"required"`
		Others     bool          `json:"additionalProperties"`
	}{Type: "object", Properties: properties, Required: required})
}
