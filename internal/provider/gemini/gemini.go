// Package gemini is the client for Google's generateContent API, on the Gemini
// API and on Vertex AI.
package gemini

import (
	"net/http"
	"strings"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// New returns a client for s, whose base URL ends before "/models".
func New(s *server.Server) llm.Provider { return &wire.Client{Server: s, Format: "Gemini", Open: open} }

// compat holds the keys of a model's compat object that this client obeys.
type compat struct {
	// ThinkingConfig is "level" or "budget".
	ThinkingConfig string `json:"thinkingConfig"`
}

func compatOf(model llm.Model) (compat, error) {
	c := compat{ThinkingConfig: "level"}
	version, isGemini := wire.Version(model.ID, "gemini")
	if isGemini && version > 0 && version < 30 {
		c.ThinkingConfig = "budget"
	}
	err := wire.ReadCompat(model, &c)
	return c, err
}

// IgnoredCompat is [wire.IgnoredCompat] for this API.
func IgnoredCompat(model llm.Model) []string { return wire.IgnoredCompat[compat](model) }

func (c *conversation) Path() string {
	return "models/" + strings.TrimPrefix(c.model.ID, "models/") + ":streamGenerateContent"
}

func (c *conversation) Body(req *llm.Request, _ http.Header) ([][]byte, error) {
	return c.ResumeBody(req, "")
}

// ResumeBody implements [wire.Resumer]. The request is the same as before, but for the token.
func (c *conversation) ResumeBody(req *llm.Request, token string) ([][]byte, error) {
	c.flushImages()
	config := wire.Params{}
	if req.Model.MaxTokens > 0 {
		config["maxOutputTokens"] = req.Model.MaxTokens
	}
	if req.Model.Reasoning {
		config["thinkingConfig"] = c.thinking(req)
	}
	config.Sample(req)
	p := wire.Params{"generationConfig": config}
	if token != "" {
		p["continuationToken"] = token
	}
	if req.NoCalls && len(req.Tools) > 0 {
		p["toolConfig"] = wire.Params{"functionCallingConfig": wire.Params{"mode": "NONE"}}
	}
	tail, err := p.Close(req.Model, c.turns.Ending())
	return [][]byte{c.turns.Bytes, tail}, err
}

// thinking gives Gemini 2 a budget, and later models a level. Where thinking
// cannot be turned off, "off" is the least that every such model takes.
func (c *conversation) thinking(req *llm.Request) wire.Params {
	config := wire.Params{"includeThoughts": wire.Thinks(req)}
	if c.compat.ThinkingConfig != "budget" {
		level := string(req.Thinking)
		if !wire.Thinks(req) || req.Thinking == llm.ThinkingMinimal {
			level = "low"
		}
		config["thinkingLevel"] = strings.ToUpper(wire.Effort(req, level))
		return config
	}
	least := 512
	most := 24576
	off := 0
	if strings.Contains(req.Model.ID, "pro") {
		least = 128
		most = 32768
		off = 128
	}
	config["thinkingBudget"] = off
	if wire.Thinks(req) {
		config["thinkingBudget"] = min(max(wire.Budget(req), least), most)
	}
	return config
}
