// Package responses is the client for OpenAI's Responses API. It stores nothing
// on the server: each request holds the whole history, with its reasoning encrypted.
package responses

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// Options say which variant of the API a server has.
type Options struct {
	wire.Options
	// Codex is the backend of a ChatGPT subscription.
	Codex bool
}

// New returns a client for s, whose base URL ends before "/responses".
func New(s *server.Server, opts Options) llm.Provider {
	return &wire.Client{
		Server: s,
		Format: "Responses",
		Open: func(req *llm.Request) (wire.Conversation, error) {
			c := &conversation{model: req.Model, opts: opts, server: s, ids: wire.CallIDs{Max: 64}}
			c.compat = compat{
				DeveloperRole:   !s.SelfHosted(),
				LongCache:       true,
				Strict:          true,
				MaxOutputTokens: !opts.Codex,
			}
			version, _ := wire.Version(req.Model.ID, "gpt")
			c.compat.CacheOptions = version >= 56 && wire.At(s.BaseURL(), "api.openai.com")
			c.compat.SendAffinity = true
			if wire.At(s.BaseURL(), "openrouter.ai") {
				c.compat.AffinityFormat = "openrouter"
			}
			if err := wire.ReadCompat(req.Model, &c.compat); err != nil {
				return nil, err
			}
			return c, c.begin(req)
		},
	}
}

// compat holds the keys of a model's compat object that this client obeys.
type compat struct {
	wire.Affinity
	DeveloperRole   bool   `json:"supportsDeveloperRole"`
	CacheKeyMode    string `json:"promptCacheKeyMode"`
	LongCache       bool   `json:"supportsLongCacheRetention"`
	CacheOptions    bool   `json:"supportsExplicitPromptCacheMode"`
	Strict          bool   `json:"supportsStrictMode"`
	MaxOutputTokens bool   `json:"supportsMaxOutputTokens"`
}

// IgnoredCompat is [wire.IgnoredCompat] for this API.
func IgnoredCompat(model llm.Model) []string { return wire.IgnoredCompat[compat](model) }

func (c *conversation) Path() string { return "responses" }

func (c *conversation) Body(req *llm.Request, header http.Header) ([][]byte, error) {
	key := wire.CacheKey(req)
	c.compat.SetHeaders(header, key, "Session-Id", "X-Client-Request-Id")
	token := strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
	if c.opts.Codex {
		wire.SetDefault(header, "Originator", "pith")
		wire.SetDefault(header, "Openai-Beta", "responses=experimental")
		wire.SetDefault(header, "Accept", "text/event-stream")
		if account := accountIn(token); account != "" {
			wire.SetDefault(header, "Chatgpt-Account-Id", account)
		}
	}
	p := wire.Params{"stream": true, "store": false}
	if c.compat.CacheKeyMode != "disabled" {
		p["prompt_cache_key"] = key
	}
	if req.NoCalls && len(req.Tools) > 0 {
		p["tool_choice"] = "none"
	}
	// With a ChatGPT sign-in, OpenAI refuses an output limit and a choice of retention.
	signedIn := wire.At(c.server.BaseURL(), "api.openai.com") && token != "" && !strings.HasPrefix(token, "sk-")
	const minLimit = 16
	c.limit = 0
	limit := wire.OutputLimit(req, req.Model.ContextWindow)
	if limit > 0 && c.compat.MaxOutputTokens && !signedIn {
		c.limit = max(limit, minLimit)
		p["max_output_tokens"] = c.limit
	}
	switch {
	case !c.opts.LongCache || !c.compat.LongCache || signedIn || c.opts.Codex:
	case c.compat.CacheOptions:
		p["prompt_cache_options"] = wire.Params{"ttl": "12h"}
	default:
		p["prompt_cache_retention"] = "24h"
	}
	if req.Model.Reasoning {
		c.addThinking(p, req)
	}
	p.Sample(req)
	tail, err := p.Close(req.Model, "]", "model", "tools", "input")
	return [][]byte{c.body, tail}, err
}

func (c *conversation) addThinking(p wire.Params, req *llm.Request) {
	p["include"] = []string{"reasoning.encrypted_content"}
	off := wire.Effort(req, "")
	switch {
	case wire.Thinks(req):
		p["reasoning"] = wire.Params{"effort": wire.Effort(req, string(req.Thinking)), "summary": "auto"}
	case off != "":
		// Many models refuse "none", so only the model's own word for "off" is sent.
		p["reasoning"] = wire.Params{"effort": off}
	case c.server.SelfHosted() && !strings.HasPrefix(req.Model.ID, "gpt-"):
		p["chat_template_kwargs"] = wire.Params{"enable_thinking": false}
	}
}

// accountIn returns the ChatGPT account that an access token is for, if it says.
func accountIn(token string) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims struct {
		Auth struct {
			Account string `json:"chatgpt_account_id"`
		} `json:"https://api.openai.com/auth"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil || jsonio.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Auth.Account
}
