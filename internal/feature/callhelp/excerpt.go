package callhelp

import (
	"slices"
	"strings"
)

const (
	// A file of over excerptFrom lines is read and rewritten only in part, if the request points to one place in it.
	excerptFrom = 80
	// maxExcerptLines is the most that such a part has.
	maxExcerptLines = 40
)

// excerpt is a run of whole lines in a file.
type excerpt struct {
	// first counts from 1.
	first, count int
	text         string
}

// excerptOf returns the part of a long text that the clues point to, if they point to only one.
func excerptOf(text string, c clues) (excerpt, bool) {
	lines := slices.Collect(strings.Lines(text))
	if len(lines) <= excerptFrom {
		return excerpt{}, false
	}
	var met [][]string
	for _, line := range lines {
		met = append(met, c.metBy(line))
	}
	scores := c.scores(met)
	best := slices.Index(scores, slices.Max(scores))
	// A name that is used in several places is to be changed where it is defined.
	for at, line := range lines {
		if scores[at] >= scores[best]/2 && scores[at] > 0 && c.isDefinedIn(line) {
			best = at
			break
		}
	}
	start, end := blockAround(lines, best)
	part := excerpt{first: start + 1, count: end - start, text: strings.Join(lines[start:end], "")}
	rival := slices.Max(slices.Concat(scores[:start], scores[end:], []float64{0}))
	standsOut := scores[best] >= 1 && scores[best] >= 2*rival || c.isDefinedIn(lines[best])
	if slices.ContainsFunc(slices.Concat(lines[:start], lines[end:]), c.isDefinedIn) {
		// The request names a second definition, which may have to change too.
		standsOut = false
	}
	return part, standsOut && len(part.text) <= maxRewriteBytes && strings.Count(text, part.text) == 1
}

// blockAround returns the range of the paragraph that has a line, and of the deeper ones that continue it.
func blockAround(lines []string, at int) (start, end int) {
	const mostBefore = maxExcerptLines / 4
	start = at
	for start > max(at-mostBefore, 0) && !isBlank(lines[start-1]) {
		start--
	}
	return start, start + lengthOfBlock(lines[start:min(len(lines), start+maxExcerptLines)])
}

// lengthOfBlock counts the lines of the first paragraph, and of the deeper ones that continue it.
func lengthOfBlock(lines []string) int {
	length := 1
	for next := 1; next < len(lines); next++ {
		if isBlank(lines[next]) {
			continue
		}
		if next > length && depthOf(lines[next]) <= depthOf(lines[0]) {
			break
		}
		length = next + 1
	}
	return length
}

// withoutSurroundings drops what a model has made up around the new version of an excerpt, such as "# ... other lines ...".
func withoutSurroundings(old, text string, mayGrow bool) string {
	isPlaceholder := func(line string) bool {
		return strings.HasPrefix(strings.TrimLeft(line, " \t#/;<!-*"), "...") && !strings.Contains(old, line)
	}
	lines := slices.Collect(strings.Lines(text))
	for len(lines) > 0 && (isBlank(lines[0]) || isPlaceholder(lines[0])) {
		lines = lines[1:]
	}
	for len(lines) > 0 && (isBlank(lines[len(lines)-1]) || isPlaceholder(lines[len(lines)-1])) {
		lines = lines[:len(lines)-1]
	}
	if mayGrow || len(lines) == 0 || !strings.HasPrefix(old, lines[0]) {
		return strings.Join(lines, "")
	}
	length := lengthOfBlock(lines)
	block := strings.Join(lines[:length], "")
	isNeeded := func(line string) bool {
		isKept := strings.Contains(old, line) && !strings.Contains(block, line)
		isHelper := definedIn(line) != "" && strings.Contains(strings.ToLower(block), definedIn(line))
		return !isBlank(line) && (isKept || isHelper)
	}
	if len(filledLines(block)) < len(filledLines(old)) || slices.ContainsFunc(lines[length:], isNeeded) {
		return strings.Join(lines, "")
	}
	return block
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func depthOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// withOldDepth indents the new version of an excerpt as the old one was, if the model has moved all of it to the margin.
func withOldDepth(old, text string) string {
	margin := old[:depthOf(old)]
	isOutside := func(line string) bool { return !strings.HasPrefix(line, margin) }
	if margin == "" || depthOf(text) > 0 || slices.ContainsFunc(filledLines(old), isOutside) {
		return text
	}
	// The first line alone may have lost its indentation.
	if first, rest, _ := strings.Cut(text, "\n"); sharesLine(old, rest) {
		return margin + first + "\n" + rest
	}
	var indented strings.Builder
	for line := range strings.Lines(text) {
		if !isBlank(line) {
			indented.WriteString(margin)
		}
		indented.WriteString(line)
	}
	return indented.String()
}

// sharesLine reports whether a text has a line of old at the same depth. A mere bracket may be that of another block.
func sharesLine(old, text string) bool {
	kept := filledLines(old)
	return slices.ContainsFunc(filledLines(text), func(line string) bool { return slices.Contains(kept, line) && len(wordsOf(line)) > 0 })
}
