package replace

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// unescape undoes the second time that a model has escaped a text for JSON.
func unescape(text string) string {
	return strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`).Replace(text)
}

// withoutEscapes reads an edit that was escaped twice. The file will be the judge of oldText.
func withoutEscapes(edit Edit) (reading, bool) {
	r := reading{Edit: edit, slip: `The edit was escaped twice, as in \\n for a line break, and was unescaped.`}
	r.Old = unescape(edit.Old)
	if r.Old == edit.Old || strings.Contains(edit.Old, "\n") {
		return reading{}, false
	}
	if strings.Contains(edit.New, "\n") {
		// A text with real line breaks was escaped only once, unless it has the same slip with its quotes.
		return r, !strings.Contains(edit.New, `\"`)
	}
	r.New = unescape(edit.New)
	return r, breaksInStrings(r.New) <= breaksInStrings(r.Old)
}

// breaksInStrings counts the lines that leave a quote open. If unescaping makes
// such a line, its \n may have been meant to stay in the string.
func breaksInStrings(text string) int {
	count := 0
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") && leavesQuoteOpen(line) {
			count++
		}
	}
	return count
}

func leavesQuoteOpen(line string) bool {
	line = strings.NewReplacer(`"""`, "", "'''", "").Replace(line)
	var open byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\'' || c == '`'):
			open = c
		}
	}
	return open != 0
}

// WithLineBreaks returns whole lines of a program that a model has given as one, with \n between them.
// It reports false unless a \n comes before indentation or at the very end, and none is in a string or a comment.
func WithLineBreaks(code string) (string, bool) {
	firstLine, _, _ := strings.Cut(code, `\n`)
	isClear := strings.Contains(code, `\n  `) || strings.Contains(code, `\n\t`) || strings.HasSuffix(code, `\n`)
	mayBeComment := strings.ContainsAny(firstLine, "#/") || strings.Contains(firstLine, "-- ") || strings.HasPrefix(strings.TrimSpace(firstLine), "*")
	mayBeString := leavesQuoteOpen(firstLine) || inLongString(firstLine) || strings.Count(firstLine, "[[") > strings.Count(firstLine, "]]")
	if !isClear || mayBeComment || mayBeString || strings.Contains(strings.TrimSuffix(code, "\n"), "\n") {
		return code, false
	}
	lines := unescape(code)
	if !strings.Contains(strings.TrimSuffix(lines, "\n"), "\n") || breaksInStrings(lines) > 0 {
		return code, false
	}
	return lines, true
}

// withLineBreaks mends an edit of whole lines of a program in which only newText was escaped twice.
func (f *file) withLineBreaks(edit Edit, change udiff.Edit) (Edit, bool) {
	if !edit.InCode || strings.Contains(edit.Old, `\n`) {
		return edit, false
	}
	lines, ok := WithLineBreaks(edit.New)
	if !ok || !f.coversLines(change) || inLongString(f.content[:change.Start]) {
		return edit, false
	}
	edit.New = lines
	return edit, true
}

// inLongString reports whether a program may end inside a string of several lines.
func inLongString(code string) bool {
	for _, quote := range []string{`"""`, "'''", "`"} {
		if strings.Count(code, quote)%2 == 1 {
			return true
		}
	}
	return false
}
