package history

import (
	"testing"

	"github.com/pith/pith/llm"
)

func TestAMessageIsQuotedOnlyForWhatItSays(t *testing.T) {
	reply := func(stop llm.StopReason, blocks ...llm.Block) *llm.Message {
		return &llm.Message{Role: llm.RoleAssistant, StopReason: stop, Content: blocks, ErrorMessage: "It broke."}
	}
	call := func(name, arguments string) llm.Block {
		return llm.Block{Type: llm.BlockToolCall, Name: name, Arguments: []byte(arguments)}
	}
	thought := llm.Block{Type: llm.BlockThinking, Text: "Hm."}
	image := &llm.Message{Role: llm.RoleUser, Content: llm.Content{{Type: llm.BlockImage}}}
	for _, c := range []struct {
		name          string
		message       *llm.Message
		sentence, row string
	}{
		{"text", reply(llm.StopDone, thought, llm.Text("Yes.")), "the reply “Yes.”", "Yes."},
		{"nothing", reply(llm.StopDone), "the reply (no text)", "(no text)"},
		{"a thought", reply(llm.StopDone, thought), "the thought “Hm.”", "(only thinking) Hm."},
		{"interrupted at once", reply(llm.StopAborted), "the interrupted reply (no text)", "(interrupted, no text)"},
		{"interrupted in thought", reply(llm.StopAborted, thought), "the interrupted thought “Hm.”", "(interrupted, only thinking) Hm."},
		{"interrupted later", reply(llm.StopAborted, llm.Text("So")), "the interrupted reply “So”", "(interrupted) So"},
		{"an error", reply(llm.StopError), "the failed reply (It broke.)", "(failed: It broke.)"},
		{"a call", reply(llm.StopToolUse, call("bash", `{"timeout":5,"command":"ls\n-l"}`)), "the call to bash “ls -l”", "bash ls -l"},
		{
			"calls to other tools", reply(llm.StopToolUse, call("ask", `{"n":1,"question":"Why?"}`), call("todo", `{"items":[]}`)),
			"the call to ask “Why?” and 1 more", "ask Why?, todo",
		},
		{"an image", image, "your message (an image)", "(an image)"},
		{"an empty result", &llm.Message{Role: llm.RoleToolResult, ToolName: "bash"}, "the result of bash (no text)", "(no text)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := Describe(c.message); got != c.sentence {
				t.Errorf("in a sentence it is %q, want %q", got, c.sentence)
			}
			if got := previewMessage(c.message); got != c.row {
				t.Errorf("in a list it is %q, want %q", got, c.row)
			}
		})
	}
}
