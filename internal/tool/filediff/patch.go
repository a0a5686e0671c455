package filediff

import "strings"

// Passage is a part of a file before and after a change, with the lines around that.
type Passage struct{ Before, After string }

// Passages returns one passage for each hunk of a unified diff.
func Passages(patch string) []Passage {
	var passages []Passage
	hunks := strings.Split("\n"+patch, "\n@@")
	for _, hunk := range hunks[1:] {
		var before, after strings.Builder
		lines := strings.Split(hunk, "\n")
		for i := 1; i < len(lines); i++ {
			if lines[i] == "" {
				continue
			}
			sign := lines[i][0]
			text := lines[i][1:]
			endsOpen := i+1 < len(lines) && strings.HasPrefix(lines[i+1], `\`)
			if !endsOpen {
				text += "\n"
			}
			if sign == ' ' || sign == '-' {
				before.WriteString(text)
			}
			if sign == ' ' || sign == '+' {
				after.WriteString(text)
			}
		}
		passages = append(passages, Passage{Before: before.String(), After: after.String()})
	}
	return passages
}
