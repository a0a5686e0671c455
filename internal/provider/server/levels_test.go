package server

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// steps shows each level that is offered, with the word that is sent for it if that is another.
func steps(t Thinking) string {
	var shown []string
	for _, level := range t.Offer(llm.Model{}).ThinkingLevels() {
		switch _, word := t.Fit(level); word {
		case "":
			shown = append(shown, "("+string(level)+")")
		case string(level):
			shown = append(shown, word)
		default:
			shown = append(shown, string(level)+"="+word)
		}
	}
	return strings.Join(shown, " ")
}

const budgetsOnly = "(minimal) (low) (medium) (high) (xhigh)"

func TestLevelsOfRealTemplates(t *testing.T) {
	tooNew := []string{"tencent-Hy3"} // the old build cannot load them
	for name, want := range map[string]string{
		"openai-gpt-oss-120b":                "low medium high",
		"Qwen3.5-4B":                         "(off) " + budgetsOnly,
		"Kimi-K2-Thinking":                   budgetsOnly,
		"Qwen-Qwen2.5-7B-Instruct":           "(off)",
		"deepseek-ai-DeepSeek-V4":            "(off) low medium high max",
		"deepseek-ai-DeepSeek-V4-Flash-0731": "(off) low medium high max",
		"tencent-Hy3":                        "off=no_think low high",
		"thinkingmachines-Inkling":           "off=none minimal low medium high max",
		"Kimi-K3":                            "(off) low high max",
		"MiniMax-M3":                         "(off) " + budgetsOnly,
		"muse-glimmer":                       "low medium high",
	} {
		for build, start := range llamaBuilds {
			if build == "old" && slices.Contains(tooNew, name) {
				continue
			}
			t.Run(name+" on the "+build+" build", func(t *testing.T) {
				file := filepath.Join(NewestLlama(t), "templates", name+".jinja")
				s := New(start(t, "--chat-template-file", file).URL+"/v1", nil, nil)
				info, err := s.Recognize(t.Context())
				NoError(t, err)
				s.Describe(t.Context(), info.Kind, info.Models[0])
				thinking := s.Profile("tiny").Thinking
				Equal(t, steps(thinking), want)
				Equal(t, thinking.AbruptBudgetField != "", build == "old")

				// Whichever level a session has, the template takes what is sent for it.
				prompts := map[llm.ThinkingLevel]string{}
				for _, wanted := range append(efforts, llm.ThinkingOff) {
					level, word := thinking.Fit(wanted)
					variables := map[string]any{}
					params := map[string]any{"messages": []any{map[string]string{"role": "user", "content": "hi"}}, "chat_template_kwargs": variables}
					thinking.Steer(params, variables, level != llm.ThinkingOff, word)
					prompts[wanted], err = s.Render(t.Context(), "tiny", jsonio.MustMarshal(params))
					NoError(t, err)
				}
				if want != "(off)" && want != budgetsOnly && prompts[llm.ThinkingOff] == prompts[llm.ThinkingHigh] {
					t.Errorf("off and high give the same prompt: %q", prompts[llm.ThinkingOff])
				}
			})
		}
	}
}

func TestLevelsOfATemplateThatCanOnlyBeRead(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"no thinking":    {`{{ messages }}`, "(off)"},
		"only a switch":  {`{% if enable_thinking %}`, "(off) (medium)"},
		"any word":       {`{{ reasoning_effort or "medium" }}`, "low medium high"},
		"one added word": {`{% if enable_thinking and reasoning_effort == 'max' %}`, "(off) medium max"},
		"three words": {`{% if enable_thinking and reasoning_effort not in ('xhigh', 'medium', 'low') %}` +
			"\n" + `{{ raise_exception('Unexpected reasoning effort') }}`, "(off) low medium xhigh"},
	} {
		t.Run(name, func(t *testing.T) {
			thinking := templateThinking()
			Equal(t, chatTemplate{source: c.source}.describe(&thinking), true)
			Equal(t, steps(thinking), c.want)
		})
	}
}

func TestLevelsThatAServerLists(t *testing.T) {
	ollama := func(shown string) map[string]string {
		return map[string]string{"/v1/models": `{"data":[{"id":"m"}]}`, "/api/ps": `{"models":[]}`, "/api/show": shown}
	}
	values := func(list string) map[string]string {
		return ollama(`{"capabilities":["tools","thinking"],"thinking":{"values":` + list + `}}`)
	}
	lmStudio := func(options string) map[string]string {
		return map[string]string{
			"/v1/models":     `{"data":[{"id":"m","owned_by":"organization_owner"}]}`,
			"/api/v1/models": `{"models":[{"type":"llm","key":"m","capabilities":{"reasoning":{"allowed_options":` + options + `}}}]}`,
		}
	}
	liteLLM := func(params, info string) map[string]string {
		return map[string]string{
			"/v1/models":  `{"data":[{"id":"m","object":"model","created":1677610602,"owned_by":"openai"}]}`,
			"/model/info": fmt.Sprintf(`{"data":[{"model_name":"m","litellm_params":%s,"model_info":%s}]}`, params, info),
		}
	}
	for name, c := range map[string]struct {
		routes map[string]string
		want   string
	}{
		"Ollama, a switch":         {values(`[false,true]`), "off=none medium"},
		"Ollama, always thinking":  {values(`[true]`), "(off)"},
		"Ollama, efforts":          {values(`["low","medium","high"]`), "low medium high"},
		"Ollama, both":             {values(`[false,"xhigh","low","medium"]`), "off=none low medium xhigh"},
		"Ollama, a strange effort": {values(`[false,true,"ultra"]`), "off=none medium"},
		"an older Ollama":          {ollama(`{"capabilities":["thinking"]}`), "off=none low medium high"},
		"Ollama, no thinking":      {ollama(`{"capabilities":["tools"]}`), "(off)"},
		"LM Studio, a switch":      {lmStudio(`["off","on"]`), "off=none medium"},
		"LM Studio, efforts":       {lmStudio(`["low","medium","high"]`), "low medium high"},
		"LiteLLM, efforts":         {liteLLM(`{"model":"gpt"}`, `{"supported_reasoning_efforts":["none","low","xhigh"]}`), "off=none low xhigh"},
		"LiteLLM, thinking":        {liteLLM(`{"model":"anthropic/x"}`, `{"supports_reasoning":true}`), "off=none low medium high"},
		"LiteLLM, before vLLM":     {liteLLM(`{"model":"hosted_vllm/x"}`, `{"supports_reasoning":null}`), "(off) low medium high xhigh"},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t)
			for path, body := range c.routes {
				script.Route(path, body)
			}
			s := New(script.URL+"/v1", nil, nil)
			info, err := s.Recognize(t.Context())
			NoError(t, err)
			model, _ := s.Describe(t.Context(), info.Kind, info.Models[0])
			if model.Reasoning {
				Equal(t, steps(s.Profile("m").Thinking), c.want)
			} else {
				Equal(t, "(off)", c.want)
			}
		})
	}
}
