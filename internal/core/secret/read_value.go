package secret

import "strings"

// readValue returns the value with which text starts, its offset in text, and what kind of place that is.
func (f *finder) readValue(a assignment, sign, text string) (value string, offset int, p place) {
	if value, offset, isQuoted := readQuoted(text); isQuoted {
		if hasAnyPrefix(value, ", ", ")", " + ", ");") { // The quote ends a string, as in ask("Password:", x).
			return "", 0, nowhere
		}
		return value, offset, placeOfQuoted(a, sign)
	}
	upTo := func(ends string) string {
		return text[:span(text, func(c byte) bool { return !isBlank(c) && !strings.ContainsRune(ends, rune(c)) })]
	}
	isTight := strings.HasPrefix(a.after, sign) && len(a.after) == len(sign)+len(text)
	isOption := strings.HasPrefix(a.name, "-")
	lead, startsLine := leadOf(a.before)
	switch {
	case sign == ">" && isTight && a.kind != vague:
		value, _, _ = strings.Cut(text[:min(len(text), longestRetried)], "<")
		if strings.HasPrefix(text[len(value):], "</") {
			return value, 0, configured
		}
		return "", 0, nowhere
	case sign == ":-" && strings.HasSuffix(a.before, "${"):
		return upTo("}"), 0, configured
	case sign == "=" && isTight && isInConnectionString(a, text):
		return readConnectionValue(text), 0, configured
	case sign == "=" && isTight && hasAnySuffix(a.before, "?", "&"):
		return upTo("&#\"'`<>)"), 0, configured
	case sign == "=" && isTight && (isAllCaps(a.name) || isOption || startsLine && lead == "" || isInOption(a.before)):
		return withoutEnclosure(upTo(""), a.before), 0, configured
	case sign == " " && (isOption || isDirective(a, lead, startsLine)):
		return strings.TrimSuffix(upTo("\"'`"), ";"), 0, configured
	case sign == " " || sign == "is " || sign == "|":
		return strings.TrimRight(upTo("\"'`"), ".,;)"), 0, inProse
	case sign != ":" && sign != "=" && sign != ":=" && sign != "?=" && sign != "=>":
		return "", 0, nowhere
	}
	if startsLine {
		rest, _, _ := strings.Cut(text, " #")
		rest = strings.TrimSpace(rest)
		switch {
		case sign == "=" && (f.inSection || strings.HasSuffix(lead, ".") && !isMemberAccess(lead+a.name)):
			return rest, 0, configured
		case hasAnySuffix(rest, ",", ";", "{", "(", "["):
		case sign == ":" && (!strings.Contains(rest, " ") || isPassphrase(rest)):
			return rest, 0, alone
		}
	}
	value = upTo(",;<\"'`")
	if first, others, _ := strings.Cut(value, "&"); strings.Contains(others, "=") {
		value = first
	}
	if !strings.ContainsAny(value, "([{") {
		value = strings.TrimRight(value, ")]}.:")
	}
	return value, 0, inCode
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
	if len(text) > 1 && strings.ContainsRune("bruN@", rune(text[0])) && isQuote(text[1]) {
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

// leadOf reports whether a name starts its line, but for a bullet, a comment sign or what grep, diff and
// "cat -n" put there. The lead is its indentation, with the start of a dotted name.
func leadOf(before string) (lead string, startsLine bool) {
	if len(before) > longestGap {
		return "", false
	}
	if at := strings.LastIndexByte(before, ':'); at >= 0 && !strings.Contains(before[:at], " ") {
		before = before[at+1:]
	}
	if number, rest, found := strings.Cut(before, "\t"); found && number != "" && isNumber(number) {
		before = rest
	}
	dotted := strings.TrimLeft(before, " \t-+#>*")
	if dotted != "" {
		isDotted := consistsOf(dotted, func(c byte) bool { return isNameByte(c) || c == '.' })
		return before, isDotted && strings.HasSuffix(dotted, ".")
	}
	if strings.TrimSpace(before) != "" && len(before) <= 2 {
		return "", true
	}
	return before, true
}

// isMemberAccess tells "self.password" from the name of a property, such as "spring.datasource.password".
func isMemberAccess(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	return isBlank(name[0]) || isAmong(first, receivers) || strings.Count(name, ".") < 2
}

// isInConnectionString reports whether text is the value of a part of "Server=db;Pwd=x;".
func isInConnectionString(a assignment, text string) bool {
	nearby := nearEnd(a.before)
	if strings.HasSuffix(strings.TrimSuffix(nearby, " "), ";") && strings.Contains(nearby, "=") {
		return isUpper(a.name[0]) || strings.HasSuffix(nearby, ";")
	}
	value := text[:span(text[:min(len(text), longestRetried)], func(c byte) bool { return !isBlank(c) })]
	_, next, _ := strings.Cut(value, ";")
	return strings.Contains(next, "=") || isUpper(a.name[0]) && !isAllCaps(a.name) && strings.HasSuffix(value, ";")
}

// readConnectionValue returns the value with which text starts. It may have blanks, or stand in braces.
func readConnectionValue(text string) string {
	text = text[:min(len(text), longestRetried)]
	if inner, _, closes := strings.Cut(text, "};"); closes && strings.HasPrefix(text, "{") && strings.Contains(inner, ";") {
		return inner + "}"
	}
	value := text[:span(text, func(c byte) bool { return c != ';' && !isQuote(c) })]
	if !strings.HasPrefix(text[len(value):], ";") {
		value, _, _ = strings.Cut(value, " ")
	}
	return value
}

// isInOption reports whether a name is the end of one such as "-Dspring.datasource.password", or follows the
// other parts of "host=db user=app password=x".
func isInOption(before string) bool {
	before = nearEnd(before)
	dotted := before[strings.LastIndexAny(before, " \t")+1:]
	if strings.HasPrefix(dotted, "-") || strings.HasSuffix(dotted, "=") {
		return true
	}
	if dotted != "" && !strings.HasSuffix(dotted, ".") {
		return false
	}
	words := strings.Fields(strings.TrimSuffix(before, dotted))
	if len(words) == 0 {
		first, _, _ := strings.Cut(dotted, ".")
		return before == dotted && !isAmong(first, receivers)
	}
	last := words[len(words)-1]
	isPair := strings.Contains(last, "=") && isAlphanumeric(last[len(last)-1])
	return isPair || isAmong(last, "export set env -e --env --set")
}

// isDirective reports whether a name and a blank set a value, as in redis.conf, .netrc or a Dockerfile.
func isDirective(a assignment, lead string, startsLine bool) bool {
	if isAmong(strings.ToLower(a.name), "requirepass masterauth rootpw bindpw auth_pass wpa-psk") {
		return startsLine || hasAnySuffix(strings.ToLower(nearEnd(a.before)), "set ")
	}
	words := strings.Fields(nearEnd(a.before))
	if count := len(words); count > 0 {
		return isAmong(words[count-1], "ENV setenv SetEnv setx") || count > 1 && words[count-2] == "login"
	}
	return lead == "" && startsLine && len(strings.Fields(a.after)) == 1 && !isUpper(a.name[0])
}

// withoutEnclosure cuts a value at the quote that closes the string in which its name stands, and drops what ends an argument.
func withoutEnclosure(value, before string) string {
	if strings.ContainsAny(nearEnd(before), "\"'`") {
		value = value[:span(value, func(c byte) bool { return !isQuote(c) })]
	}
	value = strings.TrimRight(value, `,;\`)
	if strings.Contains(nearEnd(before), "(") {
		value = strings.TrimRight(value, ")")
	}
	return value
}
