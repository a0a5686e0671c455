package written

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/phrase"
)

const whitespace = " \t\r\n"

// introduction is what the words before a call say of it.
type introduction int

const (
	neutral introduction = iota
	// announced is a call that the model says it is about to make.
	announced
	// doubtful is a call after a word that can introduce an example, but has other uses too.
	doubtful
	// shown is an example or a quotation.
	shown
)

// introductionOf goes by the last sentence before a call. One that has ended does not lead into the call, and so says little of it.
func introductionOf(before string) introduction {
	line := strings.ReplaceAll(strings.ToLower(lastLine(before)), "’", "'")
	sentence := lastSentence(line)
	leadsIn := !hasSuffix(sentence, ".", "!", "?") || strings.HasSuffix(sentence, "e.g.")
	words := " " + strings.Trim(sentence, "#*:.-_ ")
	offersExample := hasSuffix(words, " is an example", "'s an example", " give an example", " show an example", " you an example")
	switch {
	case offersExample || strings.HasPrefix(words, " for example") && leadsIn:
		return shown
	case announces(sentence), sentence == "action:":
		return announced
	case leadsIn && introducesExample(words):
		return shown
	case leadsIn && hasCue(words):
		return doubtful
	case announces(line):
		return announced
	}
	return neutral
}

// introducesExample takes a sentence in lower case, with a space before it and without its last sign.
func introducesExample(words string) bool {
	isHeading := slices.Contains([]string{" example", " examples", " format", " syntax"}, words)
	quotes := hasSuffix(words, " says", " contains", " shows", " writes", " wrote", " emits", " emitted", " sends", " sent", " replied")
	describes := hasSuffix(words, "look like", "looks like", "look like this", "looks like this", "this format", "following format",
		"format is", "syntax is", " for example", " for instance", " e.g", " such as", "not run this", "n't run this")
	// Those endings say nothing in a sentence such as "Checking what the file contains".
	isLookup := strings.Contains(words, " what ") && !phrase.AnyIn(words, "is what ", "'s what ")
	isSupposed := phrase.AnyIn(words, "for example,", "for instance,", "is an example ", "'s an example ", "example call", "example tool call",
		"you would", "model would", "call would")
	return isHeading || isSupposed || (quotes || describes) && !isLookup
}

// hasCue reports whether a sentence has one of the words that can introduce an example.
func hasCue(words string) bool {
	return phrase.AnyIn(words, "example", "e.g", "such as", " like", "would", "might", "could", "syntax", "looks", "format", "show", "explain")
}

// announces reports whether a text says what the model is about to do.
func announces(text string) bool {
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	shows := phrase.AnyIn(text, "show", "quote", "explain", "illustrat", "demonstrat", "give you", "i will not ")
	return !shows && phrase.AnyIn(text, "i will ", "i'll ", "let me ", "let's ", "i need to ", "i am going to ", "i'm going to ")
}

// pointsBack reports whether the text after a call starts by calling it an example.
func pointsBack(rest string) bool {
	line, _, _ := strings.Cut(strings.ToLower(rest), "\n")
	sentence, _, _ := strings.Cut(line, ". ")
	return phrase.AnyIn(sentence, "is how a call", "is how a tool", "is an example of", "is just an example", "in this example", "the example above")
}

func startsSentence(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(first)
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func lastSentence(line string) string {
	start := 0
	for _, end := range []string{". ", "! ", "? "} {
		if at := strings.LastIndex(line, end); at >= 0 && !strings.HasSuffix(line[:at], "e.g") {
			start = max(start, at+len(end))
		}
	}
	return line[start:]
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
	var block codeBlock
	for line := range strings.Lines(text) {
		block.add(line)
	}
	line := text[strings.LastIndexByte(text, '\n')+1:]
	indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	inSpan := strings.Count(strings.ReplaceAll(line, fence, ""), "`")%2 == 1
	afterDoubleQuote := strings.HasSuffix(line, `"`) && strings.Count(line, `"`)%2 == 1
	inCode := block.isOpen() || indented || inSpan
	inQuotation := afterDoubleQuote || strings.HasSuffix(line, " '") || strings.HasSuffix(line, "(") || strings.HasPrefix(line, ">")
	return inCode || inQuotation
}

// codeBlock follows the lines of a text. It holds the fence of the block of code that is open, or "".
type codeBlock string

func (b *codeBlock) isOpen() bool { return *b != "" }

func (b *codeBlock) add(line string) {
	line = strings.Trim(line, whitespace)
	if b.isOpen() {
		// Models also put the closing fence at the end of the last line, or go on after it.
		if strings.HasPrefix(line, string(*b)) || *b == fence && strings.Count(line, fence) == 1 && strings.HasSuffix(line, fence) {
			*b = ""
		}
		return
	}
	if strings.HasPrefix(line, "~~~") && isLabel(strings.TrimLeft(line, "~")) {
		*b = "~~~"
		return
	}
	before, after, found := strings.Cut(line, fence)
	label := strings.TrimLeft(after, "`")
	if found && !strings.Contains(label, fence) && (before == "" || isLabel(label)) {
		*b = codeBlock(fence + after[:len(after)-len(label)])
	}
}

// isLabel reports whether text is empty, or could name the language of a block of code.
func isLabel(text string) bool { return strings.TrimLeftFunc(text, isNameRune) == "" }
