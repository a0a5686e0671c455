package secret

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// longestName and longestGap bound the search around a name, and longestRetried a value that is searched for further names.
	// Without them, a long line would take quadratic time.
	longestName    = 100
	longestGap     = 200
	longestRetried = 256
)

func isBlank(c byte) bool    { return c == ' ' || c == '\t' }
func isQuote(c byte) bool    { return c == '"' || c == '\'' || c == '`' }
func isNameByte(c byte) bool { return isIdentifierByte(c) || c == '-' }

// nearEnd returns as much of what stands before a name as is looked at.
func nearEnd(before string) string { return before[max(len(before)-longestGap, 0):] }

// assignment is a name of a secret in a line.
type assignment struct {
	name string
	kind kind
	// before and after are the rest of the line.
	before, after string
	// start is where the name is in the text.
	start int
}

// findAssignments finds what stands after a name such as "password", unless that is code or prose.
func (f *finder) findAssignments(start int, line string) {
	for at := 0; at < len(line); {
		length := span(line[at:], isNameByte)
		if length < 2 || length > longestName {
			at += max(length, 1)
			continue
		}
		a := assignment{name: line[at : at+length], before: line[:at], after: line[at+length:], start: start + at}
		a.kind = kindOf(a.name)
		if a.name == "PWD" && hasAnySuffix(a.before, ";", "; ") { // This is ODBC's, and not the shell's.
			a.kind = password
		}
		at += length
		if a.kind != ordinary {
			at += f.findValue(a)
		}
	}
}

// findValue searches what follows a name, and returns how much of that needs no further search.
func (f *finder) findValue(a assignment) int {
	end := a.start + len(a.name)
	if length := f.findPairedValue(a, end); length > 0 {
		return min(length, len(a.after))
	}
	sign, at := readSign(a)
	isTestResult := a.name == "PASS" && sign != "="
	if sign == "" || isTestResult {
		return 0
	}
	if sign == ":" && isAmong(a.after[at:], "| |- > >-") {
		f.findBlockValue(a, end+len(a.after))
		return 0
	}
	value, offset, place := f.readValue(a, sign, a.after[at:])
	at += offset
	if isSecret(a.name, a.kind, value, place) {
		f.add(a.start, end+at, len(value))
		return at + len(value)
	}
	if len(value) > longestRetried && place != quoted {
		return at + span(value, func(c byte) bool { return !isBlank(c) })
	}
	return 0
}

// readSign returns what joins a name to its value, and where in a.after the value starts.
func readSign(a assignment) (sign string, at int) {
	closing := span(a.after, func(c byte) bool { return isQuote(c) || strings.ContainsRune(`\])*`, rune(c)) })
	isString := closing > 0 && strings.ContainsAny(a.after[:closing], `"'`)
	if isString && !hasAnySuffix(a.before, `"`, `'`, ".", ":", "/") { // The name is only the last word of a sentence.
		return "", 0
	}
	at = closing + span(a.after[closing:], isBlank)
	at += typeLength(a.after[at:])
	for _, known := range []string{"===", "==", "!==", "!=", ":=", "?=", "=>", "<-", "||", "??", "?:", "or ", "is ", ":-", ":", "=", "(", ",", ">"} {
		if !strings.HasPrefix(a.after[at:], known) {
			continue
		}
		at += len(known)
		if strings.HasPrefix(a.after[at:], "** ") { // as in Markdown's "**Password:** x"
			at += 2
		}
		return known, at + span(a.after[at:], isBlank)
	}
	if closing == 0 && at > 0 {
		return " ", at
	}
	return "", 0
}

// typeLength returns the length of a type such as ": str " or "string " that stands between a name and "=".
func typeLength(text string) int {
	at := 0
	if strings.HasPrefix(text, ":") {
		at = 1 + span(text[1:], isBlank)
	}
	length := span(text[at:min(len(text), at+longestName)], func(c byte) bool { return isIdentifierByte(c) || strings.ContainsRune("&?[]", rune(c)) })
	if length == 0 || !strings.HasPrefix(text[at+length:], " = ") {
		return 0
	}
	return at + length + 1
}

// readValue returns the value with which text starts, its offset in text, and what kind of place that is.
func (f *finder) readValue(a assignment, sign, text string) (value string, offset int, p place) {
	if value, offset, isQuoted := readQuoted(text); isQuoted {
		return value, offset, placeOfQuoted(a, sign)
	}
	upTo := func(ends string) string {
		return text[:span(text, func(c byte) bool { return !isBlank(c) && !strings.ContainsRune(ends, rune(c)) })]
	}
	isTight := strings.HasPrefix(a.after, sign) && len(a.after) == len(sign)+len(text)
	isOption := strings.HasPrefix(a.name, "-")
	lead, startsLine := leadOf(a.before)
	switch {
	case sign == ">" && isTight:
		value, _, _ = strings.Cut(text[:min(len(text), longestRetried)], "<")
		if strings.HasPrefix(text[len(value):], "</") {
			return value, 0, configured
		}
		return "", 0, nowhere
	case sign == ":-" && strings.HasSuffix(a.before, "${"):
		return upTo("}"), 0, configured
	case sign == "=" && isTight && isInConnectionString(a, text):
		return upTo(";\"'`"), 0, configured
	case sign == "=" && isTight && hasAnySuffix(a.before, "?", "&"):
		return upTo("&#\"'`<>)"), 0, configured
	case sign == "=" && isTight && (isAllCaps(a.name) || isOption || startsLine && lead == "" || isInOption(a.before)):
		return withoutEnclosure(upTo(""), a.before), 0, configured
	case sign == " " && (isOption || isDirective(a, lead, startsLine)):
		return strings.TrimSuffix(upTo("\"'`"), ";"), 0, configured
	case sign == " " || sign == "is ":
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
	case "==", "===", "!=", "!==", "is ":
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

// leadOf reports whether a name starts its line, but for a bullet, a comment sign or what grep and diff
// put there. The lead is its indentation, with the start of a dotted name.
func leadOf(before string) (lead string, startsLine bool) {
	if len(before) > longestGap {
		return "", false
	}
	if at := strings.LastIndexByte(before, ':'); at >= 0 && !strings.Contains(before[:at], " ") {
		before = before[at+1:]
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

// valueField is what leads from a name to its value where the two are fields of their own.
var valueField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[\\"']*,?\s+(?:[+-]\s+)?|[\\"']+,)[\\"']*(?:Parameter)?[Vv]alue[\\"']* *[:=] *|` +
		`^</(?:name|key)>\s*<(?:value|string)>|^["']>|^["'] *\{\s*(?:(?:type|description|sensitive) *=.*\s*)*default *= *`)
})

// findPairedValue finds the value of a name that is itself a value, as in Kubernetes' "name" and "value", or in XML.
// The name ends at end. It returns how much it has read, which is nothing if there is no such pair.
func (f *finder) findPairedValue(a assignment, end int) int {
	field := strings.TrimRight(nearEnd(a.before), "-._abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	field = strings.ToLower(strings.TrimRight(field, `\"' :=>`))
	if !hasAnySuffix(field, "name", "key", "variable") {
		return 0
	}
	gap := valueField().FindString(f.text[end:min(len(f.text), end+longestGap)])
	if gap == "" {
		return 0
	}
	start := end + len(gap)
	value, offset, isQuoted := readQuoted(f.text[start:])
	if !isQuoted {
		value = f.text[start : start+span(f.text[start:], func(c byte) bool { return c > ' ' && !strings.ContainsRune("<,", rune(c)) })]
		if strings.Contains(nearEnd(a.before), "{") && !strings.Contains(value, "{") {
			value = strings.TrimRight(value, "}]")
		}
	}
	value, _, _ = strings.Cut(value, "\n")
	isLabel := strings.HasSuffix(gap, ">") && !strings.HasPrefix(gap, "<") && isPlainWords(value)
	if !isLabel && isSecret(a.name, a.kind, value, quoted) {
		f.add(a.start, start+offset, len(value))
	}
	return len(gap) + offset + len(value)
}

// findBlockValue finds the value in the line after YAML's "password: |", which ends at lineEnd.
func (f *finder) findBlockValue(a assignment, lineEnd int) {
	start := lineEnd + span(f.text[lineEnd:], func(c byte) bool { return c <= ' ' })
	value := f.text[start : start+span(f.text[start:], func(c byte) bool { return c >= ' ' })]
	if !strings.HasPrefix(value, "-----") && isSecret(a.name, a.kind, value, alone) {
		f.add(a.start, start, len(value))
	}
}
