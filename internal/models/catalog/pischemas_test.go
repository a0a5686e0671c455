package catalog

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/provider/clients"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestEveryModelsFileOfPiLoads(t *testing.T) {
	apis := []string{llm.APIChatCompletions, llm.APIMessages, llm.APIResponses, llm.APIGemini, llm.APIBedrock}
	tried := map[string]bool{}
	for _, file := range PiFiles(t, "models") {
		r := newRig(t, "", "", ".pi/agent/models.json", JSON(file))
		Lacks(t, r.notices.String(), "unknown")
		for _, s := range r.sources {
			entry := &Entry{model: s.Complete(llm.Model{ID: "any", Reasoning: true}), source: s, described: true}
			compat := JSON(entry.model.Compat)
			if tried[compat] {
				continue
			}
			tried[compat] = true
			// Each client reads the compat settings before it finds the server down.
			for _, api := range apis {
				entry.model.API = api
				client, err := clients.New(api, r.endpoint(entry))
				NoError(t, err)
				_, err = client.Stream(t.Context(), &llm.Request{Model: entry.Model(), Thinking: llm.ThinkingHigh}, func(llm.Delta) {})
				ErrorContains(t, err, "connection refused")
			}
		}
	}
	Equal(t, len(tried) > 100, true)
}

func TestOnlyChatModelsAreOfferedAndTheRestNamedOnce(t *testing.T) {
	r := newRig(t, "", `
		"home": {"baseUrl": "http://127.0.0.1:1/down", "models": [
			{"type": "chat", "id": "gemma", "contextWindow": 8191.5, "cost": {"input": -1000000, "output": 2}},
			{"type": "classifier", "id": "gemma", "api": "typesafe-system-one", "contextWindow": 100},
			{"type": "image", "id": "flux", "api": "pi-image", "output": ["image"]},
			{"id": "untyped", "api": "openai-decisions"}],
			"imageModelOverrides": {"flux": {"name": "Flux"}}},
		"painter": {"baseUrl": "http://127.0.0.1:1/up", "models": [{"type": "image", "id": "qwen3-coder", "api": "pi-image"}]},
		"typesafe": {"classifierModelOverrides": {"jev": {"name": "Jev"}}},
		"openai-codex": {"modelOverrides": {"gpt": {"name": "GPT"}}},
		"gateway": {"baseUrl": "http://127.0.0.1:1/up", "api": "pi-messages", "models": [{"id": "a"}, {"id": "b", "api": "openai-responses"}]}`)
	entries := r.All(t.Context())
	var offered []string
	for _, entry := range entries {
		offered = append(offered, entry.Model().String())
	}
	Equal(t, strings.Join(offered, " "), "home/gemma gateway/b")
	Equal(t, entries[0].Model().ContextWindow, 8192)
	Equal(t, JSON(entries[0].Model().Cost), JSON(llm.Rates{Output: 2}))
	file := filepath.Join(r.User.Dir, "models.json")
	Equal(t, r.notices.String(),
		file+": ignoring keys that are not supported by pith: providers.openai-codex; below zero: providers.home.models[0].cost.input\n"+
			file+": skipping what pith has no use for: classifier models (home/gemma, home/untyped, typesafe/jev); "+
			"image models (home/flux, painter/qwen3-coder); models on the API pi-messages (gateway/a)\n")
}
