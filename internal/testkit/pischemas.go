package testkit

import (
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// piSchema is one of the JSON schemas in Pi's package.
type piSchema struct {
	t    testing.TB
	root *jsonschema.Schema
	// shared has a value for each definition that has been walked. Its other values are not repeated.
	shared map[string]any
}

// PiFiles returns files that between them have every key, and every form of value, that one of Pi's schemas allows.
func PiFiles(t testing.TB, name string) []map[string]any {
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
		return "openai-completions"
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
