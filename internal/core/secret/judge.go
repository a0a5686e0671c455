package secret

import (
	"slices"
	"strings"
)

// place says how likely it is that what follows a name is a value, and not code or prose.
type place int

const (
	// nowhere is no place for a value.
	nowhere place = iota
	// inProse follows the name after a blank, or in another loose way.
	inProse
	// inCode is assigned without quotes, and so may be an expression.
	inCode
	// alone has its line to itself after a colon. That is YAML, or else the type of a field.
	alone
	// configured is where configuration files and command lines have values without quotes.
	configured
	// quoted is a string.
	quoted
)

const (
	// receivers start expressions such as "self.password".
	receivers = "self this cls os env process config cfg conf settings args opts options params props req request ctx form data body " +
		"user account creds credentials secrets vars var local module input values state"
	// keywords are what code and schemas have in the place of a value.
	keywords = "true false none null nil undefined yes string str text bytes boolean bool number object unknown required optional hidden " +
		"secretstr secretstring securestring varchar prompt include omit same-origin"
	// variableWords make up the names of variables that hold a secret.
	variableWords = "password passwd passphrase pass pwd pw secret token key auth credential credentials cred creds hash hashed value input " +
		"db database mysql sql pg postgres redis smtp mail ftp ssh api access private client server app admin root user new old my the"
	// proseWords show that several words are a sentence.
	proseWords = "a an the is are be was must should not no your you to of or and for in at with if enter invalid wrong incorrect " +
		"password passwords new confirm forgot reset change required"
)

// isSecret judges the value that is given to a name.
func isSecret(name string, k kind, value string, p place) bool {
	switch {
	case p == nowhere, len(value) < 3, len(value) < 4 && p != quoted:
		return false
	case isPath(value), isURL(value), isReference(value, p), strings.Trim(value, "*.xX•…") == "":
		return false
	case isAmong(strings.ToLower(value), keywords), strings.HasPrefix(value, "--"):
		return false
	case p <= inCode && strings.Contains(strings.TrimRight(value, "="), "="):
		return false
	case strings.Contains(value, " "):
		isChosen := k == password || isAllCaps(name) && strings.Contains(name, "SECRET")
		isMessage := isProse(value) && (!isAllCaps(name) || isUpper(value[0]))
		return isChosen && p >= alone && !isMessage && !strings.ContainsAny(value, "({")
	case p != quoted && isExpression(value, p):
		return false
	case k == password:
		return isPassword(name, value, p)
	}
	return isKey(name, k, value, p)
}

// isPassword judges a single word that is given to a password's name.
func isPassword(name, value string, p place) bool {
	if p >= alone {
		// A constant such as PASSWORD = "password" names a field, and "password": "Password" is a label.
		namesItself := p != configured && isPlainWords(value) && strings.EqualFold(value, name)
		namesAnother := p != configured && isPlainWords(value) && strings.Contains(value, "_") && IsName(value)
		isInUsage := isAllCaps(value) && isPlainWords(value) && IsName(value)
		return !namesItself && !namesAnother && !isInUsage
	}
	if len(value) < 6 || isNumber(value) && p == inProse {
		return false
	}
	if isIdentifier(value) {
		isName := IsName(value) && isPlainWords(strings.TrimRight(value, "0123456789")) && !hasDigit(value[:len(value)-1])
		return hasDigit(value) && !isName && !isTechnicalTerm(value)
	}
	return hasDigit(value) || strings.ContainsAny(strings.TrimRight(value, "!?"), "!@#$%^&")
}

// isKey judges the value of a name that is no password's.
func isKey(name string, k kind, value string, p place) bool {
	switch {
	case isNumber(value) && len(value) < 20, isTechnicalTerm(value), strings.EqualFold(value, name):
		return false
	case k == vague && p != quoted && containsAny(value, "(", "*", "&&"):
		return false
	case p <= inCode && IsName(value) && !isAllLower(value) && !hasDigit(strings.TrimRight(value, "0123456789")):
		return false
	case len(value) >= shortestKey && hasDigit(value), len(value) >= 20 && looksRandom(value):
		return true
	case k == vague:
		return p >= configured && (len(value) >= 10 && looksRandom(value) || len(value) >= 24 && hasLongWord(value))
	case p < alone:
		return len(value) >= 12 && countDigits(value) >= 4
	case len(value) < shortestPassword || isStandIn(value):
		return false
	case hasDigit(value) || p == configured:
		return true
	}
	// What is left has no digit. Several words are likely the name of a field or a resource, such as "access_token".
	if len(wordsOf(value)) > 1 && isPlainWords(value) {
		return len(value) >= 12 && !IsName(value) || len(value) >= shortestKey && isAllCaps(name) && !isIdentifier(value)
	}
	return len(value) >= 12 || strings.Contains(strings.ToLower(name), "secret") || isUnpronounceable(value)
}

// isTechnicalTerm is for names with digits, such as "Uint8Array" or "sha256_digest".
func isTechnicalTerm(value string) bool {
	lower := strings.ToLower(value)
	if !hasAnyPrefix(lower, "uint", "int", "utf", "sha", "md5", "base64", "b64", "ed25519", "x509", "aes", "rsa", "pbkdf2", "argon2", "oauth2") {
		return false
	}
	number := strings.TrimLeft(lower, "abcdefghijklmnopqrstuvwxyz-")
	digits := span(number, isDigit)
	return isAmong(number[:digits], "1 2 5 8 16 32 64 128 256 509 512 25519") && !hasDigit(number[digits:])
}

func isProse(value string) bool {
	return anyAmong(strings.Fields(strings.ToLower(strings.Trim(value, ".:!?"))), proseWords) || strings.ContainsAny(value, "+=")
}

// isPassphrase reports whether text is a few words in lower case that make no sentence.
func isPassphrase(text string) bool {
	return strings.Count(text, " ") >= 2 && consistsOf(text, func(c byte) bool { return isLower(c) || c == ' ' }) && !isProse(text)
}

// isReference reports whether a value only points to a secret: a variable, a template's field, or a mask.
func isReference(value string, p place) bool {
	switch {
	case hasAnyPrefix(value, "${", "$(", "{{", "#{", "<%", "%(", "[redacted", MaskStart, "!vault", "!secret", "!Ref", "!Sub", "!ENV"):
		return true
	case value == "[secret", strings.Trim(value, "%sv:?…") == "", strings.Contains(value, "${") && strings.Contains(value, "}"):
		return true
	case len(value) > 2 && isAmong(value[:1]+value[len(value)-1:], "<> {} [] %% @@"):
		return !hasDigit(value) || value[0] != '{' && isPlainWords(strings.Trim(value, "<>[]%@0123456789"))
	case strings.HasPrefix(value, "$"):
		return isVariable(value[1:], p)
	}
	return false
}

// isVariable tells what follows the "$" of a variable from the rest of a password that starts with "$".
func isVariable(text string, p place) bool {
	name := text[:span(text, isIdentifierByte)]
	rest := text[len(name):]
	switch {
	case isNumber(name) && len(name) <= 2 && len(rest) <= 1:
		return true
	case !isIdentifier(name):
		return false
	case hasAnyPrefix(rest, "->", "[", "(", "::", "/") || name == "env":
		return true
	case isAllCaps(name) && isPlainWords(strings.TrimRight(name, "0123456789")), isAllCaps(name) && strings.Contains(name, "_"):
		return !strings.ContainsAny(rest, "!#%^&*")
	case strings.Trim(rest, ".") != "" && !isIdentifier(rest[1:]):
		return false
	case hasDigit(text[:len(text)-1]):
		return false
	}
	if p <= inCode && !hasDigit(text) || len(text) < 4 || strings.Contains(text, "_") {
		return true
	}
	return !slices.ContainsFunc(wordsOf(text), func(word string) bool { return !isAmong(word, variableWords) })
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
		return p < alone || isClosed || len(parts) > 1 || p == alone && !hasDigit(value)
	}
	if len(parts) == 1 || strings.Trim(rest, "!?") != "" {
		return false
	}
	last := parts[len(parts)-1]
	switch {
	case p >= alone && countDigits(last) > 1 && !isTechnicalTerm(last):
		return false
	case isAmong(strings.ToLower(parts[0]), receivers):
		return true
	case p == configured, p == alone && hasDigit(last) && kindOf(last) == password:
		return false
	case IsName(last) && (!hasDigit(last[:len(last)-1]) || kindOf(last) == vague) || isTechnicalTerm(parts[0]) || isAmong(strings.ToLower(last), keywords):
		return true
	}
	return p < alone && !hasDigit(chain[:len(chain)-1])
}
