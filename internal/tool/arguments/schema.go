package arguments

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// schema is the part of a JSON Schema that is checked. A keyword that is
// unknown or malformed is left out, and so allows everything.
type schema struct {
	types []string
	// allowed holds the values of enum or const.
	allowed []json.RawMessage
	ref     string
	allOf   []*schema
	// choices holds the branches of anyOf and of oneOf, which is read as anyOf.
	choices [][]*schema

	properties []property
	required   []string
	// others is the schema of the properties that are not named; closed forbids
	// them.
	others *schema
	closed bool

	// prefixItems describes an array's first items, and items the rest.
	prefixItems []*schema
	items       *schema

	// keywords holds the rest, for the bounds.
	keywords jsonio.Object
}

type property struct {
	name   string
	schema *schema
}

func parseSchema(raw []byte) *schema {
	keywords := decode[jsonio.Object](raw)
	s := &schema{keywords: keywords}
	if keywords == nil {
		return s
	}
	s.types = parseTypes(keywords)
	s.allowed = decode[[]json.RawMessage](keywords.Get("enum"))
	if value := keywords.Get("const"); value != nil {
		s.allowed = []json.RawMessage{value}
	}
	s.ref = decode[string](keywords.Get("$ref"))
	s.allOf = parseSchemas(keywords.Get("allOf"))
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches := parseSchemas(keywords.Get(keyword)); len(branches) > 0 {
			s.choices = append(s.choices, branches)
		}
	}
	for _, member := range decode[jsonio.Object](keywords.Get("properties")) {
		s.properties = append(s.properties, property{member.Key, parseSchema(member.Value)})
	}
	s.required = decode[[]string](keywords.Get("required"))
	// With patternProperties, it is not known here which names are additional.
	if others := keywords.Get("additionalProperties"); others != nil && keywords.Get("patternProperties") == nil {
		s.others = parseSchema(others)
		s.closed = string(others) == "false"
	}
	s.prefixItems = parseSchemas(keywords.Get("prefixItems"))
	if items := keywords.Get("items"); kindOf(items) == "array" {
		s.prefixItems = parseSchemas(items)
	} else if items != nil {
		s.items = parseSchema(items)
	}
	return s
}

func parseSchemas(raw []byte) []*schema {
	var schemas []*schema
	for _, item := range decode[[]json.RawMessage](raw) {
		schemas = append(schemas, parseSchema(item))
	}
	return schemas
}

func parseTypes(keywords jsonio.Object) []string {
	types := decode[[]string](keywords.Get("type"))
	if name := decode[string](keywords.Get("type")); name != "" {
		types = []string{name}
	}
	for _, name := range types {
		if typeInWords(name) == "" {
			return nil
		}
	}
	if len(types) > 0 && decode[bool](keywords.Get("nullable")) {
		types = append(types, "null")
	}
	return types
}

// property returns the schema that names a property, or nil.
func (s *schema) property(name string) *schema {
	if i := slices.IndexFunc(s.properties, func(p property) bool { return p.name == name }); i >= 0 {
		return s.properties[i].schema
	}
	return nil
}

// lookUp returns what a reference such as "#/$defs/item" names in root, or nil.
func lookUp(root []byte, ref string) []byte {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		items := decode[[]json.RawMessage](root)
		i, err := strconv.Atoi(step)
		if err == nil && i >= 0 && i < len(items) {
			root = items[i]
			continue
		}
		key := strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		root = decode[jsonio.Object](root).Get(key)
	}
	return root
}

// decode returns the zero value if raw is missing or not a T.
func decode[T any](raw []byte) T {
	var value, zero T
	if raw == nil || jsonio.Unmarshal(raw, &value) != nil {
		return zero
	}
	return value
}
