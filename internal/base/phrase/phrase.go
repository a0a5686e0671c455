// Package phrase looks for known wordings in a text.
package phrase

import (
	"slices"
	"strings"
)

// AnyIn reports whether a text contains one of the phrases, in the same case.
func AnyIn(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
