package editor

import (
	"strings"
	"unicode"
)

// shiftStep is what > puts before a line.
const shiftStep = "  "

// A register holds text that was deleted or yanked. Whole lines are held without their last line break.
type register struct {
	text    string
	isLines bool
}

func (e *Editor) register(name string) register {
	return e.vim.registers[strings.ToLower(strings.Trim(name, `"`))]
}

// store puts the text of a span into the command's register, and the unnamed one. A capital letter appends.
func (e *Editor) store(c command, sp span) {
	from, to := e.bounds(sp)
	r := register{text: e.text[from:to], isLines: sp.isLines}
	if c.register == "_" || r == (register{}) {
		return
	}
	name := strings.ToLower(c.register)
	if old, ok := e.vim.registers[name]; ok && name != c.register {
		r.isLines = r.isLines || old.isLines
		if r.isLines {
			old.text += "\n"
		}
		r.text = old.text + r.text
	}
	if name == "" && c.operator == "y" {
		name = "0"
	}
	e.vim.registers[name] = r
	e.vim.registers[""] = r
}

// bounds returns the offsets of a span. Those of whole lines leave out the last line break.
func (s state) bounds(sp span) (from, to int) {
	if sp.isLines {
		return s.at(sp.from).lineStart(), s.at(sp.to).lineEnd()
	}
	return sp.from, sp.to
}

// operate applies the command's operator to a span. Shifts is how far > and < move it.
func (e *Editor) operate(c command, sp span, shifts int) {
	e.vim.column = noColumn
	e.moveTo(sp.from) // Undo returns to here.
	from, to := e.bounds(sp)
	switch c.operator {
	case "y":
		e.store(c, sp)
	case "d":
		e.store(c, sp)
		e.remove(sp)
	case "c":
		e.store(c, sp)
		e.edit(from, to, "")
		e.vim.mode = Insert
	case ">", "<":
		sp.isLines = true
		from, to = e.bounds(sp)
		e.edit(from, to, shift(e.text[from:to], shifts, c.operator == ">"))
		e.moveTo(e.at(from).indentEnd())
	default:
		e.edit(from, to, changeCase(c.operator, e.text[from:to]))
		e.moveTo(sp.from)
	}
}

func (e *Editor) remove(sp span) {
	from, to := e.bounds(sp)
	if !sp.isLines {
		e.edit(from, to, "")
		return
	}
	if to < len(e.text) {
		to++
	} else {
		from = max(from-1, 0)
	}
	e.edit(from, to, "")
	e.moveTo(e.indentEnd())
}

// put inserts n copies of a register, after the cursor or its line, or before.
func (e *Editor) put(r register, n int, after bool) {
	switch {
	case r.isLines && after:
		end := e.lineEnd()
		e.edit(end, end, repeated("\n"+r.text, n))
		e.moveTo(e.at(end + 1).indentEnd())
	case r.isLines:
		start := e.lineStart()
		e.edit(start, start, repeated(r.text+"\n", n))
		e.moveTo(e.at(start).indentEnd())
	case r.text != "":
		start := e.cursor
		if after {
			start = e.along(1).cursor
		}
		e.edit(start, start, repeated(r.text, n))
		e.cursor = e.left()
		if strings.Contains(r.text, "\n") {
			e.moveTo(start)
		}
	}
}

func shift(text string, steps int, right bool) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		for step := 0; step < steps && line != ""; step++ {
			switch {
			case right:
				line = shiftStep + line
			case strings.HasPrefix(line, shiftStep):
				line = line[len(shiftStep):]
			case line[0] == ' ' || line[0] == '\t':
				line = line[1:]
			}
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

// changeCase applies gu, gU or g~.
func changeCase(operator, text string) string {
	change := swapCase
	switch operator {
	case "gu":
		change = strings.ToLower
	case "gU":
		change = strings.ToUpper
	}
	return mapUnits(text, func(character string) string {
		if classOf(character) == folded {
			return character
		}
		return change(character)
	})
}

func swapCase(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, text)
}

func mapUnits(text string, change func(string) string) string {
	var out strings.Builder
	for u := range units(text, 0, len(text)) {
		out.WriteString(change(text[u.start:u.end]))
	}
	return out.String()
}
