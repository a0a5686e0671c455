package arguments

import (
	"fmt"
	"slices"
	"strings"
)

func mismatch(at place, expected string, value []byte) string {
	return fmt.Sprintf("%s must be %s, not %s", at, expected, show(value))
}

func missing(at place, expected string) string {
	if expected == "" {
		return fmt.Sprintf("%s is required", at)
	}
	return fmt.Sprintf("%s is required (%s)", at, expected)
}

func unknownProperty(at place, s *schema) string {
	if len(s.properties) == 0 {
		return fmt.Sprintf("%s is not a parameter; leave it out", at)
	}
	var names []string
	for _, p := range s.properties {
		names = append(names, p.name)
	}
	return fmt.Sprintf("%s is not a parameter; the parameters are %s", at, strings.Join(names, ", "))
}

// show quotes the start of a value.
func show(value []byte) string {
	const maxShown = 60
	if len(value) <= maxShown {
		return string(value)
	}
	return strings.ToValidUTF8(string(value[:maxShown]), "") + "..."
}

// expected says in words what s accepts, or returns "" if it cannot.
func (c *checker) expected(s *schema) string {
	return strings.Join(c.alternatives(s, map[*schema]bool{}), " or ")
}

func (c *checker) alternatives(s *schema, seen map[*schema]bool) []string {
	if s == nil || seen[s] {
		return nil
	}
	seen[s] = true
	var words []string
	for _, value := range s.allowed {
		words = append(words, show(value))
	}
	if words != nil {
		return words
	}
	for _, name := range s.types {
		words = append(words, typeInWords(name)+contents(s, name))
	}
	if words != nil {
		return words
	}
	for _, part := range slices.Concat([]*schema{c.referent(s)}, s.allOf, slices.Concat(s.choices...)) {
		for _, word := range c.alternatives(part, seen) {
			if !slices.Contains(words, word) {
				words = append(words, word)
			}
		}
	}
	return words
}

// typeInWords returns "" for a name that is not a type.
func typeInWords(name string) string {
	switch name {
	case "string", "number":
		return "a " + name
	case "integer", "array", "object":
		return "an " + name
	case "boolean":
		return "true or false"
	case "null":
		return name
	}
	return ""
}

// contents says what an array or object must hold.
func contents(s *schema, typeName string) string {
	switch {
	case typeName == "object" && len(s.required) > 0:
		return " with " + strings.Join(s.required, " and ")
	case typeName == "array" && s.items != nil && len(s.items.types) == 1:
		return " of " + s.items.types[0] + "s" + contents(s.items, s.items.types[0])
	}
	return ""
}
