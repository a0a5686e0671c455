package chat

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/wire"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func send(t *testing.T, req *llm.Request) *Request {
	t.Helper()
	s := StartScript(t, Say("ok"))
	_, err := clientFor(s).Stream(t.Context(), req, ignore)
	NoError(t, err)
	return s.Last()
}

func result(id string, content ...llm.Block) *llm.Message {
	return &llm.Message{Role: llm.RoleToolResult, ToolCallID: id, ToolName: "ls", Content: content}
}

func TestReplyIsReplayedAsItCame(t *testing.T) {
	for field, shown := range map[string]string{"reasoning_content": "(hm)", "reasoning": "(reasoning: hm)"} {
		m, err := stream(t, Stream(`{"`+field+`":"hm"}`, Call(0, "read", `{"timeout": 5, "command": "x"}`)))
		NoError(t, err)
		m.Model = "m"
		req := newRequest(user("hi"), m, result("call_0", llm.Text("done")))
		Equal(t, send(t, req).Chat(), "user: hi\nassistant: "+shown+` [call_0 read {"timeout":5,"command":"x"}]`+"\ntool call_0: done\n")

		req.Model.ID = "another"
		Lacks(t, send(t, req).Chat(), "hm")
	}
}

func TestStoredArgumentsThatAreNoObjectAreReplayedAsOne(t *testing.T) {
	reply := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{{Type: llm.BlockToolCall, ID: "a|b+c", Name: "ls", Arguments: []byte(`"x"`)}}}
	Equal(t, send(t, newRequest(user("hi"), reply, result("a|b+c"))).Chat(), "user: hi\nassistant: [a_b_c ls {}]\ntool a_b_c: (no text)\n")
}

func TestImages(t *testing.T) {
	image := llm.Block{Type: llm.BlockImage, MimeType: "image/png", Data: "AAAA"}
	calls := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{{Type: llm.BlockToolCall, ID: "a", Name: "ls"}, {Type: llm.BlockToolCall, ID: "b", Name: "ls"}}}
	req := newRequest(&llm.Message{Role: llm.RoleUser, Content: llm.Content{image}}, calls, result("a", image), result("b", llm.Text("x")), user("and?"))
	blind := send(t, req).Chat()
	Lacks(t, blind, "AAAA")
	Equal(t, strings.Count(blind, wire.ImageLeftOut), 2)

	req.Model.Input = []string{"text", "image"}
	Contains(t, send(t, req).Chat(), "user: data:image/png;base64,AAAA\n", "tool b: x\nuser: The images from the tool results above:\ndata:image/png;base64,AAAA\nand?\n")
}

func TestTemplateThatWantsAlternationGetsIt(t *testing.T) {
	s := StartScript(t).Always(func(w http.ResponseWriter, r *Request) {
		if strings.Contains(r.Chat(), "tool a: x\nuser:") {
			Fail(500, "After the optional system message, conversation roles must alternate user and assistant roles")(w, r)
			return
		}
		Say("ok")(w, r)
	})
	call := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{{Type: llm.BlockToolCall, ID: "a", Name: "ls"}}}
	req := newRequest(user("hi"), call, result("a", llm.Text("x")), user("stop"))
	client := clientFor(s)
	req.Memo = new(llm.Memo)
	for range 2 {
		_, err := client.Stream(t.Context(), req, ignore)
		NoError(t, err)
	}
	Equal(t, len(s.Requests()), 3)
}

func TestParameters(t *testing.T) {
	for name, c := range map[string]struct {
		model  string
		level  llm.ThinkingLevel
		tokens int
		want   string
	}{
		"nothing configured":  {`{}`, "off", 0, `{}`},
		"a limit":             {`{"maxTokens":100,"contextWindow":1000}`, "off", 100, `{"max_tokens":100}`},
		"a limit past window": {`{"maxTokens":100,"contextWindow":1000}`, "off", 900, `{}`},
		"another field":       {`{"maxTokens":9,"compat":{"maxTokensField":"max_completion_tokens","supportsStore":true}}`, "off", 0, `{"max_completion_tokens":9,"store":false}`},
		"effort":              {`{"reasoning":true}`, "high", 0, `{"reasoning_effort":"high"}`},
		"mapped effort":       {`{"reasoning":true,"thinkingLevelMap":{"max":"ultra"}}`, "max", 0, `{"reasoning_effort":"ultra"}`},
		"no effort":           {`{"reasoning":true,"compat":{"supportsReasoningEffort":false}}`, "high", 0, `{}`},
		"off":                 {`{"reasoning":true}`, "off", 0, `{"chat_template_kwargs":{"enable_thinking":false}}`},
		"mapped off":          {`{"reasoning":true,"thinkingLevelMap":{"off":"none"}}`, "off", 0, `{"reasoning_effort":"none"}`},
		"qwen":                {`{"reasoning":true,"compat":{"thinkingFormat":"qwen"}}`, "off", 0, `{"enable_thinking":false}`},
		"qwen's template":     {`{"reasoning":true,"compat":{"thinkingFormat":"qwen-chat-template"}}`, "low", 0, `{"chat_template_kwargs":{"enable_thinking":true,"preserve_thinking":true}}`},
		"deepseek":            {`{"reasoning":true,"compat":{"thinkingFormat":"deepseek"}}`, "low", 0, `{"reasoning_effort":"low","thinking":{"type":"enabled"}}`},
		"openrouter":          {`{"reasoning":true,"compat":{"thinkingFormat":"openrouter"}}`, "off", 0, `{"reasoning":{"effort":"none"}}`},
		"template variables": {
			`{"reasoning":true,"compat":{"thinkingFormat":"chat-template","chatTemplateKwargs":{"a":{"$var":"thinking.enabled"},"b":{"$var":"thinking.budget"},"c":7}}}`,
			"low", 0, `{"chat_template_kwargs":{"a":true,"b":2048,"c":7}}`},
		"budget": {`{"reasoning":true,"maxTokens":2024,"compat":{"supportsReasoningEffort":false,"thinkingTokenBudgetField":"thinking_budget_tokens"}}`,
			"low", 0, `{"max_tokens":2024,"thinking_budget_tokens":1000}`},
		"sampling": {`{"samplingParams":{"top_k":1,"min_p":0.1,"messages":[]},"samplingParamsByThinkingLevel":{"off":{"top_k":2}}}`, "off", 0, `{"min_p":0.1,"top_k":2}`},
	} {
		t.Run(name, func(t *testing.T) {
			req := newRequest()
			NoError(t, jsonio.Unmarshal([]byte(c.model), &req.Model))
			req.Thinking = c.level
			req.Tokens = c.tokens
			req.ThinkingBudget = 2048
			var fields map[string]any
			NoError(t, json.Unmarshal(send(t, req).Body, &fields))
			Equal(t, JSON(fields["stream_options"]), `{"include_usage":true}`)
			for _, usual := range []string{"model", "messages", "tools", "stream", "stream_options"} {
				delete(fields, usual)
			}
			Equal(t, JSON(fields), c.want)
		})
	}
}

func TestIgnoredCompatIsNamed(t *testing.T) {
	model := llm.Model{Compat: map[string]json.RawMessage{"supportsStore": []byte("true"), "supportsOpenAIGrammarTools": []byte("true"), "supportsStrictMode": []byte("false")}}
	Equal(t, strings.Join(IgnoredCompat(model), " "), "supportsOpenAIGrammarTools")
}
