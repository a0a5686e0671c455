// Package plain makes text fit to be shown: text from elsewhere must not act
// on a terminal.
package plain

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text removes escape sequences and control characters, but for line feeds and tabs.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}

// Line is [Text] on one line, with a single space in place of each run of white space.
func Line(text string) string { return strings.Join(strings.Fields(Text(text)), " ") }

// Visible is [Text] for text that the user must judge. It writes control characters, and
// characters that reorder text, as escapes instead of removing them.
func Visible(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
