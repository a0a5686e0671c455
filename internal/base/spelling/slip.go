package spelling

import "strings"

// Fold returns a name in lower case, without the characters that separate its words.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// IsSlip reports whether name is the known word but for what [Fold] removes, and for at most one letter that is
// missing, added, wrong, or swapped with the next. Unlike [Nearest], it is strict enough to act on.
func IsSlip(name, known string) bool {
	name = Fold(name)
	known = Fold(known)
	if len(known) < 4 {
		return name == known
	}
	for i := 0; i+1 < len(name); i++ {
		swapped := name[:i] + name[i+1:i+2] + name[i:i+1] + name[i+2:]
		if swapped == known {
			return true
		}
	}
	return Distance(name, known) <= 1
}
