package replace

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
)

// reading is an edit without a slip that the model may have made.
type reading struct {
	Edit
	// slip tells the model what was taken out.
	slip string
	// wholeLines says that the slip is one of copying lines, so a part of a line is no match.
	wholeLines bool
	// line, if not 0, is where the match must be.
	line int
}

// changeDespiteSlip carries out the reading of an edit that matches most strictly, or explains that none does.
func (f *file) changeDespiteSlip(edit Edit) (outcome, error) {
	var best outcome
	bestLevel := indentation + 1
	for _, r := range readings(edit) {
		if r.All && !r.wholeLines {
			if done, err := f.changeAll(r.Edit); err == nil {
				done.notes = append(done.notes, r.slip)
				return done, nil
			}
		}
		change, level, err := f.change(r.Edit)
		if err != nil && !errors.Is(err, errNoMatch) && r.line == 0 && best.changes == nil {
			return outcome{}, err
		}
		if err == nil && level < bestLevel && f.bearsOut(r, change) {
			best = f.outcomeOf(change, level, r.slip)
			bestLevel = level
		}
	}
	if best.changes == nil {
		return outcome{}, f.notFound(edit)
	}
	return best, nil
}

// bearsOut reports whether a match is where a reading says that it must be.
func (f *file) bearsOut(r reading, change udiff.Edit) bool {
	if r.wholeLines && !f.coversLines(change) {
		return false
	}
	return r.line == 0 || r.line == lineAt(f.content, change.Start)
}

// readings returns the edit once for each slip that it could have.
func readings(edit Edit) []reading {
	var all []reading
	// A space after a number or a marker may belong to that, or to the line.
	for _, padding := range []string{" ", ""} {
		if r, ok := withoutLineNumbers(edit, padding); ok && strings.TrimSpace(r.Old) != "" {
			all = append(all, r)
		}
		if r, ok := withoutDiffMarkers(edit, padding); ok && strings.TrimSpace(r.Old) != "" {
			all = append(all, r)
		}
	}
	if r, ok := withoutEscapes(edit); ok {
		all = append(all, r)
	}
	return all
}

// coversLines reports whether a change has only blanks beside it on its first and its last line.
func (f *file) coversLines(change udiff.Edit) bool {
	before := f.content[max(lineStart(f.content, change.Start), min(f.textStart(), change.Start)):change.Start]
	after := ""
	if !strings.HasSuffix(f.content[:change.End], "\n") {
		after = f.content[change.End:lineEnd(f.content, change.End)]
	}
	return strings.TrimSpace(before+after) == ""
}

// lineNumber matches a line's number as cat -n, grep -n and other agents print it.
var lineNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *(\d{1,7})(\t| ?[:|│→]| |\r?\n|$)`)
})

// cutNumber returns 0 for a line without a number.
func cutNumber(line, padding string) (number int, separator, rest string) {
	found := lineNumber().FindStringSubmatch(line)
	if found == nil {
		return 0, "", line
	}
	number, _ = strconv.Atoi(found[1]) // The pattern allows only a few digits.
	if strings.HasSuffix(found[2], "\n") {
		return number, "", found[2]
	}
	return number, found[2], strings.TrimPrefix(line[len(found[0]):], padding)
}

// withoutLineNumbers reads an edit whose old lines all have numbers, which count up by one.
func withoutLineNumbers(edit Edit, padding string) (reading, bool) {
	first, separator, _ := cutNumber(edit.Old, padding)
	var oldText, newText strings.Builder
	next := first
	for line := range strings.Lines(edit.Old) {
		number, _, rest := cutNumber(line, padding)
		if number == 0 || number != next {
			return reading{}, false
		}
		oldText.WriteString(rest)
		next++
	}
	highest := next + strings.Count(edit.New, "\n")
	for line := range strings.Lines(edit.New) {
		number, own, rest := cutNumber(line, padding)
		if number >= first && number <= highest && (own == separator || own == "") {
			line = rest
		} else if number != 0 && own == separator {
			// This number may be a wrong line number, or the start of the line.
			return reading{}, false
		}
		newText.WriteString(line)
	}
	r := reading{Edit: edit, slip: "The line numbers in the edit are not in the file, and were left out.", wholeLines: true}
	r.Old = oldText.String()
	r.New = newText.String()
	if next == first+1 {
		// One number is no series, and so it must be the right one.
		r.line = first
	}
	return r, true
}

// withoutDiffMarkers reads an edit whose texts are the two sides of a diff.
func withoutDiffMarkers(edit Edit, padding string) (reading, bool) {
	oldText, ok := cutMarkers(edit.Old, "-", padding)
	if !ok {
		return reading{}, false
	}
	newText, ok := cutMarkers(edit.New, "+", padding)
	start := strings.TrimSpace(edit.Old)
	looksLikeItem := strings.HasPrefix(start, "- ") && !strings.HasPrefix(start, "-  ")
	if !ok && (edit.New != "" || looksLikeItem) {
		// Without a plus to answer it, the minus may be the dash of a list.
		return reading{}, false
	}
	r := reading{Edit: edit, slip: "The - and + of a diff are not in the file, and were left out.", wholeLines: true}
	r.Old = oldText
	r.New = newText
	return r, true
}

// cutMarkers reports whether some lines start with the marker, and all others are a diff's context.
func cutMarkers(text, marker, padding string) (bare string, ok bool) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "@@ ") && out.Len() == 0:
		case strings.HasPrefix(line, marker), strings.HasPrefix(line, " "):
			ok = ok || strings.HasPrefix(line, marker)
			out.WriteString(strings.TrimPrefix(line[1:], padding))
		case strings.TrimSpace(line) == "":
			out.WriteString(line)
		default:
			return "", false
		}
	}
	return out.String(), ok
}

// slipHint names a slip that a text which was not found seems to have.
func slipHint(old string) string {
	hasLine := func(prefix string) bool { return strings.Contains("\n"+old, "\n"+prefix) }
	_, numbered := withoutLineNumbers(Edit{Old: old}, "")
	switch {
	case numbered:
		return " (leave out line numbers)"
	case hasLine("@@ "), hasLine("+"), hasLine("-") && !hasLine("- ") && !hasLine("--"), hasLine("-  "):
		return " (leave out the + and - of a diff: oldText is the lines as they are, and newText as they should be)"
	case !strings.Contains(old, "\n") && strings.Contains(old, `\n`):
		return ` (it has \n as two characters; give real line breaks)`
	}
	return ""
}
