package secret

import (
	"net/url"
	"strings"
)

// AmongKeys returns what is masked of values that are known to be used as keys: all
// but the placeholders, and what ordinary code could have too.
func AmongKeys(keys []string) (secrets []string) {
	for _, key := range keys {
		key = withoutScheme(key)
		if key != "" && !isPlaceholder(key) && !isPath(key) && isDistinct(key, token) {
			secrets = append(secrets, key)
		}
	}
	return secrets
}

// withoutScheme takes the key out of a header's value, such as "Bearer KEY".
func withoutScheme(value string) string {
	scheme, key, found := strings.Cut(value, " ")
	if found && isAmong(strings.ToLower(scheme), "bearer basic token") {
		return key
	}
	return value
}

// InEnvironment returns what is masked of "NAME=value" pairs: the values whose names say that they are
// secrets, and the secrets inside any value, such as the password of a URL. The result is for [NewKeys].
func InEnvironment(environ []string) (secrets []string) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(name, "BASH_FUNC_") { // Those hold code.
			secrets = append(secrets, InVariable(name, value)...)
		}
	}
	return secrets
}

// InVariable is [InEnvironment] for one variable or header.
func InVariable(name, value string) []string {
	secrets := InText(value)
	value = withoutScheme(strings.TrimSpace(value))
	k := kindOf(name)
	if k == ordinary || isPath(value) || isURL(value) || isPlaceholder(value) {
		return secrets
	}
	if isDistinct(value, k) {
		return append(secrets, value)
	}
	if k != password || len(value) < 4 {
		return secrets
	}
	// These are the ways in which shells and common languages list their variables.
	for _, sign := range []string{`=`, `="`, `='`, `: `, `: '`, `: "`, `":"`, `": "`, `': '`} {
		secrets = append(secrets, inContext(name+sign, value, ""))
	}
	return secrets
}

// InText returns what is masked of a piece of configuration, such as a URL or a command line. The result is for [NewKeys].
func InText(text string) (secrets []string) {
	for _, s := range find(text) {
		value := text[s.start:s.end]
		switch {
		case isPlaceholder(value):
		case isDistinct(value, password):
			secrets = append(secrets, value)
			decoded, err := url.PathUnescape(value)
			if err == nil && decoded != value && isDistinct(decoded, password) {
				secrets = append(secrets, decoded)
			}
		case s.context < s.start:
			after := ""
			if strings.HasPrefix(text[s.end:], "@") {
				after = "@"
			}
			secrets = append(secrets, inContext(text[s.context:s.start], value, after))
		}
	}
	return secrets
}
