package chat

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

type params = wire.Params

// tail returns what follows the conversation in a request's body.
func (c *Client) tail(req *llm.Request, conv *conversation, prefill *prefill, limits *constraint.Reply) ([]byte, error) {
	compat := conv.compat
	p := params{"stream": true}
	if compat.SupportsUsageInStreaming {
		p["stream_options"] = params{"include_usage": true}
	}
	if req.NoCalls && len(req.Tools) > 0 {
		p["tool_choice"] = "none"
	}
	ending := ""
	if prefill != nil {
		ending = "," + string(jsonio.MustMarshal(prefill.message))
		maps.Copy(p, prefill.params)
	}
	if compat.SupportsStore {
		p["store"] = false
	}
	if compat.VLLMPriority != nil {
		p["priority"] = *compat.VLLMPriority
	}
	profile := c.server.Profile(req.Model.ID)
	maps.Copy(p, profile.Traits.Params)
	maps.Copy(p, profile.Sampling)
	c.addRouting(p, req, compat)
	if limit := c.outputLimit(req, profile.Traits); limit > 0 {
		p[compat.MaxTokensField] = limit
	}
	variables := params{}
	if profile.Traits.TakesVariables {
		maps.Copy(variables, conv.variables)
	}
	if req.Model.Reasoning {
		if err := c.addThinking(p, variables, req, compat, profile.Thinking); err != nil {
			return nil, err
		}
	}
	if limits != nil {
		addConstraint(p, req, limits, profile)
	}
	p.Sample(req)
	addVariables(p, variables)
	return p.Close(req.Model, ending+"]", "model", "tools", "messages")
}

// outputLimit returns the model's limit if that fits, or else the one that the server needs, or zero.
func (c *Client) outputLimit(req *llm.Request, traits server.Traits) int {
	window := req.Model.Window(c)
	limit := wire.OutputLimit(req, window)
	if limit > 0 || traits.OutputLimit == nil {
		return limit
	}
	limit = traits.OutputLimit(window, req.Tokens)
	return min(limit, cmp.Or(req.Model.MaxTokens, limit))
}

// addVariables adds pith's variables for the template, below those of the user's samplingParams.
func addVariables(p, variables params) {
	const key = "chat_template_kwargs"
	if written, ok := p[key].(json.RawMessage); ok {
		var own jsonio.Object
		if jsonio.Unmarshal(written, &own) != nil {
			// The value is not an object, so it is sent as the user wrote it.
			return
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
	mode := compat.PromptCacheKeyMode
	if mode == "enabled" || (long && mode != "disabled") {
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
