// Package cellstest checks styled lines in tests, with no help from the code
// that made them.
package cellstest

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Text fails the test unless each line is safe to show and closes its styles
// without touching the background. It returns the lines' text, joined by "\n".
func Text(t testing.TB, lines ...string) string {
	t.Helper()
	texts := make([]string, len(lines))
	for i, line := range lines {
		var fault string
		texts[i], fault = strip(line)
		if fault != "" {
			t.Fatalf("%q %s", line, fault)
		}
	}
	return strings.Join(texts, "\n")
}

func strip(line string) (text, fault string) {
	pieces := strings.Split(line, "\x1b[")
	open := map[string]bool{}
	for i := 1; i < len(pieces); i++ {
		parameters, rest, ok := strings.Cut(pieces[i], "m")
		end := endOf(parameters)
		if !ok || end == "" {
			return "", "has a forbidden sequence"
		}
		open[end] = true
		if parameters == end {
			delete(open, end)
		}
		pieces[i] = rest
	}
	text = strings.Join(pieces, "")
	switch {
	case len(open) > 0:
		return "", "leaves a style open"
	case !utf8.ValidString(line):
		return "", "is not UTF-8"
	case strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
		return "", "has a control character"
	}
	return text, ""
}

// endOf returns the code that ends the style that parameters set or end, or ""
// if they are not allowed.
func endOf(parameters string) string {
	switch parameters {
	case "1", "2", "22":
		return "22"
	case "3", "4", "7", "9", "23", "24", "27", "29":
		return "2" + parameters[len(parameters)-1:]
	}
	if len(parameters) >= 2 && strings.Trim(parameters, "0123456789;") == "" && (parameters[0] == '3' || parameters[0] == '9') {
		return "39"
	}
	return ""
}
