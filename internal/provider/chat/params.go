package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

type params = wire.Params

// tail returns what follows the conversation in a request's body.
func (c *Client) tail(req *llm.Request, conv *conversation, prefill *prefill) ([]byte, error) {
	compat := conv.compat
	p := params{"stream": true}
	if compat.SupportsUsageInStreaming {
		p["stream_options"] = params{"include_usage": true}
	}
	if req.NoCalls && len(req.Tools) > 0 {
		p["tool_choice"] = "none"
	}
	ending := conv.closing()
	if prefill != nil {
		ending += "," + string(jsonio.MustMarshal(prefill.message))
		maps.Copy(p, prefill.params)
	}
	if compat.SupportsStore {
		p["store"] = false
	}
	if compat.VLLMPriority != nil {
		p["priority"] = *compat.VLLMPriority
	}
	if c.server.Known().Kind == server.LlamaCpp {
		p["return_progress"] = true
	}
	c.addRouting(p, req, compat)
	if limit := wire.OutputLimit(req, req.Model.Window(c)); limit > 0 {
		p[compat.MaxTokensField] = limit
	}
	if req.Model.Reasoning {
		if err := c.addThinking(p, req, compat); err != nil {
			return nil, err
		}
	}
	variables := params{}
	if c.server.Known().Traits(req.Model.ID).TakesVariables {
		maps.Copy(variables, conv.variables)
	}
	sample(p, req, variables)
	return p.Close(req.Model, ending+"]", "model", "tools", "messages")
}

// sample adds the model's sampling parameters. The template's variables among them
// are laid over those for the thinking, and these over the given ones.
func sample(p params, req *llm.Request, variables params) {
	const key = "chat_template_kwargs"
	forThinking, _ := p[key].(params)
	maps.Copy(variables, forThinking)
	p.Sample(req)
	if written, ok := p[key].(json.RawMessage); ok {
		var own jsonio.Object
		if jsonio.Unmarshal(written, &own) != nil {
			return // it goes out as the user wrote it
		}
		for _, variable := range own {
			variables[variable.Key] = json.RawMessage(variable.Value)
		}
	}
	if len(variables) > 0 {
		p[key] = variables
	}
}

// addRouting adds what tells a cloud service where to send and cache a request.
func (c *Client) addRouting(p params, req *llm.Request, compat compat) {
	long := c.LongCache && compat.SupportsLongCacheRetention && compat.CacheControlFormat == ""
	if long {
		p["prompt_cache_retention"] = "24h"
	}
	if mode := compat.PromptCacheKeyMode; mode == "enabled" || long && mode != "disabled" {
		p["prompt_cache_key"] = wire.CacheKey(req)
	}
	if compat.OpenRouterRouting != nil {
		p["provider"] = compat.OpenRouterRouting
	}
	if compat.VercelGatewayRouting != nil {
		p["providerOptions"] = params{"gateway": compat.VercelGatewayRouting}
	}
	if compat.ZaiToolStream && len(req.Tools) > 0 {
		p["tool_stream"] = true
	}
}

// thinking is a request's thinking level in the provider's terms.
type thinking struct {
	on     bool
	effort string // empty when off, unless the model has a word for that
	budget int
}

func (c *Client) addThinking(p params, req *llm.Request, compat compat) error {
	t := thinking{on: wire.Thinks(req)}
	if t.on {
		t.effort, t.budget = cmp.Or(compat.ReasoningEffort, string(req.Thinking)), req.ThinkingBudget
		const leastAnswer = 1024
		if req.Model.MaxTokens > 0 {
			t.budget = min(t.budget, max(req.Model.MaxTokens-leastAnswer, 0))
		}
	}
	t.effort = wire.Effort(req, t.effort)
	budgetField := compat.ThinkingTokenBudgetField
	if budgetField == "" && compat.SupportsThinkingTokenBudget {
		budgetField = "thinking_token_budget"
	}
	if budgetField != "" && t.budget > 0 {
		p[budgetField] = t.budget
	}

	switch compat.ThinkingFormat {
	case "", "openai":
		if !t.on && t.effort == "" && !compat.vendor {
			c.switchThinkingOff(p)
		}
	case "qwen":
		p["enable_thinking"] = t.on
	case "zai", "deepseek", "ant-ling":
		p["thinking"] = params{"type": map[bool]string{true: "enabled", false: "disabled"}[t.on]}
	case "together":
		p["reasoning"] = params{"enabled": t.on}
	case "baseten":
		p["chat_template_args"] = t.fill(compat.ChatTemplateArgs)
	case "qwen-chat-template":
		p["chat_template_kwargs"] = params{"enable_thinking": t.on, "preserve_thinking": true}
		return nil
	case "chat-template":
		p["chat_template_kwargs"] = t.fill(compat.ChatTemplateKwargs)
		return nil
	case "openrouter":
		p["reasoning"] = params{"effort": cmp.Or(t.effort, "none")}
		return nil
	case "string-thinking":
		p["thinking"] = cmp.Or(t.effort, "none")
		return nil
	default:
		return fmt.Errorf("%s has the unknown compat.thinkingFormat %q; see docs/providers.md for the known ones", req.Model, compat.ThinkingFormat)
	}
	if t.effort != "" && compat.SupportsReasoningEffort {
		p["reasoning_effort"] = t.effort
	}
	return nil
}

// switchThinkingOff is for self-hosted servers, whose models think unless told
// not to. It goes by the address, since the first request cannot wait for the
// server to be recognized, and all requests must render alike.
func (c *Client) switchThinkingOff(p params) {
	switch base := c.server.BaseURL(); {
	case strings.Contains(base, ":11434/"):
		p["reasoning_effort"] = "none"
	case strings.HasPrefix(base, "http://"):
		p["chat_template_kwargs"] = params{"enable_thinking": false}
	}
}

// fill replaces each {"$var": NAME} among a template's variables.
func (t thinking) fill(variables jsonio.Object) params {
	filled := params{}
	for _, variable := range variables {
		var ref struct {
			Name        string `json:"$var"`
			OmitWhenOff bool   `json:"omitWhenOff"`
		}
		switch {
		case jsonio.Unmarshal(variable.Value, &ref) != nil || ref.Name == "":
			filled[variable.Key] = json.RawMessage(variable.Value)
		case ref.OmitWhenOff && !t.on:
		case ref.Name == "thinking.enabled":
			filled[variable.Key] = t.on
		case ref.Name == "thinking.effort" && t.effort != "":
			filled[variable.Key] = t.effort
		case ref.Name == "thinking.budget" && t.budget > 0:
			filled[variable.Key] = t.budget
		}
	}
	return filled
}
