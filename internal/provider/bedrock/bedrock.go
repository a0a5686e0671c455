// Package bedrock is the client for Amazon Bedrock's Converse API.
package bedrock

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/pith/pith/internal/provider/anthropic"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// Options are the caller's wishes that are the same for every request.
type Options struct {
	wire.Options
	// ForceCache sets cache points for a model that is not known to take them.
	ForceCache bool
	// Sign, if set, is called for each request that has no bearer token.
	Sign Signer
}

// New returns a client for s, whose base URL ends before "/model".
func New(s *server.Server, opts Options) llm.Provider {
	return &wire.Client{
		Server:           s,
		Format:           "Converse",
		ChoiceCostsCache: true,
		Do:               sender{server: s, sign: opts.Sign}.do,
		Open: func(req *llm.Request) (wire.Conversation, error) {
			t, err := traitsOf(req.Model, s.BaseURL(), opts)
			if err != nil {
				return nil, err
			}
			return open(req, t)
		},
	}
}

// compat holds the keys of a model's compat object that this client obeys.
type compat struct {
	Adaptive        bool `json:"forceAdaptiveThinking"`
	LongCache       bool `json:"supportsLongCacheRetention"`
	Temperature     bool `json:"supportsTemperature"`
	ReplayReasoning bool `json:"supportsReasoningReplay"`
	// CacheFormat is "anthropic" for a model that takes cache points.
	CacheFormat string `json:"cacheControlFormat"`
}

// IgnoredCompat is [wire.IgnoredCompat] for this API.
func IgnoredCompat(model llm.Model) []string { return wire.IgnoredCompat[compat](model) }

// traits say how to speak to one model.
type traits struct {
	compat
	model llm.Model
	// family is the model's id or, if that does not say what the model is, its name in the form of an id.
	family string
	claude bool
	// cachePoint is the block that marks a place for the cache, after a comma. It is nil if the model takes none.
	cachePoint []byte
	govCloud   bool
}

func traitsOf(model llm.Model, baseURL string, opts Options) (traits, error) {
	t := traits{model: model, family: familyOf(model)}
	version, claude := wire.Version(t.family, "claude")
	t.claude = claude
	t.govCloud = strings.Contains(baseURL, ".us-gov-") || strings.Contains(model.ID, "us-gov")
	t.compat = compat{Adaptive: anthropic.ThinksAdaptively(t.family), LongCache: true, Temperature: true, ReplayReasoning: true}
	cachesPrompts := version == 0 || version >= 37 || version == 35 && strings.Contains(t.family, "haiku")
	if claude && cachesPrompts || opts.ForceCache {
		t.CacheFormat = "anthropic"
	}
	if err := wire.ReadCompat(model, &t.compat); err != nil {
		return t, err
	}
	switch {
	case t.CacheFormat != "anthropic":
	case opts.LongCache && t.LongCache:
		t.cachePoint = []byte(`,{"cachePoint":{"type":"default","ttl":"1h"}}`)
	default:
		t.cachePoint = []byte(`,{"cachePoint":{"type":"default"}}`)
	}
	return t, nil
}

// familyOf goes by the name if the id is an ARN that ends in a made-up word, as that of an application inference profile does.
// The id of a model has its maker before a dot.
func familyOf(model llm.Model) string {
	id := strings.ToLower(model.ID)
	last := id[strings.LastIndexByte(id, '/')+1:]
	name := strings.Join(strings.Fields(strings.ToLower(model.Name)), "-")
	if strings.Contains(last, ".") || strings.Contains(last, "claude") {
		return last
	}
	return cmp.Or(name, last)
}

func (c *conversation) Path() string {
	// AWS's own clients escape the colons too.
	return "model/" + strings.ReplaceAll(url.PathEscape(c.model.ID), ":", "%3A") + "/converse-stream"
}

func (c *conversation) Body(req *llm.Request, header http.Header) ([][]byte, error) {
	if req.NoCalls && c.hasTools {
		return c.bodyWithoutTools(req, header)
	}
	c.addLifted()
	inference := wire.Params{}
	additional := wire.Params{}
	if c.claude {
		c.addClaudeFields(req, header, inference, additional)
	} else {
		c.addOtherFields(req, inference, additional)
	}
	p := wire.Params{"inferenceConfig": inference}
	addSampling(req, p, inference, additional)
	if !c.Temperature {
		delete(inference, "temperature")
	}
	if len(additional) > 0 {
		p["additionalModelRequestFields"] = additional
	}
	tail, err := p.Close(req.Model, c.turns.Ending())
	if c.cachePoint == nil {
		return [][]byte{c.turns.Bytes, tail}, err
	}
	return append(wire.Splice(c.turns.Bytes, c.cachePoint, c.toolsEnd, c.systemEnd, c.previousEnd, c.userEnd), tail), err
}

// bodyWithoutTools encodes the whole request anew, since Converse cannot forbid calls to the tools that it is given.
func (c *conversation) bodyWithoutTools(req *llm.Request, header http.Header) ([][]byte, error) {
	bare := *req
	bare.Tools = nil
	uncached := c.traits
	uncached.cachePoint = nil // No later request would read it.
	other, err := open(&bare, uncached)
	if err != nil {
		return nil, err
	}
	for _, m := range req.Messages {
		other.Add(m, false)
	}
	return other.Body(&bare, header)
}

func (c *conversation) addClaudeFields(req *llm.Request, header http.Header, inference, additional wire.Params) {
	known := *req
	known.Model.ID = c.family
	limit, budget := anthropic.Limits(&known, c.Adaptive)
	inference["maxTokens"] = limit
	anthropic.AddThinking(additional, &known, c.Adaptive, budget)
	var betas []string
	if budget > 0 {
		betas = append(betas, anthropic.InterleavedThinking)
	}
	// Converse does not pass this header on to the model.
	for _, list := range header.Values("Anthropic-Beta") {
		betas = append(betas, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
	if len(betas) > 0 {
		additional["anthropic_beta"] = betas
	}
	if thinking, ok := additional["thinking"].(wire.Params); ok && c.govCloud {
		delete(thinking, "display") // GovCloud refuses it.
	}
}

// addOtherFields sends an effort only to a model that is known to take it, since Converse passes on any field unchecked.
func (c *conversation) addOtherFields(req *llm.Request, inference, additional wire.Params) {
	if limit := wire.OutputLimit(req, req.Model.ContextWindow); limit > 0 {
		inference["maxTokens"] = limit
	}
	isGPT := strings.Contains(c.family, "gpt-")
	usual := ""
	if isGPT && wire.Thinks(req) {
		usual = string(req.Thinking)
		if req.Thinking == llm.ThinkingMinimal {
			usual = "low"
		}
	}
	effort := wire.Effort(req, usual)
	switch {
	case effort == "" || !req.Model.Reasoning:
	case isGPT && !strings.Contains(c.family, "gpt-oss"):
		additional["reasoning"] = wire.Params{"effort": effort}
	default:
		additional["reasoning_effort"] = effort
	}
}

// addSampling puts each of the model's sampling parameters where Converse takes it.
func addSampling(req *llm.Request, top, inference, additional wire.Params) {
	sampling := wire.Params{}
	sampling.Sample(req)
	for name, value := range sampling {
		switch name {
		case "temperature":
			inference[name] = value
		case "top_p", "topP":
			inference["topP"] = value
		case "max_tokens", "max_completion_tokens", "maxTokens":
			inference["maxTokens"] = value
		case "stop", "stop_sequences", "stopSequences":
			inference["stopSequences"] = asList(value)
		case "guardrailConfig", "outputConfig", "performanceConfig", "requestMetadata", "serviceTier":
			top[name] = value
		default:
			additional[name] = value
		}
	}
}

// asList takes a lone string as a list of one, as OpenAI's "stop" does.
func asList(value any) any {
	if raw, _ := value.(json.RawMessage); len(raw) > 0 && raw[0] == '"' {
		return []any{value}
	}
	return value
}
