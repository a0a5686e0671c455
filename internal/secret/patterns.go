package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// sighting is a secret, with the text that gave it away.
type sighting struct{ value, within string }

type patterns struct {
	// The first group of a shape is a secret. Shapes are tried on long words, and phrases on lines with a hint.
	shapes, phrases                  []*regexp.Regexp
	assignment, name, keyLine, email *regexp.Regexp
}

const secretName = `(?i:key|token|secret|passw(?:or)?d|passphrase|(?:\b|_)pass|_pwd|credential|\bauth)(?:[sS]|(?:_[A-Z0-9]+)+|-data)?`

var compiled = sync.OnceValue(func() *patterns {
	all := func(sources ...string) (list []*regexp.Regexp) {
		for _, source := range sources {
			list = append(list, regexp.MustCompile(source))
		}
		return list
	}
	const value = `(?:\\?"([^"\\]+)|'([^']+)|` + "`([^`]+)" + `|(\S+))`
	return &patterns{
		shapes: all(
			`\b((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|gsk_|xai-|AIza|ya29\.)[\w-]*[A-Z0-9][\w-]{16,})`,
			`\b(A[KS]IA[A-Z0-9]{16})\b`,
			`(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`,
			`://[^/:@]*:([^/$][^/]*)@`,
			`hooks\.slack\.com/services/([\w/]+)`,
		),
		phrases: all(
			`(?i)(?:bearer|authorization["']?: *["']?(?:basic|token)) +([\w.~+/=-]{16,})`,
			`(?i)cookie: *([\w-]+=[^"'\r\n]{7,}[^"'\s])`,
			`curl .*(?:-u|--user) +["']?[^\s:]+:([^\s"'$]+)`,
		),
		assignment: regexp.MustCompile(`(` + secretName + `)[\\"'\]*]*( *: *\w+ += | *(?::=|=>|[:=])[ \t*]*|>| +)` + value),
		name:       regexp.MustCompile(secretName + `$`),
		keyLine:    regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*|[A-Za-z0-9+/]*[0-9+/][A-Za-z0-9+/]{8,}=*|[A-Za-z0-9+/]{8,}=+`),
		email:      regexp.MustCompile(`[\w.+-]+@(?:[a-zA-Z0-9-]+\.)+(?:com|org|net|edu|gov|info|biz|dev|app|xyz|tech|cloud|example|[a-z]{2})\b`),
	}
})

// find returns the secrets in a text.
func (p *patterns) find(text string) (found []sighting) {
	match := func(list []*regexp.Regexp, text string) {
		for _, pattern := range list {
			for _, m := range pattern.FindAllStringSubmatch(text, -1) {
				found = append(found, sighting{m[1], m[0]})
			}
		}
	}
	hints := []string{"key", "token", "secret", "pass", "pwd", "credential", "auth", "bearer", "cookie", "curl "}
	for line := range strings.Lines(text) {
		for word := range strings.FieldsSeq(line) {
			if len(word) >= 16 {
				match(p.shapes, word)
			}
		}
		if lower := strings.ToLower(line); slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			match(p.phrases, line)
			found = append(found, p.assigned(line)...)
		}
	}
	for _, part := range strings.Split(text, "-----BEGIN ")[1:] {
		if kind, body, _ := strings.Cut(part, "-----"); strings.Contains(kind, "PRIVATE KEY") {
			body, _, _ = strings.Cut(strings.ReplaceAll(body, `\n`, "\n"), "-----END")
			for _, line := range p.keyLine.FindAllString(body, -1) { // one by one, since a command may print only some
				found = append(found, sighting{line, line})
			}
		}
	}
	return found
}

// assigned returns what stands after a name such as "token", unless that is code or prose.
func (p *patterns) assigned(line string) (found []sighting) {
	for at := 0; ; {
		m := p.assignment.FindStringSubmatch(line[at:])
		if m == nil {
			return found
		}
		name, sign, value := m[1], strings.TrimSpace(m[2]), m[3]+m[4]+m[5]+m[6]
		head := strings.TrimSuffix(m[0], value)
		at += strings.Index(line[at:], m[0]) + len(head)
		literal := m[6] == "" || m[2] == "=" && name == strings.ToUpper(name)
		if end := strings.IndexAny(value, ",;&<\"'`"); end >= 0 && !literal {
			value = value[:end]
		}
		isYAML := sign == ":" && len(value) >= 8 && strings.TrimSpace(line[at:]) == value
		if (literal || !strings.ContainsAny(strings.TrimRight(value, "="), "([{.=")) && isSecret(name, value, literal && sign != "", isYAML) {
			found, at = append(found, sighting{value, head + value}), at+len(value)
		} else if m[6] != "" && len(value) > 256 { // going over it again and again would take quadratic time
			at += len(value)
		}
	}
}

// isSecret judges a value. A literal is no code, and one that stands alone on its line may be none.
func isSecret(name, value string, literal, alone bool) bool {
	hasDigit := strings.ContainsAny(value, "0123456789")
	isPath := strings.HasPrefix(value, "/") && (len(value) < 30 || !hasDigit || strings.Contains(value, "."))
	isVariable := literal && name == strings.ToUpper(name)
	switch name = strings.ToLower(name); {
	case len(value) < 6 || isPath || strings.ContainsAny(value[:1], "$~.<[{") || strings.Contains(value, " ") && !hasDigit && !isVariable:
		return false
	case isVariable && strings.Contains(name, "secret") && len(value) >= 16 && !strings.Contains(value, "://"):
		return true
	case strings.Contains(name, "pass") || strings.Contains(name, "pwd"):
		return literal || alone || hasDigit
	}
	return !strings.Contains(value, " ") && !strings.Contains(value, "://") && (len(value) >= 16 && hasDigit || literal && (len(value) >= 24 || len(value) >= 10 && hasDigit))
}
