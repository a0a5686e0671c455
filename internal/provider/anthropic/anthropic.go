// Package anthropic is the client for Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// Options say which variant of the API a server has.
type Options struct {
	wire.Options
	// Vertex names the model in the path, and the API's version in the body.
	Vertex bool
}

// New returns a client for s, whose base URL ends before "/messages", or on
// Vertex before "/models".
func New(s *server.Server, opts Options) llm.Provider {
	return &wire.Client{
		Server:           s,
		Format:           "Messages",
		ChoiceCostsCache: true,
		Open: func(req *llm.Request) (wire.Conversation, error) {
			compat, err := compatOf(req.Model, s)
			if err != nil {
				return nil, err
			}
			return open(req, compat, opts, s.SelfHosted() && !wire.IsClaude(req.Model))
		},
	}
}

// compat holds the keys of a model's compat object that this client obeys.
type compat struct {
	wire.Affinity
	Adaptive            bool `json:"forceAdaptiveThinking"`
	AllowEmptySignature bool `json:"allowEmptySignature"`
	EagerToolInput      bool `json:"supportsEagerToolInputStreaming"`
	CacheTools          bool `json:"supportsCacheControlOnTools"`
	LongCache           bool `json:"supportsLongCacheRetention"`
	Temperature         bool `json:"supportsTemperature"`
}

func compatOf(model llm.Model, s *server.Server) (compat, error) {
	claude := wire.IsClaude(model)
	c := compat{
		Adaptive: ThinksAdaptively(model.ID),
		// Only Claude signs its thinking. Other models need theirs back all the same.
		AllowEmptySignature: !claude,
		EagerToolInput:      wire.At(s.BaseURL(), "api.anthropic.com"),
		CacheTools:          claude,
		LongCache:           true,
		Temperature:         true,
	}
	if wire.At(s.BaseURL(), "openrouter.ai") {
		c.Affinity = wire.Affinity{SendAffinity: true, AffinityFormat: "openrouter"}
	}
	err := wire.ReadCompat(model, &c)
	return c, err
}

// ThinksAdaptively reports whether a model is a Claude that takes an effort in place of a budget.
func ThinksAdaptively(id string) bool {
	version, claude := wire.Version(id, "claude")
	return claude && (version == 0 || version >= 46)
}

// InterleavedThinking is the beta that lets a Claude with a budget think between its calls.
const InterleavedThinking = "interleaved-thinking-2025-05-14"

// IgnoredCompat is [wire.IgnoredCompat] for this API.
func IgnoredCompat(model llm.Model) []string { return wire.IgnoredCompat[compat](model) }

func (c *conversation) Path() string {
	if c.opts.Vertex {
		return "models/" + c.model.ID + ":streamRawPredict"
	}
	return "messages"
}

func (c *conversation) Body(req *llm.Request, header http.Header) ([][]byte, error) {
	p := wire.Params{"stream": true}
	if c.opts.Vertex {
		p["anthropic_version"] = "vertex-2023-10-16"
	} else {
		wire.SetDefault(header, "Anthropic-Version", "2023-06-01")
	}
	c.compat.SetHeaders(header, wire.CacheKey(req), "", "X-Session-Affinity")
	if req.NoCalls && len(req.Tools) > 0 {
		p["tool_choice"] = wire.Params{"type": "none"}
	}
	limit, budget := Limits(req, c.compat.Adaptive)
	p["max_tokens"] = limit
	// llama-server ignores the field "thinking", and reads only this variable.
	if AddThinking(p, req, c.compat.Adaptive, budget) && c.templated {
		p["chat_template_kwargs"] = wire.Params{"enable_thinking": false}
	}
	if wire.IsClaude(c.model) && budget > 0 {
		betas := append([]string{InterleavedThinking}, header.Values("Anthropic-Beta")...)
		header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	p.Sample(req)
	if !c.compat.Temperature {
		delete(p, "temperature")
	}
	tail, err := p.Close(req.Model, c.turns.Ending(), "model", "tools", "system", "messages")
	mark := wire.CacheMark(c.opts.LongCache && c.compat.LongCache)
	return append(wire.Splice(c.turns.Bytes, mark, c.toolsEnd, c.systemEnd, c.previousEnd, c.userEnd), tail), err
}

const (
	// minBudget is the smallest thinking budget that the API takes.
	minBudget  = 1024
	minAnswer  = 1024
	usualLimit = 16384
	// claudeLimit is the output that every Claude with a thinking budget can give.
	claudeLimit = 32000
)

// Limits returns max_tokens, which the API requires, and the thinking budget if
// there is to be one. The budget is part of the cached prompt, so it yields
// neither to the window nor to the short limit of a summary.
func Limits(req *llm.Request, adaptive bool) (limit, budget int) {
	limit = cmp.Or(req.Model.MaxTokens, usualLimit)
	if wire.Thinks(req) && !adaptive {
		budget = max(wire.Budget(req), minBudget)
		if wire.IsClaude(req.Model) && limit < budget+minAnswer {
			limit = max(limit, min(budget+limit, claudeLimit))
		}
		budget = min(budget, limit-minAnswer)
		if budget < minBudget {
			budget = 0
		}
	}
	if window := req.Model.ContextWindow; window > 0 {
		// The margin is there because the size of the prompt is an estimate.
		limit = min(limit, max(window-req.Tokens*9/8, budget+4*minAnswer))
	}
	return limit, budget
}

// alwaysThinks reports whether a Claude model cannot turn its thinking off.
func alwaysThinks(id string) bool {
	version, claude := wire.Version(id, "claude")
	if !claude {
		return false
	}
	if strings.Contains(id, "fable") || strings.Contains(id, "mythos") {
		return true
	}
	isLatest := version == 0 || version >= 55
	return isLatest && !strings.Contains(id, "haiku")
}

// AddThinking adds the fields for a request's thinking level, with the budget that [Limits] gave. It reports whether they turn thinking off.
func AddThinking(p wire.Params, req *llm.Request, adaptive bool, budget int) (disabled bool) {
	switch {
	case !req.Model.Reasoning:
	case budget > 0:
		p["thinking"] = wire.Params{"type": "enabled", "budget_tokens": budget}
	case adaptive && (wire.Thinks(req) || alwaysThinks(req.Model.ID)):
		thinking := wire.Params{"type": "adaptive"}
		effort := string(req.Thinking)
		if wire.IsClaude(req.Model) {
			// Later models show no thinking unless they are asked to.
			thinking["display"] = "summarized"
		}
		if !wire.Thinks(req) || req.Thinking == llm.ThinkingMinimal {
			effort = "low"
		}
		p["thinking"] = thinking
		p["output_config"] = wire.Params{"effort": wire.Effort(req, effort)}
	default:
		p["thinking"] = wire.Params{"type": "disabled"}
		return true
	}
	return false
}
