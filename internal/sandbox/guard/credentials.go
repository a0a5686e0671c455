package guard

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// credentialWords are in the names of settings that hold credentials.
var credentialWords = []string{"token", "pass", "secret", "credential", "auth", "key", "header", "cookie"}

func namesCredential(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "author", "")
	return slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(name, word) })
}

// hasCredentialInURL reports whether a text has an address with a user, a query or conda's token.
func hasCredentialInURL(text string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		_, rest, isURL := strings.Cut(word, "://")
		return isURL && (strings.ContainsAny(rest, "@?") || strings.Contains(rest, "/t/"))
	})
}

var (
	userInURL  = lazyRegexp(`://\S*@`)
	queryInURL = lazyRegexp(`(://[^\s"'?]*)\?[^\s"']*`)
	hostInURL  = lazyRegexp(`://[\w.-]*`)
	// quoteOrComment matches the parts of a line in which a bracket means nothing.
	quoteOrComment = lazyRegexp(`"(\\.|[^"\\])*"|'[^']*'|#.*`)
	// proxySetting matches one of the host's proxies, which the sandbox cannot reach.
	proxySetting = lazyRegexp(`^[\w.-]*proxy\s*=`)
)

// withoutCredentials removes from an INI, TOML or YAML text the settings that may hold a credential, and the table of variables,
// which may hold anything. The rest must still parse, so a setting is removed with all its lines. A URL is kept without its user and
// query, since a registry without a URL is an error, or falls back to the public registry.
func withoutCredentials(text string) string {
	var kept strings.Builder
	inVariables := false
	lines := slices.Collect(strings.Lines(text))
	for len(lines) > 0 {
		count := linesOfValue(lines)
		entry := userInURL().ReplaceAllString(strings.Join(lines[:count], ""), "://")
		entry = queryInURL().ReplaceAllString(entry, "$1")
		trimmed := strings.TrimSpace(entry)
		isHeading := strings.HasPrefix(trimmed, "[")
		if isHeading {
			table := strings.TrimLeft(trimmed, "[ ")
			inVariables = strings.HasPrefix(table, "env]") || strings.HasPrefix(table, "env.")
		}
		switch {
		case inVariables, strings.HasPrefix(trimmed, "env."), hasCredentialInURL(entry), proxySetting().MatchString(trimmed):
		case !isHeading && namesCredential(hostInURL().ReplaceAllString(entry, "")):
			count = max(count, linesOfBlock(lines))
		default:
			kept.WriteString(entry)
		}
		lines = lines[count:]
	}
	return kept.String()
}

// linesOfValue counts the lines up to the one that closes the brackets and long strings that the first opens.
func linesOfValue(lines []string) int {
	depth := 0
	quotes := 0
	for i, line := range lines {
		if quotes%2 == 0 {
			bare := quoteOrComment().ReplaceAllString(line, "")
			depth += strings.Count(bare, "[") + strings.Count(bare, "{") - strings.Count(bare, "]") - strings.Count(bare, "}")
		}
		quotes += strings.Count(line, `"""`) + strings.Count(line, "'''")
		if depth <= 0 && quotes%2 == 0 {
			return i + 1
		}
	}
	return len(lines)
}

// linesOfBlock counts the first line, and those after it that are indented further and so continue it in INI and YAML.
func linesOfBlock(lines []string) int {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	if strings.HasPrefix(strings.TrimSpace(lines[0]), "#") {
		return 1
	}
	count := 1
	for count < len(lines) && indent(lines[count]) > indent(lines[0]) {
		count++
	}
	return count
}

// lazyRegexp compiles an expression at its first use, and so not at every start.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
