// Package filediff prepares the change of a file for those who show it.
package filediff

import "strings"

// maskEnd ends what stands in the place of a secret.
const maskEnd = " withheld]"

// Masked returns two versions of a file without their secrets. They must be masked before they
// are compared, since a diff cuts a secret of several lines apart.
//
// It reports false if the change breaks a secret up. No mask covers what is left of that, so no diff may be shown.
func Masked(before, after string, mask func(string) string) (maskedBefore, maskedAfter string, ok bool) {
	maskedBefore = mask(before)
	maskedAfter = mask(after)
	had := strings.Count(maskedBefore, maskEnd) - strings.Count(before, maskEnd)
	has := strings.Count(maskedAfter, maskEnd) - strings.Count(after, maskEnd)
	if has < had {
		return "", "", false
	}
	return maskedBefore, maskedAfter, true
}
