package main

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// model is an [llm.Model] without its empty fields.
type model struct {
	ID               string                     `json:"id"`
	Name             string                     `json:"name"`
	Reasoning        bool                       `json:"reasoning,omitzero"`
	ThinkingLevelMap map[string]*string         `json:"thinkingLevelMap,omitempty"`
	Input            []string                   `json:"input,omitzero"`
	Cost             llm.Rates                  `json:"cost,omitzero"`
	ContextWindow    int                        `json:"contextWindow"`
	MaxTokens        int                        `json:"maxTokens,omitzero"`
	Compat           map[string]json.RawMessage `json:"compat,omitempty"`
}

// piModel is a model as Pi lists it.
type piModel struct {
	model `json:",inline"`
	API   string `json:"api"`
	Type  string `json:"type"`
}

// piModels are Pi's chat models by their provider.
type piModels map[string][]piModel

// fetchPi downloads Pi's package into dir, and reads its models.
func fetchPi(name, dir string) (piModels, error) {
	pack := exec.Command("npm", "pack", "--silent", "--pack-destination", dir, name)
	pack.Stderr = os.Stderr
	printed, err := pack.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot download %s: %w", name, err)
	}
	file, err := os.Open(filepath.Join(dir, strings.TrimSpace(string(printed))))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	models := piModels{}
	archive := tar.NewReader(unzipped)
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return models, nil
		}
		if err != nil {
			return nil, err
		}
		provider, isJSON := strings.CutSuffix(path.Base(entry.Name), ".json")
		if !isJSON || path.Dir(entry.Name) != "package/dist/providers/data" || cloud.Find(provider) == nil {
			continue
		}
		models[provider], err = readPiModels(archive)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
}

func readPiModels(r io.Reader) ([]piModel, error) {
	var byAPI map[string]map[string]piModel
	if err := jsonio.Read(r, &byAPI); err != nil {
		return nil, err
	}
	var models []piModel
	for _, listed := range byAPI {
		models = slices.AppendSeq(models, maps.Values(listed))
	}
	return slices.DeleteFunc(models, func(m piModel) bool { return m.Type != "chat" }), nil
}

// modelCompat has, for each API, the compat keys that differ between the models of one
// service. The others are pith's own knowledge of the service, or are for features that it lacks.
var modelCompat = map[string][]string{
	llm.APIMessages:  {"forceAdaptiveThinking", "supportsTemperature"},
	llm.APIBedrock:   {"supportsReasoningReplay"},
	llm.APIResponses: {"supportsExplicitPromptCacheMode", "supportsLongCacheRetention"},
	llm.APIChatCompletions: {
		"thinkingFormat", "supportsReasoningEffort", "thinkingTokenBudgetField", "chatTemplateArgs",
		"requiresReasoningContentOnAssistantMessages", "requiresNonNullAssistantContent",
	},
}

// convert returns one of Pi's models as pith speaks to it.
func (s source) convert(listed piModel, pi piModels) model {
	m := listed.model
	if !slices.Contains(m.Input, "image") {
		m.Input = nil
	}
	// Many services let a reply take the whole window. A request for that much fails when they count
	// the prompt a little higher than pith does, and one without a limit can get a very short one.
	if m.MaxTokens > m.ContextWindow/2 {
		m.MaxTokens = min(m.ContextWindow/2, 128<<10)
	}
	api := cloud.Find(s.provider).API(m.ID)
	m.Compat = map[string]json.RawMessage{}
	for _, key := range modelCompat[api] {
		value, ok := listed.Compat[key]
		if ok && listed.API == api && string(value) != `"openrouter"` { // pith knows that service's format.
			m.Compat[key] = value
		}
	}
	if s.provider == "vercel-ai-gateway" && api != listed.API {
		// Pi's levels there are budgets. pith sends the efforts that OpenRouter takes too.
		if i := slices.IndexFunc(pi["openrouter"], func(other piModel) bool { return other.ID == m.ID }); i >= 0 {
			m.ThinkingLevelMap = pi["openrouter"][i].ThinkingLevelMap
		}
	}
	m.ThinkingLevelMap = levels(m)
	return m
}

// levels returns a model's map of thinking levels, without the entries that pith does not need.
func levels(m model) map[string]*string {
	if !m.Reasoning {
		return nil
	}
	words := map[string]*string{}
	for level, word := range m.ThinkingLevelMap {
		if word != nil || level != "xhigh" && level != "max" { // These two are hidden unless they have a word.
			words[level] = word
		}
	}
	if version, isClaude := wire.Version(m.ID, "claude"); isClaude && version >= 46 { // Its least effort is "low".
		words["minimal"] = nil
	}
	if strings.Contains(m.ID, "gemini-2.5-pro") { // It refuses a budget of zero.
		words["off"] = nil
	}
	return words
}
