package secret

import (
	"strings"

	"github.com/pith/pith/internal/base/phrase"
)

// occurrence is the place of a secret in a text. What gave it away starts at context.
type occurrence struct {
	context    int
	start, end int
}

// finder collects the occurrences in one text. Each of its searches takes time in proportion to the text.
type finder struct {
	text  string
	found []occurrence
	// inSection says that a header such as "[client]" has come, so that the lines are likely those of an INI file.
	inSection bool
	// option is that of the command in the current line, and continued says that the command goes on in the next.
	option    passwordOption
	continued bool
}

// find returns the secrets that can be told by their looks, or by what stands around them.
func find(text string) []occurrence {
	f := finder{text: text}
	start := 0
	for line := range strings.Lines(text) {
		f.searchLine(start, strings.TrimRight(line, "\r\n"))
		start += len(line)
	}
	f.findPrivateKeys()
	f.findKubernetesSecrets()
	return f.found
}

func (f *finder) add(context, start, length int) {
	f.found = append(f.found, occurrence{context: context, start: start, end: start + length})
}

// searchLine searches the line that starts at an offset in the text.
func (f *finder) searchLine(start int, line string) {
	f.trackSection(line)
	f.findTokens(start, line)
	f.findInURLs(start, line)
	f.findInCommands(start, line)
	lower := strings.ToLower(line)
	f.findPhrases(start, line, lower)
	if phrase.AnyIn(lower, "key", "token", "secret", "pass", "pw", "psk", "cred", "auth", "pat", "salt", "pepper", "jwt", "_session") {
		f.findAssignments(start, line)
	}
}

// trackSection keeps inSection up to date.
func (f *finder) trackSection(line string) {
	name, opens := strings.CutPrefix(line, "[")
	name, closes := strings.CutSuffix(name, "]")
	if opens && closes && name != "" && !strings.ContainsAny(name, ",()[]") {
		f.inSection = true
	} else if hasAnySuffix(line, "{", ":", ")") { // Code has begun.
		f.inSection = false
	}
}
