package jsonio

import "strings"

// MaxNesting bounds JSON that is parsed by recursion, or that must still fit
// the encoder's own limit when it has become part of a larger value.
const MaxNesting = 200

// TooDeep returns the offset of the first bracket past [MaxNesting], or -1.
// The text may have comments, and need not be valid.
func TooDeep(text string) int {
	skipTo := func(from int, end string) int {
		if n := strings.Index(text[from:], end); n >= 0 {
			return from + n + len(end) - 1
		}
		return len(text)
	}
	depth := 0
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			if depth > MaxNesting {
				return i
			}
		case c == ']' || c == '}':
			depth--
		case strings.HasPrefix(text[i:], "//"):
			i = skipTo(i+2, "\n")
		case strings.HasPrefix(text[i:], "/*"):
			i = skipTo(i+2, "*/")
		}
	}
	return -1
}
