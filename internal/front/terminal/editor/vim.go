package editor

import (
	"strings"

	"github.com/pith/pith/internal/front/terminal/input"
)

// Mode is one of Vim's modes, by the name that is shown.
type Mode string

// An editor without Vim's keys has no mode.
const (
	NoMode     Mode = ""
	Insert     Mode = "INSERT"
	Replace    Mode = "REPLACE"
	Normal     Mode = "NORMAL"
	Visual     Mode = "VISUAL"
	VisualLine Mode = "VISUAL LINE"
)

// IsTyping reports whether keys type text in this mode.
func (m Mode) IsTyping() bool { return m == NoMode || m == Insert || m == Replace }

func (m Mode) isVisual() bool { return m == Visual || m == VisualLine }

// vim is what Vim's keys remember.
type vim struct {
	mode Mode
	// pending are the keys of a command that is not complete yet.
	pending []string
	// anchor is the end of the selection at which the cursor is not.
	anchor int
	// column is the cell that j and k aim for, or noColumn if that is the cursor's.
	column int
	// registers has the unnamed register under "".
	registers map[string]register
	// lastFind is what ";" repeats, and lastChange is what "." repeats.
	lastFind   command
	lastChange command
	// typing is the command that began the insertion in progress, if one did, and typingFrom is the draft at that time.
	typing     command
	typingFrom state
	// overwritten has what each character that was typed in replace mode took the place of.
	overwritten []string
}

// UseVim turns Vim's keys on or off. They start in insert mode.
func (e *Editor) UseVim(on bool) {
	switch {
	case !on:
		e.vim = vim{}
	case e.vim.mode == NoMode:
		e.vim = vim{mode: Insert, registers: map[string]register{}}
	}
}

// Mode returns the mode, and the keys of a command that is not complete yet.
func (e *Editor) Mode() (mode Mode, pending string) {
	return e.vim.mode, strings.Join(e.vim.pending, "")
}

// Escape does what Esc does in Vim, and reports whether that was anything.
func (e *Editor) Escape() bool {
	v := &e.vim
	switch {
	case v.mode == NoMode || v.mode == Normal && len(v.pending) == 0:
		return false
	case len(v.pending) > 0:
		v.pending = nil
	case v.mode.isVisual():
		v.mode = Normal
	default:
		e.endTyping()
	}
	e.endGesture()
	e.settle()
	return true
}

// resumeTyping goes to insert mode, for a draft that something else than a key has changed.
func (e *Editor) resumeTyping() {
	if e.vim.mode != NoMode {
		e.vim.mode = Insert
		e.vim.pending = nil
		e.vim.typing = command{}
	}
}

// settle keeps the cursor on a character, as normal mode has it.
func (e *Editor) settle() {
	if e.vim.mode != NoMode {
		e.moveTo(e.cursor) // A motion that goes by bytes may have stopped before a combining mark.
	}
	if e.vim.mode == Normal && e.atLineEnd() && e.cursor > e.lineStart() {
		e.cursor = e.left()
	}
}

// handleVim reports false for an event that does the same as without Vim's keys.
func (e *Editor) handleVim(ev input.Event) bool {
	v := &e.vim
	if v.mode == Replace {
		return e.handleReplace(ev)
	}
	if v.mode.IsTyping() {
		return false
	}
	key := vimKey(ev)
	if ev.Key == "enter" && len(v.pending) > 0 && v.pending[len(v.pending)-1] == "r" {
		key = "\n"
	}
	if key == "" {
		// Enter must not send the draft in the middle of a command.
		wasPending := len(v.pending) > 0
		v.pending = nil
		if v.mode.isVisual() {
			v.mode = Normal
		}
		return ev.Key == "tab" || wasPending && ev.Kind == input.Key
	}
	if len(v.pending) == 0 && e.Empty() && (key == "/" || key == "!" || key == "@") {
		e.resumeTyping() // These start a command, a shell command or a file's name.
		return false
	}
	v.pending = append(v.pending, key)
	c, complete := parse(v.pending, v.mode.isVisual())
	if complete {
		v.pending = nil
		e.run(c)
	}
	return true
}

// vimKey returns the key as a command has it, or "" if it is none of Vim's. A character stands for itself.
func vimKey(ev input.Event) string {
	if ev.Kind != input.Key {
		return ""
	}
	switch ev.Key {
	case "left", "right", "up", "down", "home", "end", "backspace", "delete", "ctrl+r":
		return "<" + ev.Key + ">"
	}
	return clean(ev.Text)
}

// run carries out a command as one step of undo, which includes any text that is then typed.
func (e *Editor) run(c command) {
	v := &e.vim
	e.closeStep()
	if c.name == "." && !v.mode.isVisual() {
		e.repeat(c.count)
		return
	}
	if v.mode.isVisual() {
		c.extent = e.extent()
	}
	before := e.text
	changed := e.perform(c)
	switch {
	case v.mode.IsTyping():
		v.typing = c
		v.typingFrom = e.state
		v.overwritten = nil
	case changed && c.operator != "y" && (e.text != before || c.operator != ""):
		v.lastChange = c
		e.mergeSteps()
	}
	e.settle()
}

// repeat does the last change again. A count takes the place of the one that it had.
func (e *Editor) repeat(count int) {
	c := e.vim.lastChange
	if c.name == "" {
		return
	}
	if c.extent.mode != NoMode {
		e.reselect(c.extent)
	} else if count > 0 {
		c.count = count
	}
	e.run(c)
	if !e.vim.mode.IsTyping() {
		return
	}
	from := e.cursor
	for range c.erased {
		from = e.at(from).left()
	}
	e.edit(from, e.cursor, "")
	e.typeText(c.typed)
	e.Escape()
}

func (e *Editor) typeText(text string) {
	if e.vim.mode != Replace {
		e.edit(e.cursor, e.cursor, text)
		return
	}
	for u := range units(text, 0, len(text)) {
		e.overwrite(text[u.start:u.end])
	}
}

// endTyping leaves insert mode. It notes what was typed, for "." and for the command's count.
func (e *Editor) endTyping() {
	v := &e.vim
	c := v.typing
	if c.name != "" && e.noteTyped(&c) {
		v.lastChange = c
		more := c.typed
		if c.name == "o" || c.name == "O" {
			more = "\n" + more
		}
		if c.operator == "" {
			e.typeText(repeated(more, c.count-1))
		}
	}
	e.mergeSteps()
	v.typing = command{}
	v.mode = Normal
	v.column = noColumn
	e.cursor = max(e.left(), e.lineStart())
}

// noteTyped compares the draft with that at the start of the insertion. It
// reports false if the cursor has been moved, so that there is nothing to repeat.
func (e *Editor) noteTyped(c *command) bool {
	old := e.vim.typingFrom
	same := commonStart(old.text[:old.cursor], e.text[:e.cursor])
	c.typed = e.text[same:e.cursor]
	c.erased = countUnits(old.text[same:old.cursor])
	return e.vim.mode == Replace || old.text[old.cursor:] == e.text[e.cursor:]
}

func (e *Editor) handleReplace(ev input.Event) bool {
	v := &e.vim
	last := len(v.overwritten) - 1
	switch {
	case ev.Kind == input.Key && ev.Text != "":
		e.overwrite(clean(ev.Text))
	case ev.Key == "backspace" && last >= 0:
		from := e.left()
		e.edit(from, e.cursor, v.overwritten[last])
		e.moveTo(from)
		v.overwritten = v.overwritten[:last]
	case ev.Key == "backspace":
		e.cursor = e.left()
	default:
		v.overwritten = nil
		return false
	}
	return true
}

func (e *Editor) overwrite(character string) {
	end := e.cursor
	if !e.atLineEnd() && character != "\n" {
		end = e.right()
	}
	e.vim.overwritten = append(e.vim.overwritten, e.text[e.cursor:end])
	e.edit(e.cursor, end, character)
}

// repeated returns count times text. It gives fewer if a mistyped count would make the draft unwieldy.
func repeated(text string, count int) string {
	most := max(foldBytes/max(len(text), 1), 1)
	return strings.Repeat(text, min(max(count, 0), most))
}
