package catalog

import (
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/provider/clients"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// piSchema is one of the JSON schemas in Pi's package.
type piSchema struct {
	t    *testing.T
	root *jsonschema.Schema
	// shared has a value for each definition that has been walked. Its other values are not repeated.
	shared map[string]any
}

// piFiles returns files that between them have every key, and every form of value, that one of Pi's schemas allows.
func piFiles(t *testing.T, name string) []map[string]any {
	program, err := exec.LookPath("pi")
	Need(t, "Pi 1.11 on PATH (npm install @earendil-works/pi-coding-agent)", err)
	script, err := filepath.EvalSymlinks(program)
	NoError(t, err)
	folder, _, _ := strings.Cut(script, "/dist/")
	s := piSchema{t: t, shared: map[string]any{}}
	NoError(t, json.Unmarshal([]byte(ReadFile(t, filepath.Join(folder, "schemas", name+".schema.json"))), &s.root))
	validator, err := s.root.Resolve(nil)
	NoError(t, err)
	var files []map[string]any
	for _, file := range s.values(s.root, "") {
		NoError(t, validator.Validate(file))
		files = append(files, file.(map[string]any))
	}
	return files
}

// values returns a value of each form that a schema allows under a key.
func (s piSchema) values(schema *jsonschema.Schema, key string) []any {
	var values []any
	switch {
	case schema.Ref != "":
		if value, ok := s.shared[schema.Ref]; ok {
			return []any{value}
		}
		values = s.values(s.root.Defs[filepath.Base(schema.Ref)], key)
		s.shared[schema.Ref] = values[0]
		return values
	case schema.Const != nil:
		return []any{*schema.Const}
	case schema.Enum != nil:
		return schema.Enum
	case schema.AnyOf != nil:
		for _, choice := range schema.AnyOf {
			values = append(values, s.values(choice, key)...)
		}
		return values
	}
	switch schema.Type {
	case "object":
		return s.objects(schema)
	case "array":
		items := s.values(schema.Items, key)
		if schema.Contains != nil {
			return []any{items}
		}
		for _, item := range items {
			values = append(values, []any{item})
		}
		if schema.MinItems == nil {
			values = append(values, []any{})
		}
		return values
	case "string":
		return []any{textFor(key)}
	case "integer", "number":
		return numbers(schema)
	case "boolean":
		return []any{true, false}
	case "null":
		return []any{nil}
	case "":
		return []any{"text", 1.5, nil, []any{}, map[string]any{}}
	}
	s.t.Fatalf("%s has the type %q", key, schema.Type)
	return nil
}

// objects returns the object with every key, and then for each further value one that differs in it.
func (s piSchema) objects(schema *jsonschema.Schema) []any {
	properties := map[string]*jsonschema.Schema{}
	maps.Copy(properties, schema.Properties)
	for _, property := range schema.PatternProperties {
		properties["any"] = property
	}
	choices := map[string][]any{}
	whole := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		choices[key] = s.values(properties[key], key)
		whole[key] = choices[key][0]
	}
	objects := []any{whole}
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		for _, value := range choices[key][1:] {
			object := map[string]any{key: value}
			for _, kept := range slices.Concat(schema.Required, []string{"baseUrl", "apiKey", "reasoning"}) {
				if kept != key && whole[kept] != nil {
					object[kept] = whole[kept]
				}
			}
			objects = append(objects, object)
		}
	}
	return objects
}

func textFor(key string) string {
	switch key {
	case "baseUrl", "httpProxy":
		return "https://127.0.0.1:1/down"
	case "api":
		return llm.APIChatCompletions
	}
	return "text"
}

func numbers(schema *jsonschema.Schema) []any {
	var allowed []any
	for _, n := range []float64{64, 0, 0.5, -1, 1 << 52} {
		switch {
		case schema.Type == "integer" && n == 0.5:
		case schema.Minimum != nil && n < *schema.Minimum:
		case schema.ExclusiveMinimum != nil && n <= *schema.ExclusiveMinimum:
		case schema.Maximum != nil && n > *schema.Maximum:
		default:
			allowed = append(allowed, n)
		}
	}
	return allowed
}

func TestEverySettingsFileOfPiLoads(t *testing.T) {
	for _, file := range piFiles(t, "settings") {
		r := newRig(t, "", "", ".pi/agent/settings.json", JSON(file))
		project, err := r.User.LoadProject(t.TempDir(), config.ProjectOptions{})
		NoError(t, err)
		Lacks(t, strings.Join(slices.Concat(r.User.Notices, project.Notices), "\n"), "unknown")
	}
}

func TestEveryModelsFileOfPiLoads(t *testing.T) {
	apis := []string{llm.APIChatCompletions, llm.APIMessages, llm.APIResponses, llm.APIGemini, llm.APIBedrock}
	tried := map[string]bool{}
	for _, file := range piFiles(t, "models") {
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
