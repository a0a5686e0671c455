package replace

import (
	"cmp"
	"slices"
	"strings"
)

// maxMatches is where the search for an ambiguous text stops.
const maxMatches = 10

// file is the content being edited, with the folded forms made so far.
type file struct {
	content string
	folded  [indentation + 1]string
}

// span is a range of bytes in the content.
type span struct{ start, end int }

// textStart is where the first line starts, after any byte order mark.
func (f *file) textStart() int {
	return len(f.content) - len(strings.TrimPrefix(f.content, byteOrderMark))
}

// foldedText has a line feed before the first line and after the last, so that
// a search can ask for the start or end of any line.
func (f *file) foldedText(level level) string {
	if f.folded[level] == "" {
		f.folded[level] = "\n" + fold(f.content[f.textStart():], level)
		if !strings.HasSuffix(f.content, "\n") {
			f.folded[level] += "\n"
		}
	}
	return f.folded[level]
}

// find returns the places that match old at a level, up to maxMatches.
func (f *file) find(old string, level level) []span {
	var matches []span
	if level == exact {
		for _, start := range indexes(f.content, old) {
			matches = append(matches, span{start, start + len(old)})
		}
		return matches
	}
	needle := fold(old, level)
	if strings.Trim(needle, "\n") == "" && (level > lineEndings || needle == "") {
		return nil
	}
	lines := splitLines(old, level)
	first := lines[0]
	last := lines[len(lines)-1]
	// Blanks at the edges of old are overlooked only at the edges of a line, or
	// "foo " would match in "food".
	before := ""
	afters := []string{""}
	if first.indent != "" {
		before = "\n"
	}
	opensLine := last.body == "" && last.trail != "" && level == indentation
	if last.trail != "" && !opensLine {
		afters = []string{"\n", foldChars(last.trail, level)}
	}
	text := f.foldedText(level)
	for _, after := range afters {
		// The first line feed is not the file's, and so cannot be part of old.
		skip := 1 - len(before)
		for _, index := range indexes(text[skip:], before+needle+after) {
			start := index + 1
			end := index + 1 + len(needle)
			match := span{f.locate(start, level).afterIndent(), f.locate(end, level).offset()}
			if before != "" {
				match.start = f.locate(start, level).offset()
			}
			switch {
			case opensLine:
				match.end = f.locate(end, level).afterIndent()
			case after == "\n":
				match.end = f.locate(end, level).beforeEnding()
			case after != "":
				match.end = f.locate(end+len(after), level).offset()
			}
			matches = append(matches, match)
		}
	}
	slices.SortFunc(matches, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return matches
}

// indexes counts overlapping matches too: "aa" is ambiguous in "aaa".
func indexes(text, needle string) []int {
	var found []int
	from := 0
	for len(found) < maxMatches {
		i := strings.Index(text[from:], needle)
		if i < 0 {
			break
		}
		found = append(found, from+i)
		from += i + 1
	}
	return found
}

// position is a place in a line of the content.
type position struct {
	line      line
	lineStart int
	// column counts bytes of the line's body.
	column int
}

// locate finds an index of the folded text in the content.
func (f *file) locate(index int, level level) position {
	before := f.foldedText(level)[:index]
	start := f.textStart()
	for range strings.Count(before, "\n") - 1 {
		start = lineEnd(f.content, start)
	}
	l := splitLine(f.content[start:lineEnd(f.content, start)], level)
	return position{l, start, unfoldedWidth(l.body, index-lineStart(before, index), level)}
}

// offset puts the very start of a body before its indentation.
func (p position) offset() int {
	if p.column == 0 {
		return p.lineStart
	}
	return p.afterIndent()
}

func (p position) afterIndent() int { return p.lineStart + len(p.line.indent) + p.column }

func (p position) beforeEnding() int { return p.afterIndent() + len(p.line.trail) }

// lineStart returns the start of the line that holds offset.
func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// lineEnd returns the start of the next line, or the end of text.
func lineEnd(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}
