package arguments

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// kindOf names the type of a valid JSON value; an integer is a "number".
func kindOf(value []byte) string {
	if len(value) == 0 {
		return ""
	}
	switch value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

func hasType(types []string, value []byte) bool {
	kind := kindOf(value)
	if kind == "number" && slices.Contains(types, "integer") {
		n := number(value)
		return n == math.Trunc(n) || slices.Contains(types, kind)
	}
	return slices.Contains(types, kind)
}

// number is the nearest float to a JSON number, which may be an infinity.
func number(value []byte) float64 {
	n, _ := strconv.ParseFloat(string(value), 64)
	return n
}

// asType returns value as one of types, if the effort allows.
func asType(types []string, value []byte, effort effort) ([]byte, bool) {
	if len(types) == 0 || hasType(types, value) {
		return value, true
	}
	if effort == keep {
		return nil, false
	}
	other := reread(value)
	if other != nil && hasType(types, other) {
		return other, true
	}
	if effort < wrap || !slices.Contains(types, "array") || meansNothing(value) {
		return nil, false
	}
	if kindOf(other) == "object" {
		value = other
	} else if mayBeList(decode[string](value)) {
		return nil, false
	}
	return slices.Concat([]byte("["), value, []byte("]")), true
}

// reread returns the other reading of a value, or nil: what a string spells, or
// a number or boolean as a string.
func reread(value []byte) []byte {
	switch kindOf(value) {
	case "number", "boolean":
		return jsonio.MustMarshal(string(value))
	case "string":
		text := strings.TrimSpace(decode[string](value))
		switch lower := strings.ToLower(text); lower {
		case "true", "false", "null":
			return []byte(lower)
		case "none":
			return []byte("null")
		}
		if spelled, err := jsonio.Repair([]byte(text)); err == nil {
			return spelled
		}
	}
	return nil
}

// mayBeList reports whether text could be several items, or broken JSON,
// rather than one item.
func mayBeList(text string) bool {
	text = strings.TrimSpace(text)
	return strings.ContainsAny(text, ",\n") || strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")
}

// meansNothing reports whether value is one of the ways in which models leave a
// parameter out.
func meansNothing(value []byte) bool {
	switch kindOf(value) {
	case "null":
		return true
	case "string":
		text := strings.TrimSpace(decode[string](value))
		return text == "" || strings.EqualFold(text, "null") || strings.EqualFold(text, "none")
	}
	return false
}

// asAllowed returns the one of the allowed values that value stands for.
func asAllowed(allowed []json.RawMessage, value []byte, effort effort) ([]byte, bool) {
	if len(allowed) == 0 || slices.ContainsFunc(allowed, func(a json.RawMessage) bool { return equal(a, value) }) {
		return value, true
	}
	if effort == keep {
		return nil, false
	}
	other := reread(value)
	text := strings.TrimSpace(decode[string](value))
	var readings [][]byte
	for _, candidate := range allowed {
		if other != nil && equal(candidate, other) || text != "" && strings.EqualFold(decode[string](candidate), text) {
			readings = append(readings, candidate)
		}
	}
	if len(readings) != 1 {
		return nil, false
	}
	return readings[0], true
}

func equal(a, b []byte) bool {
	if kindOf(a) == "number" && kindOf(b) == "number" && !bytes.ContainsAny(slices.Concat(a, b), ".eE") {
		// Integers are compared as text, because two long ids can be equal as floats.
		return bytes.Equal(a, b)
	}
	return bytes.Equal(a, b) || kindOf(a) == kindOf(b) && reflect.DeepEqual(decode[any](a), decode[any](b))
}
