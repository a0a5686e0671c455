package wire

import (
	"strconv"
	"strings"

	"github.com/pith/pith/llm"
)

// Version reads the version that follows family in a model's id, in tenths: 46
// for "us.anthropic.claude-opus-4-6-v1" or "claude-opus-4.6". It returns zero
// for an id of the family that has none, and false for another family.
func Version(id, family string) (tenths int, ok bool) {
	_, rest, ok := strings.Cut(strings.ToLower(id), family)
	for word := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("-.@:", r) }) {
		n, err := strconv.Atoi(word)
		// A longer number is a date, and not a part of the version.
		isPart := err == nil && len(word) == 1
		switch {
		case tenths > 0 && isPart:
			return tenths + n, true
		case tenths > 0:
			return tenths, true
		case isPart:
			tenths = n * 10
		}
	}
	return tenths, ok
}

// SignsCalls reports whether a model is Gemini 3 or later, which refuses a call
// in the history that has no signature. An id without a version is the latest.
func SignsCalls(id string) bool {
	version, ok := Version(id, "gemini")
	return ok && (version == 0 || version >= 30)
}

// IsClaude reports whether a model is Anthropic's, whoever serves it.
func IsClaude(model llm.Model) bool { return strings.Contains(strings.ToLower(model.ID), "claude") }
