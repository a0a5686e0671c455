package cells

import (
	"slices"
	"sort"
	"strings"
	"unicode"
)

// ForeignLines is [Foreign] for the lines of one drawing. It also masks a secret that the drawing has wrapped, within a box or not.
func ForeignLines(lines []string, allow Allow) []string {
	safe := make([]string, len(lines))
	texts := make([]string, len(lines))
	contents := make([]string, len(lines))
	for i, line := range lines {
		safe[i], texts[i] = foreign(line, allow)
		contents[i] = strings.TrimFunc(texts[i], isMargin)
	}
	for i, content := range maskWrapped(contents, allow.mask) {
		text := texts[i]
		if content != contents[i] {
			before, after, _ := strings.Cut(text, contents[i])
			text = before + keepWidth(content, contents[i]) + after
		}
		if masked := allow.mask(text); masked != texts[i] {
			safe[i] = masked
		}
	}
	return safe
}

// isMargin reports whether a character may stand between the parts of a wrapped word.
func isMargin(r rune) bool {
	const firstOfBoxes, lastOfBlocks = '─', '▟'
	return unicode.IsSpace(r) || r >= firstOfBoxes && r <= lastOfBlocks
}

// keepWidth gives what is left of a content its former width, so that the text and the border after it stay in place.
func keepWidth(left, content string) string {
	padding := strings.Repeat(" ", max(Width(content)-Width(left), 0))
	if strings.HasSuffix(content, left) {
		return padding + left
	}
	return left + padding
}

// maskWrapped masks parts as if they were one text. A mask goes into the part in which its secret starts.
func maskWrapped(parts []string, mask func(string) string) []string {
	parts = slices.Clone(parts)
	start := 0
	hasSecret := func(end int) bool {
		text := strings.Join(parts[start:end+1], "")
		return mask(text) != text
	}
	for next := 0; next < len(parts) && hasSecret(len(parts)-1); next = start + 1 {
		end := next + sort.Search(len(parts)-next, func(n int) bool { return hasSecret(next + n) })
		masked := mask(strings.Join(parts[start:end+1], ""))
		// The start of a secret is masked by itself, so the secret may go on.
		for end+1 < len(parts) {
			longer := mask(strings.Join(parts[start:end+2], ""))
			if longer == masked+mask(parts[end+1]) {
				break
			}
			masked = longer
			end++
		}
		for start < end && strings.HasPrefix(masked, parts[start]) {
			masked = masked[len(parts[start]):]
			start++
		}
		rest := commonSuffix(masked, parts[end])
		clear(parts[start : end+1])
		parts[start] = strings.TrimSuffix(masked, rest)
		parts[end] += rest
		start = end
	}
	return parts
}

func commonSuffix(a, b string) string {
	size := 0
	for size < min(len(a), len(b)) && a[len(a)-1-size] == b[len(b)-1-size] {
		size++
	}
	return a[len(a)-size:]
}
