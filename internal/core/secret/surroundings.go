package secret

import "strings"

// leadOf reports whether a name starts its line, but for a bullet, a comment sign or what grep, diff and
// "cat -n" put there. The lead is its indentation, with the start of a dotted name.
func leadOf(before string) (lead string, startsLine bool) {
	if len(before) > longestGap {
		return "", false
	}
	colon := strings.LastIndexByte(before, ':')
	if colon >= 0 && !strings.Contains(before[:colon], " ") {
		before = before[colon+1:]
	}
	number, rest, found := strings.Cut(before, "\t")
	if found && number != "" && isNumber(number) {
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
	isCapitalized := isUpper(a.name[0]) && !isAllCaps(a.name)
	return strings.Contains(next, "=") || isCapitalized && strings.HasSuffix(value, ";")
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
		followsLogin := count > 1 && words[count-2] == "login"
		return followsLogin || isAmong(words[count-1], "ENV setenv SetEnv setx")
	}
	return lead == "" && startsLine && len(strings.Fields(a.after)) == 1 && !isUpper(a.name[0])
}
