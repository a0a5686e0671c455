package editor

import "strings"

// An extent is the size of a selection, by which "." selects as much at another place.
type extent struct {
	mode Mode
	// lines is the number of lines below the first.
	lines int
	// characters counts from the selection's start to its end, or from the start of the last line if there are several.
	characters int
}

// selection returns the selected text. It has the characters at both ends, and the end of a line is one.
func (e *Editor) selection() span {
	sp := span{from: min(e.vim.anchor, e.cursor), to: max(e.vim.anchor, e.cursor), isLines: e.vim.mode == VisualLine}
	if !sp.isLines {
		sp.to = e.at(sp.to).right()
	}
	return sp
}

func (e *Editor) extent() extent {
	from := min(e.vim.anchor, e.cursor)
	end := e.at(max(e.vim.anchor, e.cursor))
	x := extent{
		mode:       e.vim.mode,
		lines:      strings.Count(e.text[from:end.cursor], "\n"),
		characters: countUnits(e.text[max(from, end.lineStart()):end.cursor]),
	}
	if e.vim.column == lastColumn {
		x.characters = lastColumn
	}
	return x
}

func (e *Editor) reselect(x extent) {
	e.vim.mode = x.mode
	e.vim.anchor = e.cursor
	end := e.state
	if x.lines > 0 {
		end, _ = end.linesDown(x.lines)
	}
	e.cursor = end.along(x.characters).cursor
}

// switchVisual goes to the visual mode of v or V, or leaves it if it is in force.
func (e *Editor) switchVisual(key string) {
	mode := Visual
	if key == "V" {
		mode = VisualLine
	}
	if e.vim.mode == mode {
		mode = Normal
	}
	e.vim.mode = mode
}

// performVisual is [Editor.perform] for the visual modes.
func (e *Editor) performVisual(c command) (isChange bool) {
	v := &e.vim
	switch c.name {
	case "v", "V":
		e.switchVisual(c.name)
	case "o", "O":
		e.cursor, v.anchor = v.anchor, e.cursor
		v.column = noColumn
	case theSelection, wholeLines, "r", "J", "gJ", "p", "P":
		e.changeSelection(c)
		return true
	default:
		if isObject(c.name) {
			e.selectObject(c)
		} else {
			e.move(c)
		}
	}
	return false
}

// selectObject selects a text object. If there is a selection already, it grows by a word, or to the next brackets.
func (e *Editor) selectObject(c command) {
	v := &e.vim
	old := e.selection()
	hasSelection := v.anchor != e.cursor
	sp, ok := e.object(c.name, c.times())
	switch {
	case hasSelection && strings.ContainsAny(c.name, "wW"):
		next := e.onward(1, false)
		sp, ok = next.object(c.name, c.times())
		sp.from = old.from
	case hasSelection && ok && sp.from >= old.from && sp.to <= old.to:
		sp, ok = e.object(c.name, c.times()+1)
	}
	if !ok {
		return
	}
	v.mode = VisualLine
	v.column = noColumn
	if !sp.isLines {
		v.mode = Visual
		sp.to = max(e.at(sp.to).left(), sp.from)
	}
	e.moveTo(sp.from)
	v.anchor = e.cursor
	e.moveTo(sp.to)
}

func (e *Editor) changeSelection(c command) {
	if c.name == wholeLines {
		e.vim.mode = VisualLine
	}
	sp := e.selection()
	if sp.isLines && e.vim.anchor <= e.cursor {
		sp.from = e.at(sp.from).lineStart()
	}
	lines := c.extent.lines + 1
	e.vim.mode = Normal
	e.vim.column = noColumn
	switch c.name {
	case "r":
		e.fill(sp, c.character)
	case "J", "gJ":
		e.cursor = sp.from
		e.join(max(lines, 2), c.name == "J")
	case "p", "P":
		e.putOver(c, sp)
	default:
		if c.operator == ">" || c.operator == "<" {
			sp.to = max(e.vim.anchor, e.cursor) // A selected line break does not bring the next line along.
		}
		e.operate(c, sp, c.times())
	}
}

// fill replaces each character of a span.
func (e *Editor) fill(sp span, character string) {
	if countUnits(character) != 1 || character == "\n" {
		return
	}
	from, to := e.bounds(sp)
	e.edit(from, to, mapUnits(e.text[from:to], func(old string) string {
		if old == "\n" {
			return old
		}
		return character
	}))
	e.moveTo(from)
}

// putOver puts a register in the place of a span. After p, but not P, the unnamed register has what was there.
func (e *Editor) putOver(c command, sp span) {
	r := e.register(c.register)
	if r == (register{}) {
		return
	}
	if c.name == "p" {
		e.store(command{}, sp)
	}
	from, to := e.bounds(sp)
	if !r.isLines && !sp.isLines {
		e.edit(from, to, "")
		e.put(r, c.times(), false)
		return
	}
	text := repeated("\n"+r.text, c.times())
	if sp.isLines {
		e.edit(from, to, text[1:])
		e.moveTo(e.at(from).indentEnd())
	} else {
		e.edit(from, to, text+"\n")
		e.moveTo(e.at(from + 1).indentEnd())
	}
}

// selectedIn returns the part of a row that is selected. If only the end of its line is, that is the empty range there.
func (e *Editor) selectedIn(r row) (from, to int, ok bool) {
	if !e.vim.mode.isVisual() {
		return 0, 0, false
	}
	sp := e.selection()
	from, to = e.bounds(sp)
	if sp.isLines {
		to++
	}
	ok = to > r.start && (from < r.end || from == r.end && !r.wrapped)
	return max(from, r.start), min(to, r.end), ok
}
