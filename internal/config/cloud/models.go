package cloud

import (
	"cmp"
	"embed"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

//go:generate go run ./generate @earendil-works/pi-ai@1.11.0 litellm==1.115.1

//go:embed models/*.json models/retired/*.json
var catalogue embed.FS

// assumedWindow is for a model that nothing is known of, as in Pi.
const assumedWindow = 128000

// read returns the models in a file of the catalogue, which need not exist.
func read(name string) []llm.Model {
	var models []llm.Model
	if data, err := catalogue.ReadFile("models/" + name + ".json"); err == nil {
		if err := jsonio.Unmarshal(data, &models); err != nil {
			panic(err)
		}
	}
	for i := range models {
		models[i].OwnMaxTokens = models[i].MaxTokens
	}
	return models
}

// Models returns the catalogue's models, the default first. They have no API,
// provider or base URL yet.
func (p *Provider) Models(env Env) []llm.Model {
	if p.Default != "" {
		return p.Guess(p.Default)
	}
	if p.ID == Bedrock {
		return inRegion(read(p.ID), Value(env, "AWS_REGION"))
	}
	return read(p.ID)
}

// Retired returns the models that only an earlier catalogue listed, and at Bedrock the other inference profiles of
// those that are listed. They are not offered, but sessions and settings may name them, and the provider may serve them.
func (p *Provider) Retired(env Env) []llm.Model {
	retired := read("retired/" + p.ID)
	if p.ID != Bedrock {
		return retired
	}
	listed := p.Models(env)
	all := slices.Concat(read(p.ID), retired)
	others := slices.DeleteFunc(all, func(m llm.Model) bool { return hasID(listed, m.ID) })
	return nearbyProfiles(others, Value(env, "AWS_REGION"))
}

// Guess describes models by their ids. One that the catalogue lacks gets no
// prices, and the abilities of its nearest relative: the same model at
// OpenRouter if this provider has no catalogue, else the one that starts most like it.
func (p *Provider) Guess(ids ...string) []llm.Model {
	own := append(read(p.ID), read("retired/"+p.ID)...)
	var resold []llm.Model
	if len(own) == 0 {
		resold = append(read("openrouter"), read("retired/openrouter")...)
	}
	models := make([]llm.Model, len(ids))
	for i, id := range ids {
		model := nearest(own, id)
		if model.ID == id {
			models[i] = model
			continue
		}
		at := slices.IndexFunc(resold, func(m llm.Model) bool { return strings.EqualFold(path.Base(m.ID), path.Base(id)) })
		if at >= 0 {
			model = resold[at]
			model.MaxTokens = 0 // Each host has its own limit, and its own departures from the API.
			model.Compat = nil
		}
		model.ID = id
		model.Name = id
		model.Cost = llm.Rates{}
		model.ContextWindow = cmp.Or(model.ContextWindow, assumedWindow)
		models[i] = model
	}
	return models
}

// nearest returns the model with this id, else the first of those that have the
// longest start in common with it, else the zero Model.
func nearest(models []llm.Model, id string) (found llm.Model) {
	name := family(id)
	longest := len("gpt")
	for _, model := range models {
		if model.ID == id {
			return model
		}
		n := 0
		other := family(model.ID)
		for n < min(len(name), len(other)) && name[n] == other[n] {
			n++
		}
		if n > longest {
			found = model
			longest = n
		}
	}
	return found
}

// family drops what stands before a model's name: its maker's path, or Bedrock's region.
func family(id string) string {
	if _, name, ok := strings.Cut(id, "anthropic."); ok {
		return name
	}
	_, name := cutProfile(path.Base(id))
	return name
}
