package config_test

import (
	"encoding/json"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/llm"
)

func (w *world) providers() ([]config.Provider, []string) {
	w.Helper()
	providers, notices, err := w.user().Providers(nil)
	check(w, err)
	return providers, notices
}

func (w *world) resolve(s config.Secret) string {
	w.Helper()
	value, err := s.Resolve(w.Context())
	check(w, err)
	return value
}

func encode(v any) string { return string(jsonio.MustMarshal(v)) }

func TestSmallestModelsFile(t *testing.T) {
	w := newWorld(t, files{".pith/models.json": `{"providers": {"p": {"baseUrl": "http://host/v1/", "models": [{"id": "m"}]}}}`})
	providers, notices := w.providers()
	w.wantNotices(notices)
	equal(t, providers[0].APIKey.IsZero(), true)
	equal(t, providers[0].Models, []config.Model{{Model: llm.Model{
		ID: "m", Name: "m", API: "openai-completions", Provider: "p", BaseURL: "http://host/v1", Input: []string{"text"},
	}}})
}

func TestProviderOrderAndLayers(t *testing.T) {
	w := newWorld(t, files{
		".pith/models.json": `{"providers": {"z": {"baseUrl": "http://ours"}, "b": {"baseUrl": "http://b", "api": "anthropic-messages"}}}`,
		".pi/agent/models.json": `{"providers": {"y": {"models": [{"id": "m", "baseUrl": "http://y"}, {"id": "lost"}]},
			"z": {"baseUrl": "http://pi", "oauth": "radius"}, "openai": {"headers": {"a": "b"}}, "nowhere": {}, "a": {"baseUrl": "http://a"}}}`,
	})
	providers, notices := w.providers()
	var got []string
	for _, p := range providers {
		got = append(got, p.ID+" "+p.BaseURL+" "+p.API)
	}
	equal(t, got, []string{
		"z http://ours openai-completions", "b http://b anthropic-messages",
		"y http://y openai-completions", "openai  ", "a http://a openai-completions",
	})
	w.wantNotices(notices, "~/.pi/agent/models.json: skipping y/lost, nowhere:")
}

const layeredModels = `{"providers": {"p": {
	"baseUrl": "http://host",
	"headers": {"x-a": "provider", "x-b": "provider"},
	"compat": {"a": 1, "b": 1, "chatTemplateKwargs": {"z": 1, "y": 1}},
	"models": [{"id": "m", "name": "replaced"}, {
		"id": "m", "reasoning": true, "contextWindow": 8192, "headers": {"X-B": "model", "X-C": "model"},
		"compat": {"b": 2, "chatTemplateKwargs": {"y": 2 /* on */}},
		"cost": {"input": 1, "output": 2, "tiers": [{"inputTokensAbove": 10, "input": 3}]},
		"thinkingLevelMap": {"low": "l", "high": "h"},
		"samplingParams": {"top_k": 20, "min_p": 0.0},
		"samplingParamsByThinkingLevel": {"off": {"a": 1, "b": 1}},
	}],
	"modelOverrides": {
		"m": {"maxTokens": 9, "input": ["text", "image"], "cost": {"output": 0}, "thinkingLevelMap": {"low": null},
			"samplingParams": {"top_k": 40}, "samplingParamsByThinkingLevel": {"off": {"b": 2}}, "compat": {"c": 3}, "headers": {"x-c": "override"}},
		"found": {"reasoning": false, "samplingParams": {"top_k": 1}, "headers": {"x-a": "override"}},
	},
}}}`

func TestModelMerging(t *testing.T) {
	w := newWorld(t, files{".pith/models.json": layeredModels})
	providers, notices := w.providers()
	w.wantNotices(notices)
	equal(t, len(providers[0].Models), 1)
	m := providers[0].Models[0]
	equal(t, encode([]any{m.Name, m.Reasoning, m.Vision(), m.ContextWindow, m.MaxTokens}), `["m",true,true,8192,9]`)
	equal(t, m.Cost, llm.Rates{Input: 1, Tiers: []llm.Rates{{InputTokensAbove: 10, Input: 3}}})
	equal(t, encode(m.Compat), `{"a":1,"b":2,"c":3,"chatTemplateKwargs":{"z":1,"y":2}}`)
	equal(t, encode(m.ThinkingLevelMap), `{"high":"h","low":null}`)
	equal(t, encode(m.SamplingParams), `{"min_p":0.0,"top_k":40}`)
	equal(t, encode(m.SamplingParamsByLevel), `{"off":{"a":1,"b":2}}`)
	equal(t, w.resolve(m.Headers["X-A"])+" "+w.resolve(m.Headers["X-B"]), "provider model")
	equal(t, w.resolve(m.Headers["X-C"]), "override")
}

func TestComplete(t *testing.T) {
	w := newWorld(t, files{".pith/models.json": layeredModels})
	providers, _ := w.providers()
	found := llm.Model{ID: "found", Reasoning: true, ContextWindow: 4096, SamplingParams: map[string]json.RawMessage{"top_k": []byte("5")}}
	m := providers[0].Complete(found)
	equal(t, encode([]any{m.String(), m.BaseURL, m.Reasoning, m.ContextWindow, m.SamplingParams, m.Compat["a"]}),
		`["p/found","http://host",false,4096,{"top_k":1},1]`)
	equal(t, w.resolve(m.Headers["X-A"]), "override")
	equal(t, w.resolve(providers[0].Headers["X-A"]), "provider")
	equal(t, encode(found.SamplingParams), `{"top_k":5}`)

	equal(t, config.Provider{ID: "bare", BaseURL: "http://bare"}.Complete(llm.Model{ID: "m"}).Model, llm.Model{
		ID: "m", Name: "m", API: "openai-completions", Provider: "bare", BaseURL: "http://bare", Input: []string{"text"},
	})
}

func TestIgnoredModelKeysAreNamed(t *testing.T) {
	w := newWorld(t, files{".pith/models.json": `{"$schema": "x", "provider": {}, "providers": {
		"p": {"baseUrl": "http://host", "oauth": "radius", "authHeader": true, "models": [{"id": "m", "context_window": 1, "inputLimits": {}}],
			"modelOverrides": {"m": {"promptCache": {}}}},
		"q": {"baseURL": "http://host"}}}`})
	_, notices := w.providers()
	w.wantNotices(notices,
		"not supported by pith: providers.p.oauth, providers.p.modelOverrides.m.promptCache, providers.p.models[0].inputLimits; "+
			"unknown: provider (did you mean providers?), providers.p.models[0].context_window (did you mean contextWindow?), "+
			"providers.q.baseURL (did you mean baseUrl?)",
		"skipping q:")
}

func TestBadModelsFile(t *testing.T) {
	for provider, want := range map[string]string{
		`{"baseUrl": "localhost:8080"}`:               `2:13: providers.p.baseUrl must be a URL that starts with http://`,
		`{"baseUrl": "http://"}`:                      `2:13: providers.p.baseUrl must be a URL`,
		`"http://host"`:                               `2:1: providers.p must be an object`,
		`{"apiKey": 1234}`:                            `2:12: providers.p.apiKey must be text`,
		`{"models": ["m"]}`:                           `2:13: providers.p.models[0] must be an object with`,
		`{"models": [{"name": "m"}]}`:                 `2:13: providers.p.models[0] must be an object with`,
		`{"models": [{"id": "m", "maxTokens": 0}]}`:   `2:38: providers.p.models[0].maxTokens must be a whole number from 1 up`,
		`{"modelOverrides": {"m": {"input": ["x"]}}}`: `2:37: providers.p.modelOverrides.m.input[0] must be one of "text", "image"`,
	} {
		w := newWorld(t, files{".pith/models.json": "{\"providers\": {\"p\":\n" + provider + "}}"})
		_, _, err := w.user().Providers(nil)
		w.wantError(err, "~/.pith/models.json:"+want)
	}
}

func TestKeyPrecedence(t *testing.T) {
	auth := func(key string) string { return `{"p": {"type": "api_key", "key": "` + key + `"}}` }
	models := func(key string) string {
		return `{"providers": {"p": {"baseUrl": "http://host", "apiKey": "` + key + `"}}}`
	}
	for want, contents := range map[string]files{
		"our auth":        {".pith/auth.json": auth("our auth"), ".pi/agent/auth.json": auth("x"), ".pith/models.json": models("x")},
		"our models":      {".pi/agent/auth.json": auth("x"), ".pith/models.json": models("our models")},
		"Pi's auth":       {".pi/agent/auth.json": auth("Pi's auth"), ".pi/agent/models.json": models("x")},
		"Pi's, for ours":  {".pi/agent/auth.json": auth("Pi's, for ours"), ".pith/models.json": models("")},
		"not OAuth":       {".pith/auth.json": `{"p": {"type": "oauth", "access": "x", "expires": 1}}`, ".pith/models.json": models("not OAuth")},
		"from auth's env": {".pith/auth.json": `{"p": {"type": "api_key", "env": {"K": "from auth's env"}}}`, ".pith/models.json": models("$K")},
	} {
		w := newWorld(t, contents)
		w.vars["K"] = "x"
		providers, _ := w.providers()
		equal(t, w.resolve(providers[0].APIKey), want)
	}
}

func TestBadAuthFile(t *testing.T) {
	w := newWorld(t, files{".pith/auth.json": `{"p": "sk-private"}`})
	const want = `~/.pith/auth.json:1:7: p must look like {"type": "api_key", "key": "..."}`
	_, _, err := w.user().Providers(nil)
	w.wantError(err, want)
	_, err = w.user().StoredKey("q").Resolve(t.Context())
	w.wantError(err, want)
}
