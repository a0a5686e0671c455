package secret

import (
	"slices"
	"strings"
)

// readValue returns the value with which text starts, its offset in text, and what kind of place that is.
func (f *finder) readValue(a assignment, sign, text string) (value string, offset int, p place) {
	value, offset, isQuoted := readQuoted(text)
	if !isQuoted {
		value, p = f.readUnquoted(a, sign, text)
		return value, 0, p
	}
	if hasAnyPrefix(value, ", ", ")", " + ", ");") { // The quote ends a string, as in ask("Password:", x).
		return "", 0, nowhere
	}
	return value, offset, placeOfQuoted(a, sign)
}

// readUnquoted is [finder.readValue] for a value without quotes, where the syntax around it decides where it ends.
func (f *finder) readUnquoted(a assignment, sign, text string) (string, place) {
	// A tight sign has no blank on either side.
	isTight := strings.HasPrefix(a.after, sign) && len(a.after) == len(sign)+len(text)
	isTightEquals := isTight && sign == "="
	isOption := strings.HasPrefix(a.name, "-")
	lead, startsLine := leadOf(a.before)
	isUnindented := startsLine && lead == ""
	looksLikeSetting := isAllCaps(a.name) || isOption || isUnindented
	switch {
	case sign == ">" && isTight && a.kind != vague:
		return readElementText(text)
	case sign == ":-" && strings.HasSuffix(a.before, "${"): // A shell's variable has a default.
		return wordUpTo(text, "}"), configured
	case isTightEquals && isInConnectionString(a, text):
		return readConnectionValue(text), configured
	case isTightEquals && hasAnySuffix(a.before, "?", "&"): // The name is in the query of a URL.
		return wordUpTo(text, "&#<>)"+quotes), configured
	case isTightEquals && (looksLikeSetting || isInOption(a.before)):
		return withoutEnclosure(wordUpTo(text, ""), a.before), configured
	case sign == " " && (isOption || isDirective(a, lead, startsLine)):
		return strings.TrimSuffix(wordUpTo(text, quotes), ";"), configured
	case sign == " " || sign == "is " || sign == "|":
		return strings.TrimRight(wordUpTo(text, quotes), ".,;)"), inProse
	case !slices.Contains([]string{":", "=", ":=", "?=", "=>"}, sign):
		return "", nowhere
	}
	if startsLine {
		if value, p := f.readRestOfLine(lead, a.name, sign, text); p != nowhere {
			return value, p
		}
	}
	return readCodeValue(text), inCode
}

// readElementText reads what follows a tag such as <password>, if a closing tag ends it.
func readElementText(text string) (string, place) {
	value, _, _ := strings.Cut(text[:min(len(text), longestRetried)], "<")
	if !strings.HasPrefix(text[len(value):], "</") {
		return "", nowhere
	}
	return value, configured
}

// readRestOfLine reads a value that has the rest of its line to itself, as in INI, properties and YAML files.
func (f *finder) readRestOfLine(lead, name, sign, text string) (string, place) {
	rest, _, _ := strings.Cut(text, " #")
	rest = strings.TrimSpace(rest)
	isProperty := strings.HasSuffix(lead, ".") && !isMemberAccess(lead+name)
	if sign == "=" && (f.inSection || isProperty) {
		return rest, configured
	}
	endsAsCode := hasAnySuffix(rest, ",", ";", "{", "(", "[")
	isOneValue := !strings.Contains(rest, " ") || isPassphrase(rest)
	if sign == ":" && !endsAsCode && isOneValue {
		return rest, alone
	}
	return "", nowhere
}

// readCodeValue returns the word with which text starts, without the punctuation of the code around it.
func readCodeValue(text string) string {
	value := wordUpTo(text, ",;<"+quotes)
	if first, others, _ := strings.Cut(value, "&"); strings.Contains(others, "=") {
		value = first
	}
	if !strings.ContainsAny(value, "([{") {
		value = strings.TrimRight(value, ")]}.:")
	}
	return value
}

// placeOfQuoted tells a string that is given to a name from one that merely follows it, as in a list of fields.
func placeOfQuoted(a assignment, sign string) place {
	switch sign {
	case "(":
		if words := wordsOf(a.name); len(words) > 1 && isAmong(words[0], "set with") {
			return quoted
		}
		return inProse
	case ",":
		call, isFirst := strings.CutSuffix(strings.TrimRight(nearEnd(a.before), `"'\ `), "(")
		if !isFirst {
			return nowhere
		}
		if isAllCaps(a.name) || hasAnySuffix(strings.ToLower(call), "define", "set", "put", "property", "setenv") {
			return quoted
		}
		return inProse
	case ">":
		return nowhere
	case "or ":
		if !hasAnyPrefix(a.after, `")`, `')`, `"]`, `']`, " ") {
			return nowhere
		}
	case "==", "===", "!=", "!==", "is ", "|":
		return inProse
	}
	return quoted
}

// readQuoted returns the content of the string with which text starts, and its offset in text.
// The quotes may be escaped, as in JSON inside JSON.
func readQuoted(text string) (value string, offset int, found bool) {
	// Python, SQL and C# put a letter or a sign before some strings.
	hasPrefix := len(text) > 1 && strings.ContainsRune("bruN@", rune(text[0])) && isQuote(text[1])
	if hasPrefix {
		offset = 1
	}
	escapes := span(text[offset:], func(c byte) bool { return c == '\\' })
	offset += escapes
	if offset == len(text) || !isQuote(text[offset]) {
		return "", 0, false
	}
	quote := text[offset]
	if hasAnyPrefix(text[offset:], `"""`, `'''`) {
		offset += 2
	}
	offset++
	for at := offset; at < len(text); at++ {
		if text[at] == quote {
			return text[offset:max(at-escapes, offset)], offset, true
		}
		if text[at] == '\\' && escapes == 0 {
			at++
		}
	}
	return text[offset:], offset, true
}

// readConnectionValue returns the value with which text starts. It may have blanks, or stand in braces.
func readConnectionValue(text string) string {
	text = text[:min(len(text), longestRetried)]
	inner, _, closes := strings.Cut(text, "};")
	if closes && strings.HasPrefix(text, "{") && strings.Contains(inner, ";") {
		return inner + "}"
	}
	value := text[:span(text, func(c byte) bool { return c != ';' && !isQuote(c) })]
	if !strings.HasPrefix(text[len(value):], ";") {
		value, _, _ = strings.Cut(value, " ")
	}
	return value
}

// withoutEnclosure cuts a value at the quote that closes the string in which its name stands, and drops what ends an argument.
func withoutEnclosure(value, before string) string {
	if strings.ContainsAny(nearEnd(before), quotes) {
		value = value[:span(value, func(c byte) bool { return !isQuote(c) })]
	}
	value = strings.TrimRight(value, `,;\`)
	if strings.Contains(nearEnd(before), "(") {
		value = strings.TrimRight(value, ")")
	}
	return value
}
