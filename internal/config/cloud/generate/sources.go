package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/llm"
)

// source says how the catalogue of one provider is made.
type source struct {
	provider string
	// defaults are put first. Bedrock has one for each group of regions.
	defaults []string
	// corrects says that LiteLLM's table has the last word on limits and prices. Its keys there start with prefix.
	corrects bool
	prefix   string
}

var sources = []source{
	{provider: "anthropic", defaults: []string{"claude-opus-5-6"}, corrects: true},
	{provider: "openai", defaults: []string{"gpt-6.2-sol"}, corrects: true},
	{provider: "google", defaults: []string{"gemini-4-carbon"}, corrects: true, prefix: "gemini/"},
	{provider: cloud.Azure, defaults: []string{"gpt-6.2-sol"}, corrects: true, prefix: "azure/"},
	{provider: cloud.Vertex, defaults: []string{"gemini-4-carbon"}, corrects: true, prefix: "vertex_ai/"},
	{
		provider: cloud.Bedrock,
		corrects: true,
		defaults: []string{
			"us.anthropic.claude-opus-5-5", "eu.anthropic.claude-opus-5-5", "global.anthropic.claude-opus-5-5",
		},
	},
	{provider: cloud.Copilot, defaults: []string{"claude-sonnet-5.5"}},
	{provider: "baseten", defaults: []string{"zai-org/GLM-5.4"}},
	{provider: "cerebras", defaults: []string{"gpt-oss-120b"}},
	{provider: "deepseek", defaults: []string{"deepseek-v4-pro"}},
	{provider: "fireworks", defaults: []string{"accounts/fireworks/models/kimi-k3p1-pro"}},
	{provider: "huggingface", defaults: []string{"zai-org/GLM-5.3"}},
	{provider: "kimi-coding", defaults: []string{"kimi-for-coding"}},
	{provider: "minimax", defaults: []string{"MiniMax-M4"}},
	{provider: "minimax-cn", defaults: []string{"MiniMax-M4"}},
	{provider: "moonshotai", defaults: []string{"kimi-k3.1-pro"}},
	{provider: "moonshotai-cn", defaults: []string{"kimi-k3.1-pro"}},
	{provider: "opencode", defaults: []string{"kimi-k3.1-pro"}},
	{provider: "opencode-go", defaults: []string{"kimi-k3.1-pro"}},
	{provider: "openrouter", defaults: []string{"anthropic/claude-sonnet-5.6"}},
	{provider: "vercel-ai-gateway", defaults: []string{"anthropic/claude-sonnet-5.6"}},
	{provider: "xai", defaults: []string{"grok-4.7"}},
	{provider: "zai", defaults: []string{"glm-5.4"}},
	{provider: "zai-coding-cn", defaults: []string{"glm-5.4"}},
}

// models returns the provider's models: the defaults, and then the others with the later versions first.
func (s source) models(pi piModels, table table) ([]model, error) {
	var models []model
	for _, listed := range pi[s.provider] {
		if s.reaches(listed) {
			models = append(models, s.corrected(s.convert(listed, pi), table))
		}
	}
	for _, m := range s.claudesThatPiLacks(pi, table) {
		if indexOf(models, m.ID) < 0 {
			models = append(models, s.corrected(m, table))
		}
	}
	slices.SortFunc(models, func(a, b model) int { return strings.Compare(b.ID, a.ID) })
	for _, id := range slices.Backward(s.defaults) {
		i := indexOf(models, id)
		if i < 0 {
			return nil, fmt.Errorf("the default model %s is no longer listed; choose another in sources.go", id)
		}
		first := models[i]
		models = slices.Insert(slices.Delete(models, i, i+1), 0, first)
	}
	return models, nil
}

// reaches reports whether pith can hold a conversation with a model.
func (s source) reaches(m piModel) bool {
	switch s.provider {
	case cloud.Bedrock: // Claude is served only through an inference profile.
		return !strings.HasPrefix(m.ID, "anthropic.")
	case "google": // These agents are served only by the Interactions API.
		return !strings.HasPrefix(m.ID, "deep-research")
	case "opencode-go": // It serves Gemini only at another address.
		return m.API != llm.APIGemini
	}
	return !strings.HasSuffix(m.ID, ":batch")
}

// claudesThatPiLacks returns Mythos at Anthropic, and on Vertex that and each Claude that Anthropic still serves.
func (s source) claudesThatPiLacks(pi piModels, table table) []model {
	if s.provider != "anthropic" && s.provider != cloud.Vertex {
		return nil
	}
	var models []model
	for key, row := range table {
		id, ok := strings.CutPrefix(key, s.prefix)
		if !ok || strings.Contains(id, "@default") {
			continue
		}
		isSame := func(m piModel) bool { return m.ID == strings.Replace(id, "@", "-", 1) }
		if i := slices.IndexFunc(pi["anthropic"], isSame); i >= 0 {
			m := s.convert(pi["anthropic"][i], pi)
			m.ID = id
			models = append(models, m)
		} else if version, ok := strings.CutPrefix(id, "claude-mythos-"); ok {
			if version != "preview" && version != "latest" {
				models = append(models, row.claude(id, "Claude Mythos "+strings.ReplaceAll(version, "-", ".")))
			}
		}
	}
	return models
}

// corrected gives a model the limits and prices that the table has for it. Pi states a smaller
// window where a long prompt costs more, and elsewhere one that includes the longest reply.
func (s source) corrected(m model, table table) model {
	row, ok := table[s.prefix+m.ID]
	if ok && s.corrects && row.number("max_input_tokens") > 0 {
		m.ContextWindow = int(row.number("max_input_tokens"))
		m.MaxTokens = int(row.number("max_output_tokens"))
		m.Cost = row.rates()
	}
	if m.MaxTokens >= m.ContextWindow { // Then it is no limit of its own.
		m.MaxTokens = 0
	}
	m.Cost = completed(m.Cost)
	return m
}
