// Package filediff prepares the change of a file for those who show it.
package filediff

import (
	"regexp"
	"strings"
	"sync"
)

// maskEnd ends what stands in the place of a secret, and maskPattern matches all of that.
const maskEnd = " withheld]"

var maskPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[secret \w+ withheld]`) })

// ChangesSecret is the note for a change that [Masked] does not allow to be shown.
const ChangesSecret = "changes a secret, so no diff is shown"

// Masked returns two versions of a file without their secrets. They must be masked before they
// are compared, since a diff cuts a secret of several lines apart.
//
// It reports false if the change breaks a secret up, or puts one together. No mask covers the pieces, so no diff may be shown.
func Masked(before, after string, mask func(string) string) (maskedBefore, maskedAfter string, ok bool) {
	maskedBefore = mask(before)
	maskedAfter = mask(after)
	had := CountMasks(maskedBefore) - CountMasks(before)
	has := CountMasks(maskedAfter) - CountMasks(after)
	losesSecret := has < had && after != ""
	if losesSecret || givesAway(before, maskedBefore, maskedAfter) || givesAway(after, maskedAfter, maskedBefore) {
		return "", "", false
	}
	return maskedBefore, maskedAfter, true
}

// CountMasks returns how many secrets are masked in a text.
func CountMasks(text string) int { return strings.Count(text, maskEnd) }

// givesAway reports whether another text has a piece of what is masked in this one.
func givesAway(text, masked, other string) bool {
	// Shorter pieces are found by chance, such as the prefix that all keys of a provider have.
	const pieceSize, stride = 16, 4
	for secret := range secretsIn(text, masked) {
		for start := 0; start+pieceSize <= len(secret); start += stride {
			piece := secret[start : start+pieceSize]
			if strings.Contains(other, piece) && !strings.Contains(masked, piece) {
				return true
			}
		}
	}
	return false
}

// secretsIn returns the parts of a text that its masked version lacks.
func secretsIn(text, masked string) map[string]bool {
	if text == masked {
		return nil
	}
	secrets := map[string]bool{}
	between := maskPattern().Split(masked, -1)
	rest := strings.TrimPrefix(text, between[0])
	for i := 1; i < len(between); i++ {
		// A secret reaches up to the text that follows its mask.
		secret := strings.TrimSuffix(rest, between[i])
		if i < len(between)-1 {
			secret, rest, _ = strings.Cut(rest, between[i])
		}
		secrets[secret] = true
	}
	return secrets
}
