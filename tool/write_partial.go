package tool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/tool/output"
)

// partialWarning returns a sentence if content seems to be only a part of what the file should hold.
func partialWarning(file textFile, content string) string {
	if warning := placeholderWarning(file.text, content); warning != "" {
		return warning
	}
	if !isCode(file.name) || len(content) >= len(file.text) || strings.TrimSpace(content) == "" {
		return ""
	}
	const cost = ", and write replaces the whole file, so the rest would be lost."
	switch {
	case firstCode(content) == "" && firstCode(file.text) != "":
		return " Your content is only a comment" + cost
	case isIndented(firstCode(content)) && !isIndented(firstCode(file.text)):
		return " Your content starts indented, like a piece from the middle" + cost
	}
	return ""
}

// firstCode returns the first line of a program that is neither blank nor the start of a comment, or "".
func firstCode(text string) string {
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(lineKey(line))
		isComment := slices.ContainsFunc([]string{"# ", "//", "/*", "*"}, func(sign string) bool { return strings.HasPrefix(bare+" ", sign) })
		if bare != "" && !isComment {
			return line
		}
	}
	return ""
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "\t")
}

// shrinkNote returns a sentence if a write has taken most of a file's lines.
func shrinkNote(old, content string) string {
	const fewestLost = 10
	before := output.CountLines(old)
	after := output.CountLines(content)
	if after*2 > before || before-after < fewestLost {
		return ""
	}
	return fmt.Sprintf("It had %d lines, and now has %d.", before, after)
}

// placeholder matches a line with which models stand in for text that they do not repeat.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		comment = `^\s*(//|#|--|;|%|/\*|<!--|\{/\*|\(\*)`
		dots    = `(\.\.\.|…)`
		kept    = `\b(rest|existing|unchanged|remaining|same|previous|omitted)\b`
		part    = `(code|file|content|contents|class|function|functions|methods|implementation|imports|tests|lines)`
	)
	forms := []string{
		comment + `\W*` + dots + `.*` + kept,
		comment + `.*` + kept + `.*` + dots,
		comment + `\W*(the )?rest of .*\b(unchanged|same)\b`,
		// Without the space after the dots, the line would be code, as in "...rest".
		`^\W*` + dots + ` .*` + kept,
		`^\W*(the |keep )?(rest of (the |your )?|existing |remaining |other |previous )` + part +
			` (goes |go |is |are |remains? |stays? )?(here|unchanged|the same|as before|as is|omitted)\W*$`,
		`^\s*[^\w\s]+\s*((the )?rest of (the |your )?` + part + `|rest unchanged)\W*$`,
	}
	return regexp.MustCompile(`(?i)` + strings.Join(forms, "|"))
})

// placeholderWarning returns a sentence if content has a new placeholder, and is shorter than the old text or lacks lines of it.
func placeholderWarning(old, content string) string {
	const longestPlaceholder = 120
	if len(content) >= len(old) && !losesLines(old, content) {
		return ""
	}
	for line := range strings.Lines(content) {
		if len(line) <= longestPlaceholder && placeholder().MatchString(line) && !strings.Contains(old, strings.TrimSpace(line)) {
			return fmt.Sprintf(" Your line %q would be written as it is, and the text that it stands for would be lost.", strings.TrimSpace(line))
		}
	}
	return ""
}

// losesLines reports whether content lacks more than one line of the old text.
func losesLines(old, content string) bool {
	kept := map[string]bool{"": true}
	for line := range strings.Lines(content) {
		kept[strings.TrimSpace(line)] = true
	}
	lost := 0
	for line := range strings.Lines(old) {
		if !kept[strings.TrimSpace(line)] {
			lost++
		}
	}
	return lost > 1
}
