package written

import (
	"slices"
	"strings"
)

const whitespace = " \t\r\n"

// isExample reports whether what follows text is shown, rather than meant.
func isExample(text string) bool {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	return IsQuoted(text) || MidSentence(text) && hasCue(line)
}

// hasCue reports whether a line has one of the words that introduce an example.
func hasCue(line string) bool {
	return containsAny(line, "example", "e.g.", "such as", "like ", "like:", "would", "might", "could", "syntax", "looks", "format:")
}

// announces reports whether a line says what the model is about to do.
func announces(line string) bool {
	line = strings.ReplaceAll(line, "’", "'")
	shows := containsAny(line, "show", "quote", "explain", "illustrat", "demonstrat")
	return !shows && containsAny(line, "i will ", "i'll ", "let me ", "let's ", "i need to ", "i am going to ", "i'm going to ")
}

func containsAny(line string, phrases ...string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
}

// lastLine returns the last line that is not blank.
func lastLine(text string) string {
	text = strings.TrimRight(text, whitespace)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// MidSentence reports whether text breaks off after a word and a space, or at
// a sign that opens something.
func MidSentence(text string) bool {
	word, spaced := strings.CutSuffix(text, " ")
	afterWord := spaced && strings.TrimRight(word, ".!?\n ") == word
	afterOpeningSign := strings.TrimRight(text, "*_[(<=/|") != text
	return afterWord || afterOpeningSign
}

// IsQuoted reports whether what follows text is inside a code block, a code
// span or quotation marks.
func IsQuoted(text string) bool {
	line := text[strings.LastIndexByte(text, '\n')+1:]
	inFence := strings.Count(text, "```")%2 == 1 || strings.Count(text, "~~~")%2 == 1
	indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	inSpan := strings.Count(strings.ReplaceAll(line, "```", ""), "`")%2 == 1
	afterDoubleQuote := strings.HasSuffix(line, `"`) && strings.Count(line, `"`)%2 == 1
	inCode := inFence || indented || inSpan
	inQuotation := afterDoubleQuote || strings.HasSuffix(line, " '") || strings.HasSuffix(line, "(") || strings.HasPrefix(line, ">")
	return inCode || inQuotation
}
