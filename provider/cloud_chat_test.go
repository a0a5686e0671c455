package provider_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// chatFormat has the rules of OpenAI's reference, and by the provider's id
// those of OpenRouter, Mistral, DeepSeek and Google.
var chatFormat = format{
	api: llm.APIChatCompletions, provider: "openrouter", model: "anthropic/claude-sonnet-5", base: "/v1",
	path: "/v1/chat/completions", keyHeader: "Authorization",
	read: readChat, write: writeChat, invalid: openAIInvalid, throttled: openAIThrottled, quota: openAIQuota,
	overflow:  failure{400, `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":"{\"error\":{\"message\":\"prompt is too long: 213462 tokens\"}}"}}}`},
	midStream: `{"error":{"code":502,"message":"Provider disconnected"},"choices":[{"delta":{},"finish_reason":"error"}]}`,
}

type chatPart struct {
	Type, Text string
	Thinking   []chatPart
	Image      struct{ URL string } `json:"image_url"`
	Cache      *cacheControl        `json:"cache_control"`
}

type chatMessage struct {
	Role, Name       string
	Content          json.RawMessage
	ReasoningContent *string `json:"reasoning_content"`
	Details          []struct {
		Type, Text, Signature, Format string
		Index                         int
	} `json:"reasoning_details"`
	CallID string `json:"tool_call_id"`
	Calls  []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		Extra    *struct {
			Google struct {
				Signature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func readChat(c *cloud, r *request) {
	var body struct {
		Model      string
		Stream     bool
		Options    map[string]bool `json:"stream_options"`
		Limit      int             `json:"max_tokens"`
		NewLimit   int             `json:"max_completion_tokens"`
		Effort     string          `json:"reasoning_effort"`
		ToolChoice string          `json:"tool_choice"`
		Reasoning  struct{ Effort string }
		Thinking   struct{ Type string }
		Tools      []struct {
			Type     string
			Function struct {
				Name, Description string
				Parameters        map[string]any
			}
		}
		Messages []chatMessage
	}
	c.decode(r, r.body, &body)
	mistral := c.provider == "mistral"
	google := strings.HasPrefix(body.Model, "gemini")
	r.require(!mistral || body.Options == nil && slices.Contains([]string{"", "high", "none"}, body.Effort), "Extra inputs are not permitted")
	r.require(bytes.Count(r.body, []byte(`"cache_control":`)) <= 4, "A maximum of 4 blocks with cache_control may be provided")
	for _, tool := range body.Tools {
		r.see("tool: %s", tool.Function.Name)
	}
	if strings.HasPrefix(body.Model, "anthropic/") {
		r.see("setting: %s", body.ToolChoice)
	}
	var open []string
	for i, m := range body.Messages {
		r.require(len(open) == 0 || m.Role == "tool", "An assistant message with 'tool_calls' must be followed by tool messages")
		r.require(!mistral || m.Role != "user" || i == 0 || body.Messages[i-1].Role != "tool", "Unexpected role 'user' after role 'tool'")
		r.require(c.provider != "deepseek" || m.Calls == nil || m.ReasoningContent != nil, "The reasoning_content in the thinking mode must be passed back")
		for _, detail := range m.Details {
			r.require(detail.Signature == c.sign(detail.Text), "Invalid `signature` in `thinking` block")
			r.see("thought: %s", detail.Text)
		}
		if thought := *cmp.Or(m.ReasoningContent, new("")); thought != "" {
			r.see("thought: %s", thought)
		}
		role := strings.Replace(m.Role, "tool", "result", 1)
		eachPart(c, r, m.Content, "text", func(p chatPart) {
			switch p.Type {
			case "image_url":
				r.require(role == "user", "Image URLs are only allowed for messages with role 'user'")
				seeDataURL(r, p.Image.URL)
			case "thinking":
				r.see("thought: %s", p.Thinking[0].Text)
			default:
				r.see("%s: %s", role, p.Text)
			}
		})
		for n, call := range m.Calls {
			r.require(len(call.ID) <= 40 && plainWord.MatchString(call.ID) && plainWord.MatchString(call.Function.Name), "Invalid tool call id or name")
			r.require(!mistral || mistralID.MatchString(call.ID), "Tool call id must be a-z, A-Z, 0-9, with a length of 9.")
			r.require(google || call.Extra == nil, "extra_content: Extra inputs are not permitted")
			r.require(!google || n > 0 || call.Extra != nil &&
				slices.Contains([]string{c.sign("part"), "skip_thought_signature_validator"}, call.Extra.Google.Signature), "Function call is missing a thought_signature")
			open = append(open, call.ID)
			r.see("call: %s %s", call.Function.Name, call.Function.Arguments)
		}
		if m.Role == "tool" {
			r.require(slices.Contains(open, m.CallID), "messages with role 'tool' must be a response to a preceding message with 'tool_calls'")
			open = slices.DeleteFunc(open, func(id string) bool { return id == m.CallID })
		}
	}
	r.require(len(open) == 0, "An assistant message with 'tool_calls' must be followed by tool messages")
}

func writeChat(c *cloud, t turn) []string {
	var events []string
	delta := func(format string, args ...any) {
		events = append(events, `{"id":"reply","choices":[{"index":0,"delta":{`+fmt.Sprintf(format, args...)+`}}]}`)
	}
	if t.thinking != "" {
		const detail = `"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,%q:%s}]`
		for _, half := range halves(t.thinking) {
			switch c.provider {
			case "openrouter":
				delta(`"reasoning":%[2]s,`+strings.Replace(detail, "%q:%s", "%[1]q:%[2]s", 1), "text", JSON(half))
			case "mistral":
				delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":%s}]}]`, JSON(half))
			default:
				delta(`"reasoning_content":%s`, JSON(half))
			}
		}
		if c.provider == "openrouter" {
			delta(detail, "signature", JSON(c.sign(t.thinking)))
		}
	}
	for _, half := range halves(t.text) {
		delta(`"content":%s`, JSON(half))
	}
	reason := "stop"
	for i, arguments := range t.calls {
		extra := ""
		if i == 0 && strings.HasPrefix(c.model, "gemini") {
			extra = `,"extra_content":{"google":{"thought_signature":"` + c.sign("part") + `"}}`
		}
		delta(`"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":"read","arguments":""}%s}]`, i, c.newID("call_"), extra)
		for _, half := range halves(arguments) {
			delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, JSON(half))
		}
		reason = "tool_calls"
	}
	reason = cmp.Or(map[string]string{"length": "length", "refusal": "content_filter"}[t.stop], reason)
	return append(events, `{"id":"reply","choices":[{"index":0,"delta":{},"finish_reason":"`+reason+`"}],"usage":{"prompt_tokens":1000,"completion_tokens":50,
		"total_tokens":1050,"prompt_tokens_details":{"cached_tokens":900},"completion_tokens_details":{"reasoning_tokens":20}}}`, "[DONE]")
}
