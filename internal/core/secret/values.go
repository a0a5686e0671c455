package secret

import (
	"path"
	"slices"
	"strings"
)

const (
	// shortestKey is the length from which even a value of plain words is taken for a key.
	shortestKey = 16
	// shortestPassword is the length below which a value is too likely to turn up in code.
	shortestPassword = 8
)

// placeholderWords are the words of keys for servers that check none, and of passwords that everybody knows.
const placeholderWords = "sk no not non none null nil empty unset unused needed required necessary used set any anything whatever dummy fake " +
	"placeholder example sample test testing demo default local localhost dev development your my the a is here goes insert enter put " +
	"for only just do does doesnt matter ignored replace change me changeme changeit this with todo tbd na n api key apikey token secret password pass auth value " +
	"true false yes on off enabled disabled undefined required optional " +
	"ollama llama llamacpp cpp server lm studio lmstudio vllm litellm openai localai jan " +
	"postgres postgresql mysql mariadb redis mongo root admin guest user minio minioadmin"

// isPlaceholder is for a value such as "ollama" or "sk-no-key-required", which hides nothing.
func isPlaceholder(value string) bool {
	if len(value) >= shortestKey && hasDigit(value) {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune("-_. /<>", r) })
	return !slices.ContainsFunc(words, func(word string) bool {
		isFiller := strings.Trim(word, word[:1]) == "" || word == "123" || word == "1234" || word == "abc123"
		return !isFiller && !isAmong(word, placeholderWords)
	})
}

// isPath tells the place of a secret from a secret, which in base64 may start with a slash too.
func isPath(value string) bool {
	const extensions = ".json .pem .key .crt .pub .p8 .p12 .pfx .jks .txt .yaml .yml .toml .env .gpg .asc .ini .conf .csv"
	isDrive := len(value) > 3 && isLetter(value[0]) && value[1:3] == `:\`
	if isDrive || hasAnyPrefix(value, "~/", "./", "../") || isAmong(path.Ext(value), extensions) {
		return true
	}
	isWordWithDigits := strings.Count(value, "/") == 1 && hasDigit(value)
	if !strings.HasPrefix(value, "/") || isWordWithDigits {
		return false
	}
	isBase64 := consistsOf(value, func(c byte) bool { return isAlphanumeric(c) || c == '/' || c == '+' || c == '=' })
	return !isBase64 || len(value) < 30 || !slices.ContainsFunc(strings.Split(value, "/"), looksRandom)
}

// looksRandom reports whether text has too many capitals or digits among its small letters to be a name.
func looksRandom(text string) bool {
	if !hasDigit(text) {
		words := len(wordsOf(text))
		return words > 3 && 3*words >= len(text)
	}
	changes := 0
	for i := 1; i < len(text); i++ {
		turnsToCapital := isLower(text[i-1]) && isUpper(text[i])
		turnsToLetter := isDigit(text[i-1]) && isLetter(text[i])
		if turnsToCapital || turnsToLetter {
			changes++
		}
	}
	return changes >= 3 && changes*6 >= len(text)
}

func isURL(value string) bool {
	scheme, _, found := strings.Cut(value, "://")
	return found && consistsOf(scheme, func(c byte) bool { return isAlphanumeric(c) || c == '+' || c == ':' || c == '-' })
}

// isDistinct reports whether a secret can be replaced wherever it stands, because ordinary code would not have it.
func isDistinct(value string, k kind) bool {
	switch {
	case len(value) < shortestPassword:
		return false
	case k == vague:
		return len(value) >= shortestKey && !isNumber(value) && (!isPlainWords(value) || hasLongWord(value))
	case len(value) >= shortestKey:
		return true
	case isNumber(value):
		return false
	case isPlainWords(value):
		return len(value) >= 12 && !isIdentifier(value) || isUnpronounceable(value)
	}
	return true
}

func hasLongWord(text string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return len(word) >= shortestKey })
}

// isUnpronounceable reports whether text has more consonants in a row than a word would.
func isUnpronounceable(text string) bool {
	const most = 5
	isConsonant := func(c byte) bool { return isLetter(c) && !strings.ContainsRune("aeiouyAEIOUY", rune(c)) }
	for at := range len(text) {
		if span(text[at:], isConsonant) > most {
			return true
		}
	}
	return false
}

// isWord reports whether a secret that has been found in a text could also be a name or a number in code.
func isWord(value string) bool {
	isName := consistsOf(strings.TrimPrefix(value, "$"), func(c byte) bool { return isLetter(c) || c == '_' || c >= 0x80 })
	isShortName := isName && len(value) < 24
	isShortNumber := isNumber(value) && len(value) < 10
	return len(value) < 6 || isShortName || isShortNumber
}
