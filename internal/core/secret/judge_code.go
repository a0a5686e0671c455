package secret

import (
	"slices"
	"strings"
)

// isReference reports whether a value only points to a secret: a variable, a template's field, or a mask.
func isReference(value string, p place) bool {
	isFormat := strings.Trim(value, "%sv:?…") == ""
	isInterpolated := strings.Contains(value, "${") && strings.Contains(value, "}")
	switch {
	case hasAnyPrefix(value, "${", "$(", "{{", "#{", "<%", "%(", "[redacted", maskStart, "!vault", "!secret", "!Ref", "!Sub", "!ENV"):
		return true
	case value == "[secret", isFormat, isInterpolated:
		return true
	case isEnclosed(value):
		isNumberedField := value[0] != '{' && isPlainWords(strings.Trim(value, "<>[]%@0123456789"))
		return !hasDigit(value) || isNumberedField
	case strings.HasPrefix(value, "$"):
		return isVariable(value[1:], p)
	}
	return false
}

// isEnclosed reports whether a value stands between the marks of a template's field, as in "<password>".
func isEnclosed(value string) bool {
	if len(value) <= 2 {
		return false
	}
	ends := value[:1] + value[len(value)-1:]
	return isAmong(ends, "<> {} [] %% @@")
}

// isVariable tells what follows the "$" of a variable from the rest of a password that starts with "$".
func isVariable(text string, p place) bool {
	name := text[:span(text, isIdentifierByte)]
	rest := text[len(name):]
	isPositional := isNumber(name) && len(name) <= 2 && len(rest) <= 1
	switch {
	case isPositional:
		return true
	case !isIdentifier(name):
		return false
	case hasAnyPrefix(rest, "->", "[", "(", "::", "/") || name == "env":
		return true
	case isEnvironmentName(name):
		return !strings.ContainsAny(rest, "!#%^&*")
	case strings.Trim(rest, ".") != "" && !isIdentifier(rest[1:]):
		return false
	case hasDigitBeforeEnd(text):
		return false
	case p.mayBeCode() && !hasDigit(text), len(text) < 4, strings.Contains(text, "_"):
		return true
	}
	return !slices.ContainsFunc(wordsOf(text), func(word string) bool { return !isAmong(word, variableWords) })
}

// isEnvironmentName is for a name such as "PASSWORD2" or "DB_PW".
func isEnvironmentName(name string) bool {
	return isAllCaps(name) && (isPlainWords(withoutFinalDigits(name)) || strings.Contains(name, "_"))
}

// isExpression reports whether a value without quotes is code, such as "user.password" or "read(path)".
func isExpression(value string, p place) bool {
	value = strings.TrimLeft(value, "&*!@:")
	chain := value[:span(value, func(c byte) bool { return isIdentifierByte(c) || c == '.' })]
	rest := value[len(chain):]
	if chain == "" {
		return p != configured && hasAnyPrefix(value, "(", "[", "{", "<")
	}
	parts := strings.Split(chain, ".")
	if slices.ContainsFunc(parts, func(part string) bool { return !isIdentifier(part) }) {
		return false
	}
	if hasAnyPrefix(rest, "(", "[", "{", "<", "->", "::", "?.", "!(") {
		isClosed := hasAnySuffix(rest, ")", "]", "}", ">", "(") || strings.ContainsAny(rest, `"'`)
		isTypeOfField := p == alone && !hasDigit(value)
		return p.mayBeCode() || isClosed || len(parts) > 1 || isTypeOfField
	}
	if len(parts) == 1 || strings.Trim(rest, "!?") != "" {
		return false
	}
	return isSelector(parts, p)
}

// isSelector tells code such as "user.password" from a password with dots, given the parts between the dots.
func isSelector(parts []string, p place) bool {
	first := parts[0]
	last := parts[len(parts)-1]
	endsInName := IsName(last) && (!hasDigitBeforeEnd(last) || kindOf(last) == vague)
	switch {
	case !p.mayBeCode() && countDigits(last) > 1 && !isTechnicalTerm(last):
		return false
	case isAmong(strings.ToLower(first), receivers):
		return true
	case p == configured, p == alone && hasDigit(last) && kindOf(last) == password:
		return false
	case endsInName, isTechnicalTerm(first), isAmong(strings.ToLower(last), keywords):
		return true
	}
	return p.mayBeCode() && !hasDigitBeforeEnd(strings.Join(parts, "."))
}
