// Package secret keeps keys out of text that is stored or sent to a model.
package secret

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// MaskStart begins every mask.
const MaskStart = "[secret "

// MaskOf differs from one secret to the next, so that text about masks is not taken for one.
func MaskOf(secret string) string {
	digest := sha256.Sum256([]byte(secret))
	return fmt.Sprintf("%s%x withheld]", MaskStart, digest[:2])
}

// Mask replaces the longest first, since one secret may start with another.
func Mask(text string, secrets []string) string {
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" && strings.Contains(text, secret) {
			text = strings.ReplaceAll(text, secret, MaskOf(secret))
		}
	}
	return text
}
