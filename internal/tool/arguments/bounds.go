package arguments

import (
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/jsonio"
)

// bound is a keyword that limits a measure of a value.
type bound struct {
	keyword string
	// kind is the type of value to which it applies.
	kind  string
	holds func(measure, limit float64) bool
	// demand completes "x must ...".
	demand string
}

func atLeast(measure, limit float64) bool { return measure >= limit }
func atMost(measure, limit float64) bool  { return measure <= limit }
func above(measure, limit float64) bool   { return measure > limit }
func below(measure, limit float64) bool   { return measure < limit }

// brokenBound returns what the keywords demand and value fails, or "".
func brokenBound(keywords jsonio.Object, value []byte) string {
	kind := kindOf(value)
	bounds := [...]bound{
		{"minimum", "number", atLeast, "be at least %s"},
		{"maximum", "number", atMost, "be at most %s"},
		{"exclusiveMinimum", "number", above, "be more than %s"},
		{"exclusiveMaximum", "number", below, "be less than %s"},
		{"minLength", "string", atLeast, "have a length of at least %s"},
		{"maxLength", "string", atMost, "have a length of at most %s"},
		{"minItems", "array", atLeast, "have at least %s item(s)"},
		{"maxItems", "array", atMost, "have at most %s item(s)"},
	}
	for _, b := range bounds {
		limit := keywords.Get(b.keyword)
		if b.kind == kind && kindOf(limit) == "number" && !b.holds(measure(value), number(limit)) {
			return fmt.Sprintf(b.demand, limit)
		}
	}
	if pattern := decode[string](keywords.Get("pattern")); pattern != "" && kind == "string" {
		// Patterns are JavaScript's, and Go cannot compile them all.
		if re, err := regexp.Compile(pattern); err == nil && !re.MatchString(decode[string](value)) {
			return "match the pattern " + pattern
		}
	}
	return ""
}

func measure(value []byte) float64 {
	switch kindOf(value) {
	case "string":
		return float64(utf8.RuneCountInString(decode[string](value)))
	case "array":
		return float64(len(decode[[]json.RawMessage](value)))
	}
	return number(value)
}
