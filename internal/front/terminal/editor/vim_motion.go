package editor

import (
	"math"
	"strings"
)

// These are values of [vim.column].
const (
	noColumn   = -1
	lastColumn = math.MaxInt
)

// A reach says how much of the text at the end of a motion an operator takes.
type reach int

const (
	exclusive reach = iota
	inclusive
	linewise
)

// A target is where a motion leads. Its zero value is that of a motion that cannot be made.
type target struct {
	offset int
	reach  reach
	ok     bool
}

func (s state) target(r reach) target { return target{offset: s.cursor, reach: r, ok: true} }

func (t target) when(ok bool) target {
	t.ok = t.ok && ok
	return t
}

// motion returns where a command leads, and reports whether it is a motion at all.
func (e *Editor) motion(c command) (t target, isMotion bool) {
	s := e.state
	n := c.times()
	column := e.vim.column
	e.vim.column = noColumn
	big := c.name != strings.ToLower(c.name)
	switch c.name {
	case "h", "<backspace>":
		return s.back(n, c.name != "h").target(exclusive), true
	case "l":
		return s.along(n).target(exclusive), true
	case " ":
		return s.onward(n, c.operator != "" || e.vim.mode.isVisual()).target(exclusive), true
	case "0":
		return s.at(s.lineStart()).target(exclusive), true
	case "^":
		return s.at(s.indentEnd()).target(exclusive), true
	case "|":
		to := e.atColumn(s, n-1)
		if c.operator != "" && to.atLineEnd() {
			to = to.back(1, false)
		}
		return to.target(exclusive), true
	case "$":
		line, ok := s.linesDown(n - 1)
		e.vim.column = lastColumn
		return s.at(line.lineEnd()).target(inclusive).when(ok), true
	case "g_":
		line, ok := s.linesDown(n - 1)
		trimmed := strings.TrimRight(s.text[:line.lineEnd()], " \t")
		return s.at(max(s.at(len(trimmed)).left(), line.cursor)).target(inclusive).when(ok), true
	case "j":
		return e.vertical(n, column), true
	case "k":
		return e.vertical(-n, column), true
	case "+":
		return s.toIndent(n), true
	case "-":
		return s.toIndent(-n), true
	case "_":
		return s.toIndent(n - 1), true
	case wholeLines:
		line, ok := s.linesDown(n - 1)
		if c.operator == "y" {
			return s.at(max(line.cursor, s.cursor)).target(linewise).when(ok), true
		}
		return s.toIndent(n - 1), true
	case "gg", "G":
		if c.name == "G" && c.count == 0 {
			n = len(s.text) + 1
		}
		line, _ := s.at(0).linesDown(n - 1)
		return line.toIndent(0), true
	case "w", "W":
		if c.operator == "c" && s.class(big) != blank {
			return s.wordEnd(n, big, true).target(inclusive), true
		}
		return s.wordStart(n, big, c.operator != "").target(exclusive), true
	case "e", "E":
		return s.wordEnd(n, big, false).target(inclusive), true
	case "b", "B":
		return s.wordBack(n, big).target(exclusive).when(s.cursor > 0), true
	case "ge", "gE":
		return s.wordEndBack(n, big).target(inclusive).when(s.cursor > 0), true
	case "f", "F", "t", "T":
		e.vim.lastFind = c
		return s.findInLine(c.name, c.character, n, false), true
	case ";":
		return s.findInLine(e.vim.lastFind.name, e.vim.lastFind.character, n, true), true
	case ",":
		return s.findInLine(swapCase(e.vim.lastFind.name), e.vim.lastFind.character, n, true), true
	case "}":
		return s.paragraph(n, +1), true
	case "{":
		return s.paragraph(n, -1), true
	case "%":
		return s.partner(), true
	}
	return target{}, false
}

// back moves n characters to the left. Only with wraps does it go on in the line above.
func (s state) back(n int, wraps bool) state {
	for i := 0; i < n && (wraps || !s.atLineStart()); i++ {
		s = s.previous()
	}
	return s
}

// onward moves n characters to the right, over the ends of lines, which are a step only with countsEnds.
func (s state) onward(n int, countsEnds bool) state {
	for range n {
		s = s.next()
		if !countsEnds && s.atLineEnd() && !s.atLineStart() {
			s = s.next()
		}
	}
	return s
}

func (s state) toIndent(lines int) target {
	line, ok := s.linesDown(lines)
	return s.at(line.indentEnd()).target(linewise).when(ok)
}

func (e *Editor) vertical(lines, column int) target {
	if column == noColumn {
		column = e.cells(e.lineStart(), e.cursor)
	}
	e.vim.column = column
	line, ok := e.linesDown(lines)
	return e.atColumn(line, column).target(linewise).when(ok)
}

// atColumn returns the place in a line that is shown in a column, or else the line's end.
func (e *Editor) atColumn(line state, column int) state {
	used := 0
	for u := range units(line.text, line.lineStart(), line.lineEnd()) {
		_, cells := e.glyph(u)
		used += cells
		if used > column {
			return line.at(u.start)
		}
	}
	return line.at(line.lineEnd())
}

// skipClass goes to the first character of another class, or to the end of the line.
func (s state) skipClass(big bool) state {
	for class := s.class(big); !s.atLineEnd() && s.class(big) == class; {
		s = s.next()
	}
	return s
}

// classStart goes to the first of the characters of one class in the line.
func (s state) classStart(big bool) state {
	for !s.atLineStart() && s.previous().class(big) == s.class(big) {
		s = s.previous()
	}
	return s
}

// wordStart is w. An empty line counts as a word. For an operator, the last word ends with its line.
func (s state) wordStart(n int, big, forOperator bool) state {
	for i := 1; i <= n; i++ {
		staysInLine := forOperator && i == n
		if s.class(big) == blank {
			s = s.next()
		} else {
			s = s.skipClass(big)
		}
		for s.class(big) == blank && !s.atEnd() && !s.onEmptyLine() {
			if staysInLine && (s.atLineEnd() || s.atLineStart()) {
				break
			}
			s = s.next()
		}
	}
	return s
}

// wordEnd is e. With mayStay, the end of a word at which the cursor stands counts as the first.
func (s state) wordEnd(n int, big, mayStay bool) state {
	for i := range n {
		if i > 0 || !mayStay {
			s = s.next()
		}
		for s.class(big) == blank && !s.atEnd() {
			s = s.next()
		}
		if s.atEnd() {
			break
		}
		s = s.skipClass(big).previous()
	}
	return s
}

// wordBack is b.
func (s state) wordBack(n int, big bool) state {
	for range n {
		s = s.previous().skipBlanksBack().classStart(big)
	}
	return s
}

// wordEndBack is ge.
func (s state) wordEndBack(n int, big bool) state {
	for range n {
		s = s.classStart(big).previous().skipBlanksBack()
	}
	return s
}

func (s state) skipBlanksBack() state {
	for s.cursor > 0 && s.class(true) == blank && !s.onEmptyLine() {
		s = s.previous()
	}
	return s
}

// findInLine is f, F, t or T, as name says. A repeated t or T passes the character that it has stopped at.
func (s state) findInLine(name, character string, n int, isRepeat bool) target {
	step, atEdge, r := state.next, state.atLineEnd, inclusive
	if name == "F" || name == "T" {
		step, atEdge, r = state.previous, state.atLineStart, exclusive
	}
	stopsShort := name == "t" || name == "T"
	if isRepeat && stopsShort && n == 1 && !atEdge(s) {
		s = step(s)
	}
	for name != "" && !atEdge(s) {
		before := s
		s = step(s)
		if s.text[s.cursor:s.right()] == character {
			n--
		}
		if n == 0 && stopsShort {
			return before.target(r)
		}
		if n == 0 {
			return s.target(r)
		}
	}
	return target{}
}

// paragraph goes to the nth empty line that follows text, in the direction +1 or -1, or else to that end of the draft.
func (s state) paragraph(n, direction int) target {
	for n > 0 {
		line, ok := s.linesDown(direction)
		switch {
		case !ok && direction < 0:
			return s.at(0).target(exclusive).when(n == 1)
		case !ok && s.onEmptyLine():
			return s.target(exclusive).when(n == 1)
		case !ok:
			return s.at(len(s.text)).previous().target(inclusive).when(n == 1)
		case line.onEmptyLine() && !s.onEmptyLine():
			n--
		}
		s = line
	}
	return s.target(exclusive)
}

// partner is %. It goes to the bracket that matches the next one in the line.
func (s state) partner() target {
	const brackets = "()[]{}"
	i := strings.IndexAny(s.text[s.cursor:s.lineEnd()], brackets)
	if i < 0 {
		return target{}
	}
	from := s.cursor + i
	kind := strings.IndexByte(brackets, s.text[from])
	direction := +1
	if kind%2 == 1 {
		direction = -1
	}
	found := unmatched(s.text, from+direction, direction, brackets[kind^1], brackets[kind])
	s.moveTo(max(found, 0))
	return s.target(inclusive).when(found >= 0)
}

// unmatched returns the offset of the first wanted bracket that no opposite one pairs with, or -1.
func unmatched(text string, from, direction int, wanted, opposite byte) int {
	depth := 0
	for i := from; i >= 0 && i < len(text); i += direction {
		switch {
		case text[i] == opposite:
			depth++
		case text[i] == wanted && depth == 0:
			return i
		case text[i] == wanted:
			depth--
		}
	}
	return -1
}
