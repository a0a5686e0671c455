package editor

import "strings"

// perform carries out a command, and reports whether it was a change that could be made.
func (e *Editor) perform(c command) (isChange bool) {
	if e.vim.mode.isVisual() {
		return e.performVisual(c)
	}
	if c.operator != "" {
		sp, ok := e.spanOf(c)
		if ok {
			e.operate(c, sp, 1)
		}
		return ok
	}
	if !e.move(c) {
		return e.performNormal(c)
	}
	return false
}

// move reports whether a command is a motion, and makes it. Beyond the first or
// the last line, a single j or k goes on through the rows, and then through the history.
func (e *Editor) move(c command) bool {
	t, isMotion := e.motion(c)
	rows := 1
	if strings.HasSuffix(c.name, "k") {
		rows = -1
	}
	switch {
	case t.ok:
		e.cursor = t.offset
	case c.name == "gj" || c.name == "gk":
		e.moveRows(rows*c.times(), noGesture)
		return true
	case (c.name == "j" || c.name == "k") && c.count == 0 && e.vim.mode == Normal:
		if e.moveRows(rows, noGesture) || e.browse(-rows) {
			e.vim.column = noColumn
		}
	}
	return isMotion
}

// spanOf returns the text that an operator's motion or text object covers.
func (e *Editor) spanOf(c command) (span, bool) {
	if isObject(c.name) {
		sp, ok := e.object(c.name, c.times())
		return e.widen(c, sp), ok
	}
	t, _ := e.motion(c)
	start := e.at(min(e.cursor, t.offset))
	end := e.at(max(e.cursor, t.offset))
	sp := span{from: start.cursor, to: end.cursor, isLines: t.reach == linewise}
	switch {
	case t.reach == inclusive:
		sp.to = end.along(1).cursor
	case t.reach == exclusive && end.atLineStart() && sp.from < sp.to && c.name != "<backspace>":
		// A motion to the start of a line ends with the line before.
		sp.to--
		sp.isLines = start.cursor <= start.indentEnd()
	}
	return e.widen(c, sp), t.ok
}

// widen has d take whole lines if it would leave only blanks of several.
func (e *Editor) widen(c command, sp span) span {
	start := e.at(sp.from)
	end := e.at(sp.to)
	leavesBlanks := sp.from <= start.indentEnd() && strings.Trim(e.text[sp.to:end.lineEnd()], " \t") == ""
	if c.operator == "d" && sp.to > start.lineEnd() && leavesBlanks {
		sp.isLines = true
	}
	return sp
}

// performNormal carries out the commands of normal mode that are neither motions nor operators.
func (e *Editor) performNormal(c command) (isChange bool) {
	n := c.times()
	switch c.name {
	case "i", "a", "I", "A", "o", "O":
		e.startInsertion(c.name)
	case "R":
		e.vim.mode = Replace
	case "p", "P":
		e.put(e.register(c.register), n, c.name == "p")
		return true
	case "r":
		return e.replaceCharacters(c.character, n)
	case "~":
		end := e.along(n).cursor
		e.edit(e.cursor, end, changeCase("g~", e.text[e.cursor:end]))
		return true
	case "J", "gJ":
		e.join(max(n, 2), c.name == "J")
		return true
	case "u":
		for range n {
			e.undo()
		}
	case "<ctrl+r>":
		for range n {
			e.redo()
		}
	case "v", "V":
		e.vim.anchor = e.cursor
		e.switchVisual(c.name)
	case "/", "?":
		e.startSearch()
	}
	return false
}

func (e *Editor) startInsertion(key string) {
	e.vim.mode = Insert
	switch key {
	case "a":
		e.cursor = e.along(1).cursor
	case "I":
		e.cursor = e.indentEnd()
	case "A":
		e.cursor = e.lineEnd()
	case "o":
		e.edit(e.lineEnd(), e.lineEnd(), "\n")
	case "O":
		e.edit(e.lineStart(), e.lineStart(), "\n")
		e.cursor--
	}
}

func (e *Editor) replaceCharacters(character string, n int) bool {
	end := e.along(n).cursor
	if countUnits(character) != 1 || countUnits(e.text[e.cursor:end]) < n {
		return false
	}
	if character == "\n" {
		e.edit(e.cursor, end, character)
		return true
	}
	e.edit(e.cursor, end, strings.Repeat(character, n))
	e.cursor = e.left()
	return true
}

// join makes one line of several. With spaced, one space takes the place of each indentation.
func (e *Editor) join(lines int, spaced bool) {
	for i := 1; i < lines && e.lineEnd() < len(e.text); i++ {
		end := e.at(e.lineEnd())
		rest := end.next()
		gap := ""
		if spaced {
			rest = e.at(rest.indentEnd())
			needsGap := end.previous().class(true) != blank && !rest.atLineEnd() && e.text[rest.cursor] != ')'
			if needsGap {
				gap = " "
			}
		}
		e.edit(end.cursor, rest.cursor, gap)
		e.moveTo(end.cursor)
	}
}
