package template

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pith/pith/llm"
)

const (
	sampleSystem      = "Work with care."
	sampleDescription = "Looks at a thing."
)

// SampleRequest returns req with the system prompt and the tool with which a template is probed.
func SampleRequest(req *llm.Request) *llm.Request {
	sample := *req
	sample.System = sampleSystem
	sample.Tools = []llm.ToolSpec{{
		Name:        "look",
		Description: sampleDescription,
		Parameters:  json.RawMessage(`{"type":"object","properties":{"thing":{"type":"string","description":"Its name."}},"required":["thing"]}`),
	}}
	sample.Messages = nil
	sample.Prefill = nil
	sample.Memo = nil
	sample.NoCalls = false
	sample.Tokens = 0
	sample.Model.MaxTokens = 0
	return &sample
}

// The places in the sample at which a request is made, as counts of messages.
const (
	afterOneCall       = 3
	afterTwoCalls      = 6
	beforeSteering     = 10
	afterSteering      = 13
	beforeSecondPrompt = 14
)

// sample returns a history with each kind of reply, and with a user message after
// a result and after an answer. Each text is a mark that stands once.
func sample() []*llm.Message {
	return []*llm.Message{
		user(1),
		reply(thought(mark("Thought", 1)), call(1)),
		result(1),
		reply(thought(mark("Thought", 2)), call(2), call(3)),
		result(2),
		result(3),
		reply(call(4)),
		result(4),
		reply(llm.Text(mark("Text", 5)), call(5)),
		result(5),
		user(2),
		reply(thought(mark("Thought", 6)), llm.Text(mark("Text", 6)), call(6)),
		result(6),
		reply(thought(mark("Thought", 7)), llm.Text(mark("Text", 7))),
		user(3),
		reply(llm.Text(mark("Text", 8))),
		user(4),
	}
}

func mark(kind string, n int) string { return fmt.Sprint("Zz", kind, n, "Zz") }

func user(n int) *llm.Message { return userText(mark("User", n)) }

func userText(text string) *llm.Message {
	return &llm.Message{Role: llm.RoleUser, Content: llm.Content{llm.Text(text)}}
}

func reply(content ...llm.Block) *llm.Message {
	return &llm.Message{Role: llm.RoleAssistant, Content: content}
}

func thought(text string) llm.Block {
	return llm.Block{Type: llm.BlockThinking, Text: text, Signature: AnyField}
}

// call has an id of the kind that another model leaves behind.
func call(n int) llm.Block {
	arguments := fmt.Sprintf(`{"thing":%q}`, mark("Thing", n))
	return llm.Block{
		Type:      llm.BlockToolCall,
		ID:        fmt.Sprint("call_of_another_model_", n),
		Name:      "look",
		Arguments: []byte(arguments),
	}
}

func result(n int) *llm.Message {
	return &llm.Message{
		Role:       llm.RoleToolResult,
		ToolCallID: call(n).ID,
		ToolName:   "look",
		Content:    llm.Content{llm.Text(mark("Result", n))},
	}
}

// between returns the part of a prompt from the first start to the last end. The text of a
// turn may hold these marks too, but only between the real ones.
func between(prompt, start, end string) (string, error) {
	_, rest, starts := strings.Cut(prompt, start)
	length := strings.LastIndex(rest, end)
	if !starts || length < 0 {
		return "", errUnsuitable
	}
	return rest[:length], nil
}

// showsAll reports whether a prompt has the marks of one kind, from the first to the nth.
func showsAll(prompt, kind string, n int) bool {
	for i := 1; i <= n; i++ {
		if !strings.Contains(prompt, mark(kind, i)) {
			return false
		}
	}
	return true
}
