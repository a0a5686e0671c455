package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// jsonName reads a field's json tag.
func jsonName(field reflect.StructField) (name string, optional bool) {
	parts := strings.Split(field.Tag.Get("json"), ",")
	options := parts[1:]
	optional = slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
	return cmp.Or(parts[0], field.Name), optional
}

// applyTag reads a field's jsonschema tag: any number of words KEYWORD=VALUE, and then a description.
func (n *node) applyTag(tag string) error {
	for {
		word, rest, _ := strings.Cut(tag, " ")
		keyword, value, found := strings.Cut(word, "=")
		if !found || strings.ContainsAny(keyword, "\t\n") {
			break
		}
		if err := n.constrain(keyword, value); err != nil {
			return fmt.Errorf("%s: %w", word, err)
		}
		tag = rest
	}
	if tag != "" {
		n.set("description", tag)
	}
	return nil
}

func (n *node) constrain(keyword, value string) error {
	switch keyword {
	case "enum":
		return n.setEnum(strings.Split(value, ","))
	case "minimum", "maximum":
		return n.setLimit(keyword, value, "integer", "number")
	case "minLength", "maxLength":
		return n.setLimit(keyword, value, "string")
	case "minItems", "maxItems":
		return n.setLimit(keyword, value, "array")
	}
	return fmt.Errorf("%q is unknown; use enum, minimum, maximum, minLength, maxLength, minItems or maxItems", keyword)
}

func (n *node) setEnum(words []string) error {
	if n.kind != "string" {
		return fmt.Errorf("only a string can have it, and the field's type is %q", n.kind)
	}
	var values []any
	for _, word := range words {
		values = append(values, word)
	}
	if n.nullable {
		values = append(values, nil)
	}
	n.set("enum", values)
	return nil
}

// setLimit sets a keyword that takes a number, and that applies only to some kinds of value.
func (n *node) setLimit(keyword, value string, kinds ...string) error {
	if !slices.Contains(kinds, n.kind) {
		return fmt.Errorf("it is for the type %q, and the field's type is %q", kinds[0], n.kind)
	}
	var limit *float64
	if jsonio.Unmarshal([]byte(value), &limit) != nil || limit == nil {
		return fmt.Errorf("%q is not a number", value)
	}
	n.set(keyword, *limit)
	return nil
}

// objectOrder reads the jsonschema tag of the marker, and returns an object's keywords with commas between them.
func objectOrder(tag string) (string, error) {
	if tag == "" {
		return "required,properties", nil
	}
	order, found := strings.CutPrefix(tag, "keywords=")
	keywords := strings.Split(order, ",")
	slices.Sort(keywords)
	sorted := strings.TrimPrefix(strings.Join(keywords, ","), "additionalProperties,")
	if !found || sorted != "properties,required" {
		return "", fmt.Errorf("the tag %q must be keywords= with required, properties and perhaps additionalProperties, in any order", tag)
	}
	return order, nil
}
