package provider_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

var bothLlamaBuilds = map[string]func(testing.TB, ...string) *Llama{"old": StartOldLlama, "newest": StartNewestLlama}

func thinkingRequest(id string, level llm.ThinkingLevel) *llm.Request {
	return &llm.Request{
		Model:    llm.Model{ID: id, Reasoning: true},
		Thinking: level,
		Messages: []*llm.Message{{Role: llm.RoleUser, Content: llm.Content{llm.Text("hi")}}},
	}
}

func TestAThoughtEndsAtItsBudgetWithAClosingMessage(t *testing.T) {
	for build, start := range bothLlamaBuilds {
		t.Run(build, func(t *testing.T) {
			client := provider.ChatCompletions(provider.Endpoint{BaseURL: start(t).URL + "/v1"})
			req := thinkingRequest("tiny", llm.ThinkingLow)
			req.ThinkingBudget = 160
			req.Tools = []llm.ToolSpec{{Name: "read", Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}}
			// The model would think for ever, and calls a tool once it is past that.
			req.Model.SamplingParams = map[string]json.RawMessage{"logit_bias": fmt.Appendf(nil, "[[%d,-100],[%d,30]]", TokenEndThought, TokenToolCall)}
			var shown strings.Builder
			reply, err := client.Stream(t.Context(), req, func(d llm.Delta) {
				if d.Type == llm.ThinkingDelta && !d.Replayed {
					shown.WriteString(d.Text)
				}
			})
			NoError(t, err)
			thought, closing, _ := strings.Cut(reply.Content.Thinking(), "\n\n")
			Contains(t, closing, "thought about this enough")
			if len(thought) < 140 || len(thought) > 161 {
				t.Errorf("the thought has %d tokens, for a budget of 160", len(thought))
			}
			Equal(t, shown.String(), reply.Content.Thinking())
			Equal(t, reply.Content.Text(), TinyText)
			Equal(t, len(reply.Content.ToolCalls()), 1)
			Equal(t, reply.Usage.CacheRead, 0)
			Equal(t, reply.Usage.Output > len(thought)+len(closing), true)

			// The server has the whole reply in its cache, closing message and all.
			reply.Model = "tiny"
			result := &llm.Message{Role: llm.RoleToolResult, ToolCallID: reply.Content.ToolCalls()[0].ID, Content: llm.Content{llm.Text("x")}}
			req.Messages = append(req.Messages, reply, result)
			next, err := client.Stream(t.Context(), req, func(llm.Delta) {})
			NoError(t, err)
			if least := reply.Usage.Prompt() + len(thought) + len(closing); next.Usage.CacheRead < least {
				t.Errorf("%d tokens came from the cache, want at least %d", next.Usage.CacheRead, least)
			}
		})
	}
}

// threeEfforts has the levels of Qwen3.8. Each level makes the prompt longer by the DOTS.
const threeEfforts = `{%- set effort = reasoning_effort | default('xhigh') -%}
{%- if effort not in ['low', 'medium', 'xhigh'] -%}{{ raise_exception('That is no level of mine') }}{%- endif -%}
{{ {'low': 'DOTS', 'medium': 'DOTSDOTS', 'xhigh': 'DOTSDOTSDOTS'}[effort] }}
{%- for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}<|im_start|>assistant
`

func TestTheFirstRequestHasALevelThatTheTemplateTakes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "efforts.jinja")
	NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(threeEfforts, "DOTS", strings.Repeat(".", 100))), 0o600))
	for build, start := range bothLlamaBuilds {
		t.Run(build, func(t *testing.T) {
			llama := start(t, "--chat-template-file", file)
			for level, hundreds := range map[llm.ThinkingLevel]int{"off": 1, "minimal": 1, "low": 1, "medium": 2, "high": 3, "xhigh": 3, "max": 3} {
				t.Run(string(level), func(t *testing.T) {
					req := thinkingRequest("any name", level)
					req.Model.MaxTokens = 1
					client := provider.ChatCompletions(provider.Endpoint{BaseURL: llama.URL + "/v1"})
					reply, err := client.Stream(t.Context(), req, func(d llm.Delta) { Equal(t, d.Type == llm.Warning, false) })
					NoError(t, err)
					Equal(t, reply.Usage.Prompt()/100, hundreds)
				})
			}
		})
	}
}
