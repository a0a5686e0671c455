package refused

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
)

// maxDepth bounds how far a plain schema describes its values.
const maxDepth = 8

var plainTypes = []string{"string", "number", "integer", "boolean", "array", "object"}

// plainSchema returns a schema with only the keywords that every server and chat template takes.
// It accepts about what the given one does, or more. One that is plain already comes back in its normal form.
func plainSchema(schema []byte, depth int) []byte {
	var given, plain jsonio.Object
	_ = jsonio.Unmarshal(schema, &given) // What is no object has no keywords.
	kind := plainType(given.Get("type"))
	if depth == 0 {
		kind = "object"
	}
	for _, keyword := range given {
		value := plainKeyword(given, keyword, depth)
		if keyword.Key == "type" && kind != "" {
			value = jsonio.MustMarshal(kind)
		}
		if value != nil {
			plain.Set(keyword.Key, value)
		}
	}
	if depth == 0 && plain.Get("type") == nil {
		plain.Set("type", jsonio.MustMarshal(kind))
	}
	if kind == "array" && plain.Get("items") == nil {
		plain.Set("items", []byte("{}"))
	}
	return jsonio.MustMarshal(plain)
}

// plainType returns the first type of a keyword "type" that servers know, or "".
func plainType(value []byte) string {
	var kinds []string
	if jsonio.Unmarshal(value, &kinds) != nil {
		kinds = []string{""}
		_ = jsonio.Unmarshal(value, &kinds[0]) // What is no string names no type.
	}
	for _, kind := range kinds {
		if slices.Contains(plainTypes, kind) {
			return kind
		}
	}
	return ""
}

// plainKeyword returns the value that a keyword of a schema keeps, or nil.
func plainKeyword(schema jsonio.Object, keyword jsonio.Member, depth int) []byte {
	var keep bool
	switch keyword.Key {
	case "description", "title":
		keep = is[string](keyword.Value)
	case "minimum", "maximum":
		keep = is[int32](keyword.Value)
	case "minItems", "maxItems", "minLength", "maxLength":
		keep = is[int8](keyword.Value) // llama.cpp makes no grammar of a large bound.
	case "additionalProperties":
		keep = is[bool](keyword.Value) && depth < maxDepth
	case "enum":
		keep = is[[]string](keyword.Value) && depth > 0 && !bytes.Equal(keyword.Value, []byte("[]"))
	case "required":
		keep = depth < maxDepth && namesProperties(keyword.Value, schema)
	case "items":
		if depth < maxDepth {
			return plainSchema(keyword.Value, depth+1)
		}
	case "properties":
		if depth < maxDepth {
			return plainProperties(keyword.Value, depth+1)
		}
	}
	if !keep {
		return nil
	}
	return keyword.Value
}

func plainProperties(value []byte, depth int) []byte {
	var properties jsonio.Object
	_ = jsonio.Unmarshal(value, &properties) // What is no object has none.
	for i, property := range properties {
		properties[i].Value = plainSchema(property.Value, depth)
	}
	return jsonio.MustMarshal(properties)
}

// namesProperties reports whether a value is a list of the names of a schema's properties.
func namesProperties(value []byte, schema jsonio.Object) bool {
	var names []string
	var properties jsonio.Object
	if jsonio.Unmarshal(value, &names) != nil || names == nil {
		return false
	}
	_ = jsonio.Unmarshal(schema.Get("properties"), &properties) // What is no object has none.
	return !slices.ContainsFunc(names, func(name string) bool { return properties.Get(name) == nil })
}

// is reports whether a value of JSON is a T.
func is[T any](value json.RawMessage) bool {
	var decoded *T
	return jsonio.Unmarshal(value, &decoded) == nil && decoded != nil
}
