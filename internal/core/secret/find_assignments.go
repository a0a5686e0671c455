package secret

import "strings"

const (
	// longestName and longestGap bound the search around a name, and longestRetried a value that is searched for further names.
	// Without them, a long line would take quadratic time.
	longestName    = 100
	longestGap     = 200
	longestRetried = 256
)

// signs can stand between a name and its value. Of two that start alike, the longer comes first.
var signs = []string{"===", "==", "!==", "!=", ":=", "?=", "=>", "<-", "||", "??", "?:", "or ", "is ", ":-", ":", "=", "(", ",", ">", "|"}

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
	isVerb := strings.EqualFold(a.name, "pass") && (sign == " " || sign == "is ")
	if sign == "" || isTestResult || isVerb {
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
		return at + len(wordUpTo(value, ""))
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
	for _, known := range signs {
		if !strings.HasPrefix(a.after[at:], known) {
			continue
		}
		at += len(known)
		if strings.HasPrefix(a.after[at:], "** ") { // Markdown has "**Password:** x".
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
	length := span(text[at:min(len(text), at+longestName)], func(c byte) bool {
		return isIdentifierByte(c) || strings.ContainsRune("&?[]", rune(c))
	})
	if length == 0 || !strings.HasPrefix(text[at+length:], " = ") {
		return 0
	}
	return at + length + 1
}
