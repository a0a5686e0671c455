package main

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func listing(ids ...string) piModels {
	var models []piModel
	for _, id := range ids {
		models = append(models, piModel{model: model{ID: id, ContextWindow: 1000}})
	}
	return piModels{"openai": models}
}

func idsIn(t *testing.T, file ...string) string {
	t.Helper()
	models, err := read(filepath.Join(file...))
	NoError(t, err)
	var ids []string
	for _, m := range models {
		ids = append(ids, m.ID)
	}
	return strings.Join(ids, " ")
}

func TestNoModelIsForgotten(t *testing.T) {
	dir := t.TempDir()
	s := source{provider: "openai", defaults: []string{"b"}}
	for _, step := range []struct{ name, listed, want, retired string }{
		{"the default comes first", "a b c", "b c a", ""},
		{"a model leaves", "b c", "b c", "a"},
		{"another follows", "b", "b", "a c"},
		{"one comes back", "a b", "b a", "c"},
	} {
		t.Run(step.name, func(t *testing.T) {
			NoError(t, renew(dir, s, listing(strings.Fields(step.listed)...), nil))
			Equal(t, idsIn(t, dir, "openai.json"), step.want)
			Equal(t, idsIn(t, dir, "retired", "openai.json"), step.retired)
		})
	}
	ErrorContains(t, renew(dir, s, listing("a"), nil), "the default model b is no longer listed")
}

func TestTheTableCorrectsLimitsAndPrices(t *testing.T) {
	dir := t.TempDir()
	s := source{provider: "openai", corrects: true}
	NoError(t, renew(dir, s, listing("m"), table{"m": {
		"max_input_tokens": 922000.0, "max_output_tokens": 128000.0,
		"input_cost_per_token": 2e-6, "output_cost_per_token": 1e-5, "cache_read_input_token_cost": 1e-7,
		"input_cost_per_token_above_272k_tokens": 4e-6, "output_cost_per_token_above_272k_tokens": 1.5e-5,
		"input_cost_per_token_above_272k_tokens_flex": 1e-6,
	}}))
	Contains(t, ReadFile(t, filepath.Join(dir, "openai.json")), `"cost":{"input":2,"output":10,"cacheRead":0.1,"cacheWrite":2,`+
		`"tiers":[{"input":4,"output":15,"cacheRead":4,"cacheWrite":4,"inputTokensAbove":272000}]},"contextWindow":922000,"maxTokens":128000`)
}
