package secret

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/phrase"
)

// tokenPrefixes start the tokens of well-known services.
var tokenPrefixes = []string{
	"sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-",
	"xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "hf_", "npm_", "pypi-", "gsk_", "xai-", "AIza", "ya29.", "GOCSPX-",
	"dop_v1_", "dckr_pat_", "shpat_", "hvs.", "SG.", "tskey-", "lin_api_", "sntrys_", "glsa_", "AGE-SECRET-KEY-",
}

// findTokens finds the secrets that have a shape of their own.
func (f *finder) findTokens(start int, line string) {
	for at := 0; at < len(line); {
		word := span(line[at:], isNameByte)
		length := 0
		if word > 0 {
			length = tokenLength(line[at:], word)
		}
		if length > 0 {
			f.add(start+at, start+at, length)
		}
		if strings.HasPrefix(line[at:], `\n`) { // In quoted text, a token may follow an escaped line break.
			at++
		}
		at += max(word, length, 1)
	}
}

// tokenLength returns the length of the token with which text starts, or zero. Word is the length of its first word.
func tokenLength(text string, word int) int {
	isAWSKeyID := word == 20 && hasAnyPrefix(text, "AKIA", "ASIA") && isAllCaps(text[:word])
	if isAWSKeyID {
		return word
	}
	isJWT := word > 10 && strings.HasPrefix(text, "eyJ") && strings.HasPrefix(text[word:], ".eyJ")
	if isJWT {
		return dottedLength(text, 3)
	}
	if word < shortestKey && !strings.HasPrefix(text[word:], ".") {
		return 0
	}
	for _, prefix := range tokenPrefixes {
		rest, found := strings.CutPrefix(text, prefix)
		if !found {
			continue
		}
		if strings.HasSuffix(prefix, ".") {
			rest = rest[:dottedLength(rest, 2)]
		} else {
			rest = rest[:span(rest, isNameByte)]
		}
		isMixed := hasDigit(rest) || !isAllLower(rest)
		if len(rest) > shortestKey && isMixed && !isPlainWords(rest) {
			return len(prefix) + len(rest)
		}
	}
	return 0
}

// dottedLength returns the length of up to so many words with dots between them.
func dottedLength(text string, words int) int {
	length := span(text, isNameByte)
	for ; words > 1 && strings.HasPrefix(text[length:], "."); words-- {
		next := span(text[length+1:], isNameByte)
		if next == 0 {
			break
		}
		length += 1 + next
	}
	return length
}

var keyLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*|[A-Za-z0-9+/]*[0-9+/][A-Za-z0-9+/]{8,}=*|[A-Za-z0-9+/]{8,}=+`)
})

// findPrivateKeys finds the lines of private keys one by one, since a command may print only some.
func (f *finder) findPrivateKeys() {
	const begin, dashes = "-----BEGIN ", "-----"
	parts := strings.Split(f.text, begin)
	start := len(parts[0])
	for _, part := range parts[1:] {
		start += len(begin)
		label, body, _ := strings.Cut(part, dashes)
		if strings.Contains(label, "PRIVATE KEY") {
			body, _, _ = strings.Cut(body, "-----END")
			body = strings.ReplaceAll(body, `\n`, "  ") // An escaped line break is no part of the key.
			offset := start + len(label) + len(dashes)
			for _, line := range keyLine().FindAllStringIndex(body, -1) {
				f.add(offset+line[0], offset+line[0], line[1]-line[0])
			}
		}
		start += len(part)
	}
}

// findKubernetesSecrets finds the data of a manifest of the kind Secret, whatever its names are.
func (f *finder) findKubernetesSecrets() {
	const separator = "\n---"
	if !strings.Contains(f.text, "kind: Secret") {
		return
	}
	start := 0
	for document := range strings.SplitSeq(f.text, separator) {
		if phrase.AnyIn(document+"\n", "kind: Secret\n", "kind: Secret\r") {
			f.findManifestData(start, document)
		}
		start += len(document) + len(separator)
	}
}

func (f *finder) findManifestData(start int, document string) {
	const outside = -1
	dataIndent := outside
	for line := range strings.Lines(document) {
		indent := span(line, isBlank)
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		value = strings.Trim(value, ` "'`)
		switch {
		case value == "" && (name == "data" || name == "stringData"):
			dataIndent = indent
		case indent <= dataIndent:
			dataIndent = outside
		case dataIndent != outside && len(value) >= 4 && !isReference(value, quoted):
			f.add(start+indent, start+strings.LastIndex(line, value), len(value))
		}
		start += len(line)
	}
}
