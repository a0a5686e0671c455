// Package secret keeps keys out of text that is stored, shown or sent to a model.
// [Keys] masks the values that are known, and [Redact] also finds others by their looks.
package secret

import (
	"crypto/sha256"
	"fmt"
)

// maskStart begins every mask.
const maskStart = "[secret "

// MaskOf returns the mask of a secret. It differs from one secret to the next, so that text about masks is not taken for one.
func MaskOf(secret string) string {
	digest := sha256.Sum256([]byte(secret))
	return fmt.Sprintf("%s%x withheld]", maskStart, digest[:2])
}

// Mask is [Keys.Mask] for a list that is used once.
func Mask(text string, secrets []string) string {
	return newMatcher(secrets, MaskOf).mask(text, wholeText)
}
