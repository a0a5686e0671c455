// Package words splits what a user typed into arguments, and quotes arguments for a shell.
package words

import (
	"strings"
	"unicode"
)

// Split splits at spaces. A quote groups only where it starts an
// argument and is closed, so that the apostrophe in "doesn't" is text.
func Split(text string) (words []string) {
	for strings.TrimLeftFunc(text, unicode.IsSpace) != "" {
		var word string
		word, text = Cut(text)
		words = append(words, word)
	}
	return words
}

// Cut returns the first word as [Split] does, and what follows the space after it.
func Cut(text string) (word, rest string) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	if text == "" {
		return "", ""
	}
	quoted, rest := cutQuoted(text)
	end := strings.IndexFunc(rest, unicode.IsSpace)
	if end < 0 {
		end = len(rest)
	}
	return quoted + rest[:end], strings.TrimLeftFunc(rest[end:], unicode.IsSpace)
}

// cutQuoted takes a quoted part off the front of text, if there is one. A
// backslash escapes only the quote.
func cutQuoted(text string) (quoted, rest string) {
	quote := text[:1]
	if quote != `"` && quote != `'` {
		return "", text
	}
	for i := 1; i < len(text); i++ {
		if text[i] == quote[0] && text[i-1] != '\\' {
			return strings.ReplaceAll(text[1:i], `\`+quote, quote), text[i+1:]
		}
	}
	return "", text
}

// Quote returns words as a shell must be given them. They cannot hold NUL.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
