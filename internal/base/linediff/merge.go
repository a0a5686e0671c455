package linediff

import (
	"cmp"
	"slices"
	"strings"
)

// replacement puts text in place of the lines from start up to end.
type replacement struct {
	start, end int
	text       string
}

// Merge returns base with the changes of two texts that were made from it.
// It fails if they differ in lines that overlap or touch, as git does.
func Merge(base, one, other string) (merged string, ok bool) {
	lines := split(base)
	all := slices.Concat(replacements(lines, one), replacements(lines, other))
	slices.SortFunc(all, func(x, y replacement) int { return cmp.Compare(x.start, y.start) })
	var out strings.Builder
	next := 0
	for i, r := range slices.Compact(all) {
		if i > 0 && r.start <= next {
			return "", false
		}
		out.WriteString(strings.Join(lines[next:r.start], ""))
		out.WriteString(r.text)
		next = r.end
	}
	out.WriteString(strings.Join(lines[next:], ""))
	return out.String(), true
}

func replacements(base []string, text string) (all []replacement) {
	lines := split(text)
	for _, edit := range compare(base, lines) {
		all = append(all, replacement{edit.Start, edit.End, strings.Join(lines[edit.ReplStart:edit.ReplEnd], "")})
	}
	return all
}
