package salvage

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
)

// readString reads a string in either kind of quote, in which the model may have left quotes unescaped.
// Those must come in pairs, so a quote can end the string only after an even number of them.
func (r *reader) readString() (text string, ok bool) {
	quote := r.rest[0]
	body := r.rest[1:]
	if strings.HasPrefix(body, r.rest[:1]+r.rest[:1]) {
		// This is Python's triple quote, or a text that starts with two quotes.
		return "", false
	}
	unescaped := 0
	for i := 0; i < len(body); i++ {
		if body[i] == '\\' {
			i++
			continue
		}
		if body[i] != quote {
			continue
		}
		gap, next := cutPunctuation(body[i+1:])
		key, _ := cutKey(next)
		isLast := next == "" && (unescaped == 0 || strings.ContainsAny(gap, "]}"))
		keyFollows := key != "" && (strings.ContainsAny(gap, ",{") || gap != "" && r.isText(key))
		isOutsidePair := unescaped%2 == 0
		switch {
		case isOutsidePair && (isLast || keyFollows):
			r.rest = body[i+1:]
			return unescape(body[:i], quote)
		case isOutsidePair && mayEndString(gap, next, quote), keyFollows && r.isText(key):
			return "", false
		}
		unescaped++
	}
	return "", false
}

// mayEndString reports whether what follows a quote could also follow a whole string, as in "a" + "b".
func mayEndString(gap, next string, quote byte) bool {
	if strings.ContainsAny(gap, ",]}") || strings.HasPrefix(next, "+") {
		return true
	}
	return gap != "" && next != "" && next[0] == quote
}

// unescape returns the text of a string. A backslash that starts no escape stands for itself. Since the
// model then does not escape its backslashes, the string's other escapes must be beyond doubt.
func unescape(body string, quote byte) (text string, ok bool) {
	// In 'it\'s' within double quotes, the backslash belongs to the text.
	escapesApostrophes := quote == '\'' || strings.Count(body, "'") == strings.Count(body, `\'`)
	hasLineBreaks := strings.Contains(body, "\n")
	var out strings.Builder
	var hasStray, hasDoubtful bool
	for {
		plain, rest, found := strings.Cut(body, `\`)
		out.WriteString(plain)
		if !found {
			return out.String(), !hasStray || !hasDoubtful
		}
		meant, size := readEscape(rest)
		if strings.HasPrefix(rest, "'") && escapesApostrophes {
			meant = "'"
			size = 1
		}
		body = rest[size:]
		switch {
		case size == 0:
			hasStray = true
			// This may be Python's escape for a character, or a part of the code.
			hasDoubtful = hasDoubtful || quote == '\'' && (strings.HasPrefix(rest, "x") || strings.HasPrefix(rest, "U"))
		case meant == "\n":
			hasDoubtful = hasDoubtful || hasLineBreaks || !startsLikeLine(body)
		case meant == "\t":
			indents := out.Len() == 0 || strings.HasSuffix(out.String(), "\n") || strings.HasSuffix(out.String(), "\t")
			hasDoubtful = hasDoubtful || !indents
		case !strings.ContainsAny(meant, `"'\/`):
			hasDoubtful = true
		}
		out.WriteString(meant)
	}
}

// readEscape reads what follows a backslash. If that is none of JSON's escapes, it returns the backslash and 0.
func readEscape(rest string) (meant string, size int) {
	escape := escapePattern().FindString(rest)
	if escape == "" || jsonio.Unmarshal([]byte(`"\`+escape+`"`), &meant) != nil {
		return `\`, 0
	}
	return meant, len(escape)
}

// escapePattern matches a surrogate pair, one \u, or one of JSON's short escapes.
var escapePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|["\\/bfnrt])`)
})

// startsLikeLine reports whether the text after a \n is indented or empty, which it is not in a pattern or a path.
func startsLikeLine(body string) bool {
	return body == "" || strings.HasPrefix(body, "  ") || strings.HasPrefix(body, `\t`) || strings.HasPrefix(body, `\n`)
}
