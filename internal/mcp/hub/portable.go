package hub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// maxRepetition is well below the count at which llama.cpp gives up on a grammar.
const maxRepetition = 100

// portable returns a schema without the keywords that make a provider refuse every request,
// or an error if that is impossible. Calls are still checked against the whole schema.
func portable(schema []byte) ([]byte, error) {
	var root, properties jsonio.Object
	_ = jsonio.Unmarshal(schema, &root) // The schema was marshalled from an object.
	_ = jsonio.Unmarshal(root.Get("properties"), &properties)
	for _, p := range properties {
		if !isPortableName(p.Key) {
			return nil, fmt.Errorf("providers refuse the name of its parameter %q", p.Key)
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} { // Providers accept these only below the top level.
		root.Delete(keyword)
	}
	return simplify(jsonio.MustMarshal(root), 0), nil
}

// simplify removes the keywords that break grammars from a schema and from those nested in it.
func simplify(schema []byte, depth int) []byte {
	const maxDepth = 64
	var object jsonio.Object
	var list []json.RawMessage
	switch {
	case depth > maxDepth:
		return []byte("{}")
	case bytes.HasPrefix(schema, []byte("[")) && jsonio.Unmarshal(schema, &list) == nil:
		for i := range list {
			list[i] = simplify(list[i], depth+1)
		}
		return jsonio.MustMarshal(list)
	case !bytes.HasPrefix(schema, []byte("{")) || jsonio.Unmarshal(schema, &object) != nil:
		return schema
	}
	object = slices.DeleteFunc(object, breaksGrammars)
	for i, keyword := range object {
		var schemas jsonio.Object
		switch keyword.Key {
		case "properties", "$defs", "definitions":
			_ = jsonio.Unmarshal(keyword.Value, &schemas) // A value that is not an object holds no schemas.
			for j := range schemas {
				schemas[j].Value = simplify(schemas[j].Value, depth+1)
			}
			object[i].Value = jsonio.MustMarshal(schemas)
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not":
			object[i].Value = simplify(keyword.Value, depth+1)
		}
	}
	return jsonio.MustMarshal(object)
}

func breaksGrammars(keyword jsonio.Member) bool {
	switch keyword.Key {
	case "pattern", "patternProperties", "propertyNames":
		return true
	case "$ref":
		return !bytes.HasPrefix(keyword.Value, []byte(`"#/`))
	case "minLength", "maxLength", "minItems", "maxItems":
		n, err := strconv.Atoi(string(keyword.Value))
		return err != nil || n > maxRepetition
	}
	return false
}

// isPortableName reports whether every provider accepts name for a parameter.
func isPortableName(name string) bool {
	if name == "" || len(name) > maxName {
		return false
	}
	return identifier(name) == strings.NewReplacer(".", "_", "-", "_").Replace(name)
}
