package jsonio

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Repair normalizes JSON that a model wrote, mending the slips that have one
// reading: raw control characters in a string, a comma before a closing bracket,
// Python's None, True and False, and stray backslashes in a string that has no
// escape such as \n, which could be meant as two characters too. It never adds a
// missing end, so the error for text that was cut off is [io.ErrUnexpectedEOF].
func Repair(text []byte) ([]byte, error) {
	if value, err := Normalize(text); err == nil {
		return value, nil
	}
	out := make([]byte, 0, len(text)+len(text)/8)
	inString := false
	var hasStrayBackslash, hasLetterEscape bool // Both describe the current string.
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '"':
			if hasStrayBackslash && hasLetterEscape {
				return nil, errors.New(`a string has a backslash that starts no escape; write each literal backslash as \\`)
			}
			inString = !inString
			hasStrayBackslash = false
			hasLetterEscape = false
			out = append(out, c)
		case inString && c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		case inString && c == '\\' && startsEscape(text[i+1:]):
			out = append(out, c, text[i+1])
			i++
			hasLetterEscape = hasLetterEscape || unicode.IsLetter(rune(text[i]))
		case inString && c == '\\':
			out = append(out, c, c)
			hasStrayBackslash = true
		case !inString && c == ',' && startsWithCloser(text[i+1:]):
			// The trailing comma is dropped.
		case !inString && pythonWord(text[i:]) != "":
			word := pythonWord(text[i:])
			out = append(out, word...)
			i += len(word) - 1
		default:
			out = append(out, c)
		}
	}
	return Normalize(out)
}

// pythonWord returns the JSON word for the Python constant that rest starts with, or "".
// The two words have the same length.
func pythonWord(rest []byte) string {
	for _, pair := range [...][2]string{{"None", "null"}, {"True", "true"}, {"False", "false"}} {
		if bytes.HasPrefix(rest, []byte(pair[0])) {
			return pair[1]
		}
	}
	return ""
}

func startsEscape(rest []byte) bool {
	if len(rest) >= 5 && rest[0] == 'u' {
		return len(bytes.Trim(rest[1:5], "0123456789abcdefABCDEF")) == 0
	}
	return len(rest) > 0 && strings.IndexByte(`"\/bfnrt`, rest[0]) >= 0
}

func startsWithCloser(rest []byte) bool {
	rest = bytes.TrimLeft(rest, " \t\r\n")
	return len(rest) > 0 && (rest[0] == '}' || rest[0] == ']')
}
