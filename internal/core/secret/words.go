package secret

import (
	"slices"
	"strings"
)

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool       { return isUpper(c) || isLower(c) }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isIdentifierByte(c byte) bool {
	return isAlphanumeric(c) || c == '_'
}

// span returns the length of the start of text whose bytes all pass the test.
func span(text string, test func(byte) bool) int {
	n := 0
	for n < len(text) && test(text[n]) {
		n++
	}
	return n
}

func consistsOf(text string, test func(byte) bool) bool { return span(text, test) == len(text) }

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// hasDigitBeforeEnd is [hasDigit] for all but the last byte, since names such as "key2" have one there.
func hasDigitBeforeEnd(text string) bool { return text != "" && hasDigit(text[:len(text)-1]) }

func withoutFinalDigits(text string) string { return strings.TrimRight(text, "0123456789") }

func countDigits(text string) (count int) {
	for at := range len(text) {
		if isDigit(text[at]) {
			count++
		}
	}
	return count
}

func isAllCaps(text string) bool { return text == strings.ToUpper(text) }

func isAllLower(text string) bool { return text == strings.ToLower(text) }

func isIdentifier(text string) bool {
	return text != "" && !isDigit(text[0]) && consistsOf(text, isIdentifierByte)
}

// isNumber also takes a date, a time or a version.
func isNumber(text string) bool { return strings.Trim(text, "0123456789.,:-_ ") == "" }

// isPlainWords reports whether text has only words that are written as in prose or in a constant, and separators.
func isPlainWords(text string) bool {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("-_. ", r) }) {
		isProse := isLetter(word[0]) && consistsOf(word[1:], isLower)
		if !isProse && !consistsOf(word, isUpper) {
			return false
		}
	}
	return true
}

// wordsOf splits a name such as "dbPassword2" or "X-API-Key" into its words in lower case, and leaves out digits.
func wordsOf(name string) []string {
	var words []string
	for name != "" {
		length := span(name, isUpper)
		if lower := span(name[length:], isLower); lower > 0 && length > 1 {
			length-- // The last capital starts the next word, as in "APIKey".
		} else {
			length += lower
		}
		if length > 0 {
			words = append(words, strings.ToLower(name[:length]))
		}
		name = name[max(length, 1):]
	}
	return words
}

// isAmong reports whether word is in a list whose words are separated by single spaces.
func isAmong(word, list string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if entry == word {
			return true
		}
	}
	return false
}

func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return isAmong(word, list) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// quotes are the bytes for which [isQuote] holds.
const quotes = "\"'`"

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func isNameByte(c byte) bool { return isIdentifierByte(c) || c == '-' }

// wordUpTo returns the start of text, up to a blank or one of ends.
func wordUpTo(text, ends string) string {
	return text[:span(text, func(c byte) bool { return !isBlank(c) && !strings.ContainsRune(ends, rune(c)) })]
}
