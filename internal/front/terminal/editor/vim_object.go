package editor

import "strings"

// A span is the text that an operator works on.
type span struct {
	from, to int
	// isLines says that it stands for all the lines from that of from to that of to.
	isLines bool
}

func isObject(name string) bool { return len(name) > 1 && (name[0] == 'i' || name[0] == 'a') }

// object returns the nth text object of a name around the cursor, and reports whether there is one.
func (s state) object(name string, n int) (span, bool) {
	around := name[0] == 'a'
	switch kind := name[1:]; kind {
	case "w", "W":
		return s.words(n, kind == "W", around)
	case "p":
		return s.paragraphs(n, around)
	case `"`, "'", "`":
		return s.quoted(kind[0], around)
	case "(", ")", "b":
		return s.bracketed('(', ')', n, around)
	case "[", "]":
		return s.bracketed('[', ']', n, around)
	case "{", "}", "B":
		return s.bracketed('{', '}', n, around)
	case "<", ">":
		return s.bracketed('<', '>', n, around)
	}
	return span{}, false
}

// words is iw, for which a run of blanks counts as a word, or aw, which takes the blanks on one side along.
func (s state) words(n int, big, around bool) (span, bool) {
	start := s.classStart(big)
	end := start
	for i := range n {
		if i > 0 && end.atLineEnd() {
			end = end.next()
		}
		startsOnWord := end.class(big) != blank
		for around && end.class(big) == blank && !end.atEnd() {
			end = end.next()
		}
		if end.atEnd() && (i > 0 || around) {
			return span{}, false
		}
		end = end.skipClass(big)
		if around && startsOnWord && end.class(big) == blank {
			end = end.skipClass(big)
		}
	}
	if around && start.class(big) != blank && end.previous().class(big) != blank {
		// No blanks follow, so those before are taken, unless they are the indentation.
		before := start.back(1, false).classStart(big)
		if before.class(big) == blank && !before.atLineStart() {
			start = before
		}
	}
	return span{from: start.cursor, to: end.cursor}, true
}

// withBlanks returns a range with the blanks after it. If there are none, it takes those before it.
func (s state) withBlanks(from, to int) span {
	after := len(s.text) - len(strings.TrimLeft(s.text[to:], " \t"))
	if after == to {
		from = len(strings.TrimRight(s.text[:from], " \t"))
	}
	return span{from: from, to: after}
}

// runOfLines goes in the direction +1 or -1 to the last of the lines that are all blank, or all not.
func (s state) runOfLines(direction int) state {
	for {
		line, ok := s.linesDown(direction)
		if !ok || line.onBlankLine() != s.onBlankLine() {
			return s.at(s.lineStart())
		}
		s = line
	}
}

// paragraphs is ip or ap, which treat lines as iw and aw treat characters.
func (s state) paragraphs(n int, around bool) (span, bool) {
	first := s.runOfLines(-1)
	last := s.runOfLines(+1)
	runs := n
	if around {
		runs = 2 * n
	}
	for done := 1; done < runs; done++ {
		below, ok := last.linesDown(1)
		if ok {
			last = below.runOfLines(+1)
			continue
		}
		if !around || done < runs-1 || first.onBlankLine() {
			return span{}, false
		}
		above, _ := first.linesDown(-1)
		first = above.runOfLines(-1)
	}
	return span{from: first.cursor, to: last.cursor, isLines: true}, true
}

// quoted finds the quotes around the cursor in its line, or else the next pair.
func (s state) quoted(quote byte, around bool) (span, bool) {
	var marks []int
	opening := 0
	for i, end := s.lineStart(), s.lineEnd(); i < end; i++ {
		switch s.text[i] {
		case '\\':
			i++
		case quote:
			if i < s.cursor {
				opening = len(marks)
			} else if i == s.cursor {
				opening = len(marks) - len(marks)%2 // Only counting tells whether this quote opens or closes.
			}
			marks = append(marks, i)
		}
	}
	if opening+1 >= len(marks) {
		return span{}, false
	}
	if around {
		return s.withBlanks(marks[opening], marks[opening+1]+1), true
	}
	return span{from: marks[opening] + 1, to: marks[opening+1]}, true
}

// bracketed finds the nth pair of brackets around the cursor, or else the nth that opens after it.
func (s state) bracketed(opening, closing byte, n int, around bool) (span, bool) {
	from := s.cursor
	if !s.atEnd() && s.text[from] == opening {
		from++
	}
	isInside := unmatched(s.text, from-1, -1, opening, closing) >= 0
	for i := 0; i < n && from >= 0; i++ {
		if isInside {
			from = unmatched(s.text, from-1, -1, opening, closing)
		} else {
			from = unmatched(s.text, from+1, +1, opening, closing)
		}
	}
	to := unmatched(s.text, from+1, +1, closing, opening)
	if from < 0 || to < 0 {
		return span{}, false
	}
	if around {
		return span{from: from, to: to + 1}, true
	}
	// Brackets that have lines of their own keep them.
	inner := span{from: from + 1, to: to}
	if s.text[inner.from] == '\n' {
		inner.from++
	}
	if last := s.at(to); last.indentEnd() == to && last.lineStart() > inner.from {
		inner.to = last.lineStart() - 1
		inner.isLines = s.at(inner.from).atLineStart()
	}
	return inner, true
}
