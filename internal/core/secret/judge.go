package secret

import (
	"strings"

	"github.com/pith/pith/internal/base/phrase"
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

// mayBeCode reports whether a word in this place could as well be an expression or prose.
func (p place) mayBeCode() bool { return p <= inCode }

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
	case isPath(value), isURL(value), isReference(value, p), isBlankedOut(value):
		return false
	case isAmong(strings.ToLower(value), keywords), strings.HasPrefix(value, "--"):
		return false
	case p.mayBeCode() && hasAssignment(value):
		return false
	case strings.Contains(value, " "):
		return isSecretPhrase(name, k, value, p)
	case p != quoted && isExpression(value, p):
		return false
	case k == password:
		return isPassword(name, value, p)
	}
	return isKey(name, k, value, p)
}

// isBlankedOut reports whether somebody has hidden a value already, as in "****".
func isBlankedOut(value string) bool { return strings.Trim(value, "*.xX•…") == "" }

// hasAssignment reports whether a value has an "=" that is not the padding of base64.
func hasAssignment(value string) bool { return strings.Contains(strings.TrimRight(value, "="), "=") }

// isSecretPhrase judges a value of several words, which only a person would choose.
func isSecretPhrase(name string, k kind, value string, p place) bool {
	isChosenByPerson := k == password || isAllCaps(name) && strings.Contains(name, "SECRET")
	if !isChosenByPerson || p.mayBeCode() || strings.ContainsAny(value, "({") {
		return false
	}
	isMessage := isProse(value) && (!isAllCaps(name) || isUpper(value[0]))
	return !isMessage
}

// isPassword judges a single word that is given to a password's name.
func isPassword(name, value string, p place) bool {
	if !p.mayBeCode() {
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
		isNumberedName := IsName(value) && isPlainWords(withoutFinalDigits(value)) && !hasDigitBeforeEnd(value)
		return hasDigit(value) && !isNumberedName && !isTechnicalTerm(value)
	}
	return hasDigit(value) || strings.ContainsAny(strings.TrimRight(value, "!?"), "!@#$%^&")
}

// isKey judges the value of a name that is no password's.
func isKey(name string, k kind, value string, p place) bool {
	switch {
	case isNumber(value) && len(value) < 20, isTechnicalTerm(value), strings.EqualFold(value, name):
		return false
	case k == vague && p != quoted && phrase.AnyIn(value, "(", "*", "&&"):
		return false
	case p.mayBeCode() && isVariableName(value):
		return false
	case len(value) >= shortestKey && hasDigit(value), len(value) >= 20 && looksRandom(value):
		return true
	case k == vague:
		looksGenerated := len(value) >= 10 && looksRandom(value) || len(value) >= 24 && hasLongWord(value)
		return p >= configured && looksGenerated
	case p.mayBeCode():
		return len(value) >= 12 && countDigits(value) >= 4
	case len(value) < shortestPassword || isPlaceholder(value):
		return false
	case hasDigit(value) || p == configured:
		return true
	}
	return isKeyWithoutDigits(name, value)
}

// isVariableName is for a value such as "apiKey2", which names a secret and is none.
func isVariableName(value string) bool {
	return IsName(value) && !isAllLower(value) && !hasDigit(withoutFinalDigits(value))
}

// isKeyWithoutDigits judges a value that has no digit, and is not code.
func isKeyWithoutDigits(name, value string) bool {
	isSeveralWords := len(wordsOf(value)) > 1 && isPlainWords(value)
	if !isSeveralWords {
		return len(value) >= 12 || strings.Contains(strings.ToLower(name), "secret") || isUnpronounceable(value)
	}
	// Several words are likely the name of a field or a resource, such as "access_token".
	if len(value) >= 12 && !IsName(value) {
		return true
	}
	return len(value) >= shortestKey && isAllCaps(name) && !isIdentifier(value)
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

// isProse reports whether several words are a sentence or a formula.
func isProse(value string) bool {
	words := strings.Fields(strings.ToLower(strings.Trim(value, ".:!?")))
	return anyAmong(words, proseWords) || strings.ContainsAny(value, "+=")
}

// isPassphrase reports whether text is a few words in lower case that make no sentence.
func isPassphrase(text string) bool {
	return strings.Count(text, " ") >= 2 && consistsOf(text, func(c byte) bool { return isLower(c) || c == ' ' }) && !isProse(text)
}
