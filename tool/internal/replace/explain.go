package replace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/tool/output"
)

const (
	// An excerpt is excerptMargin lines on each side of a difference.
	excerptMargin   = 5
	maxExcerptWidth = 300
	// minSimilarity is the share of pairs of bytes that a near line must have.
	minSimilarity = 0.4
	// minDistinctive is the length from which a text marks a place. A closing bracket or an "else" alone does not.
	minDistinctive = 8
)

func ambiguous(content string, matches []span, level level) error {
	var lines []string
	for _, match := range matches {
		lines = append(lines, strconv.Itoa(lineAt(content, match.start)))
	}
	count := strconv.Itoa(len(matches))
	if len(matches) >= maxMatches {
		count += " or more"
	}
	remedy := "add neighbouring lines to make it unique"
	if level <= lineEndings {
		remedy += `, or set "replaceAll": true to change them all`
	}
	return fmt.Errorf("oldText matches in %s places (line %s); %s", count, strings.Join(slices.Compact(lines), ", "), remedy)
}

// noPlace explains an empty oldText, which could mean the start, the end or the whole of the file.
func (f *file) noPlace() error {
	const (
		maxEndLines = 5
		cause       = "oldText is empty, so newText has no place. To replace the whole file, use write. " +
			"To insert, give a neighbouring line in both oldText and newText."
	)
	text := strings.TrimRight(f.content[f.textStart():], " \t\r\n")
	start := len(text)
	for range maxEndLines {
		start = lineStart(text, max(start-1, 0))
		end := text[start:]
		if end == "" || len(end) > maxExcerptWidth || len(indexes(f.content, end)) > 1 {
			continue
		}
		brief := fmt.Sprintf("%s To add at the end, give the text from line %d on as oldText, and start newText with it.", cause, lineAt(text, start))
		return &RefusalError{Brief: brief, full: brief + " That text is:\n" + strings.ToValidUTF8(end, "\uFFFD")}
	}
	return &RefusalError{Brief: cause, full: cause, NeedsFile: true}
}

// notFound shows the lines that an edit was most likely meant to match.
func (f *file) notFound(edit Edit) error {
	lines := strings.Split(strings.TrimSuffix(f.foldedText(indentation)[1:], "\n"), "\n")
	wanted := strings.Split(strings.Trim(fold(edit.Old, indentation), "\n"), "\n")
	start, ok := bestByWholeLines(lines, wanted)
	if !ok {
		start, ok = bestBySimilarity(lines, wanted)
	}
	missing := "oldText is not in the file" + slipHint(edit.Old)
	if !ok {
		full := "oldText is not in the file, nor is anything like it" + slipHint(edit.Old) + "; read the file again"
		return &RefusalError{Brief: missing + ".", full: full, NeedsFile: true}
	}
	first := max(start, 0)
	last := min(start+len(wanted), len(lines)) - 1
	differs := first
	for differs <= last && lines[differs] == wanted[differs-start] {
		differs++
	}
	reason := fmt.Sprintf("line %d differs", differs+1)
	if differs > last {
		differs = first
		reason = "check the indentation and the ends"
	}
	first = max(first-1, differs-excerptMargin, 0)
	last = min(last+1, differs+excerptMargin, len(lines)-1)
	near := excerpt(f.content[f.textStart():], first, last)
	// Told only to copy, a small model that has sent an edit twice goes on trying.
	result := strings.TrimSpace(edit.New)
	if len(result) >= minDistinctive && strings.Contains(near, result) && !strings.Contains(edit.Old, result) {
		const done = "oldText is not in the file, but newText is, so this edit seems to be done already."
		return &RefusalError{Brief: done, full: fmt.Sprintf("%s Lines %d-%d:\n%s", done, first+1, last+1, near)}
	}
	return &RefusalError{
		Brief: fmt.Sprintf("%s (%s).", missing, reason),
		full:  fmt.Sprintf("%s. Copy it from the nearest lines, %d-%d (%s):\n%s", missing, first+1, last+1, reason, near),
	}
}

// bestByWholeLines lets each line that is also in wanted vote, with its length,
// for where wanted starts.
func bestByWholeLines(lines, wanted []string) (start int, ok bool) {
	index := map[string]int{}
	for i, text := range slices.Backward(wanted) {
		index[text] = i
	}
	votes := make([]int, len(lines)+len(wanted))
	for n, text := range lines {
		if i, ok := index[text]; ok {
			votes[n-i+len(wanted)] += len(text)
		}
	}
	most := slices.Max(votes)
	return slices.Index(votes, most) - len(wanted), most >= minDistinctive
}

// bestBySimilarity looks for the line most like wanted's longest, by the pairs of
// neighbouring bytes that they share.
func bestBySimilarity(lines, wanted []string) (start int, ok bool) {
	longest := slices.MaxFunc(wanted, func(a, b string) int { return len(a) - len(b) })
	pair := func(text string, i int) int { return int(text[i-1])<<8 | int(text[i]) }
	pairs := make([]bool, 1<<16)
	for i := 1; i < len(longest); i++ {
		pairs[pair(longest, i)] = true
	}
	best := minSimilarity
	for n, text := range lines {
		shared := 0
		for i := 1; i < len(text) && shared < len(longest); i++ {
			if pairs[pair(text, i)] {
				shared++
			}
		}
		if similarity := 2 * float64(shared) / float64(len(text)+len(longest)); similarity > best {
			best = similarity
			start = n - slices.Index(wanted, longest)
			ok = true
		}
	}
	return start, ok
}

// excerpt returns the lines from first to last, counted from 0.
func excerpt(content string, first, last int) string {
	var lines []string
	for n, start := 0, 0; n <= last; n++ {
		end := lineEnd(content, start)
		if n >= first {
			lines = append(lines, clip(content[start:end], maxExcerptWidth))
		}
		start = end
	}
	return strings.Join(lines, "\n")
}

// clip prepares a line of the file for showing.
func clip(text string, width int) string {
	text = splitLine(text, exact).body
	if len(text) > width {
		text = output.Prefix(text, width)
		// The cut falls between words where it can, since a part of a secret would not be masked.
		if space := strings.LastIndexAny(text, " \t\"',;"); space >= 0 {
			text = text[:space+1]
		}
		text += "[...]"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
