package chat

import (
	"errors"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestPrefill(t *testing.T) {
	thought := llm.Block{Type: llm.BlockThinking, Text: "abc", Signature: "reasoning_content"}
	halfCall := llm.Block{Type: llm.BlockToolCall, Name: "read", Fault: "cut off", Raw: `<call>read{"pa`}
	rawCall := func(raw string) string {
		return `{"tool_calls":[{"index":0,"id":"c","function":{"name":"read","arguments":"{\"path\":\"a\"}"},"__raw":` + JSON(raw) + `}]}`
	}
	for name, c := range map[string]struct {
		server  string
		prefill llm.Content
		reply   Reply
		// sent are parts of the request; want is the reply, unless it fails.
		sent []string
		want string
		err  error
	}{
		"stock, in mid-thought": {server: "llamacpp", prefill: llm.Content{thought}, reply: Stream(Thought("abcd"), Thought("e"), Text("A")),
			sent: []string{`"content":null`, `"reasoning_content":"abc"`, `"echo":true`, `"return_prefill":true`}, want: "(abcde)A"},
		"an echo in pieces, less its blank space": {server: "llamacpp", prefill: llm.Content{thought, llm.Text("\nA B")},
			reply: Stream(Thought("a"), Thought("bc"), Text("A"), Text(" BC")), want: "(abc)\nA BC"},
		"a finished reply":   {server: "llamacpp", prefill: llm.Content{llm.Text("A")}, reply: Say("A"), want: "A"},
		"another echo":       {server: "llamacpp", prefill: llm.Content{llm.Text("ABC")}, reply: Say("AXCD"), err: llm.ErrEchoMismatch},
		"a short echo":       {server: "llamacpp", prefill: llm.Content{llm.Text("ABC")}, reply: Say("AB"), err: llm.ErrEchoMismatch},
		"a thought left out": {server: "llamacpp", prefill: llm.Content{thought}, reply: Say("A"), err: llm.ErrEchoMismatch},
		"the fork, in a call": {server: "llamacpp", prefill: llm.Content{llm.Text("A"), halfCall}, reply: Stream(Text("A"), rawCall(`<call>read{"path":"a"}</call>`)),
			sent: []string{`"tool_calls_raw":"<call>read{\"pa"`}, want: `A[read {"path":"a"}]`},
		"the fork, with another call": {server: "llamacpp", prefill: llm.Content{halfCall}, reply: Stream(rawCall(`<call>ls{}</call>`)), err: llm.ErrEchoMismatch},
		"an older build":              {server: "llamacpp", prefill: llm.Content{thought}, reply: Fail(400, "Assistant response prefill is incompatible with enable_thinking."), err: llm.ErrNoPrefill},
		"vLLM": {server: "vllm", prefill: llm.Content{thought, llm.Text("AB")}, reply: Stream(Text("AB"), `{"reasoning":"C"}`),
			sent: []string{`"continue_final_message":true`, `"add_generation_prompt":false`, `"echo":true`}, want: "(abc)ABC"},
		"SGLang":         {server: "sglang", prefill: llm.Content{llm.Text("AB")}, reply: Say("C"), sent: []string{`"continue_final_message":true`}, want: "ABC"},
		"another server": {server: "somebody", prefill: llm.Content{llm.Text("AB")}, err: llm.ErrNoPrefill},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t).Route("/v1/models", `{"data":[{"id":"m","owned_by":"`+c.server+`"}]}`)
			if c.reply != nil {
				script.Then(c.reply)
			}
			req := newRequest()
			req.Prefill = &llm.Message{Role: llm.RoleAssistant, Content: c.prefill}
			var streamed strings.Builder
			reply, err := clientFor(script).Stream(t.Context(), req, func(d llm.Delta) {
				if d.Type == llm.TextDelta || d.Type == llm.ThinkingDelta {
					streamed.WriteString(d.Text)
				}
			})
			if !errors.Is(err, c.err) {
				t.Fatalf("got %v, want %v", err, c.err)
			}
			if err == nil {
				Equal(t, show(reply), c.want)
				Equal(t, streamed.String(), reply.Content.Thinking()+reply.Content.Text())
				Contains(t, string(script.Last().Body), c.sent...)
			}
		})
	}
}
