package editor

import (
	"slices"

	"github.com/pith/pith/internal/front/terminal/input"
)

const killRingLimit = 32

// Handle applies a key or a paste, and reports whether it was the editor's.
// Submitting, completing, interrupting and quitting are left to the caller.
// During a search, the editor should be the first to see each key.
func (e *Editor) Handle(ev input.Event) (handled bool) {
	if ev.Kind != input.Key && ev.Kind != input.Paste {
		return false
	}
	defer e.settle()
	if e.search != nil && e.handleSearch(ev) {
		return true
	}
	last := e.last
	e.endGesture()
	isJumping := last == jumpingForward || last == jumpingBackward
	if !isJumping && e.handleVim(ev) {
		return true
	}
	if ev.Kind == input.Paste {
		e.edit(e.cursor, e.cursor, e.preparePaste(ev.Text))
		return true
	}
	text := clean(ev.Text)
	if text != "" && isJumping {
		e.cursor = e.find(text, last == jumpingForward)
		return true
	}
	if e.handleMove(ev.Key, last) || e.handleEdit(ev.Key, last) {
		return true
	}
	if text == "" {
		return false
	}
	// A step of undo is a word and the blank before it.
	e.change(e.cursor, e.cursor, text, last == typed && classOf(text) != blank)
	e.last = typed
	return true
}

func (e *Editor) handleMove(key string, last gesture) bool {
	is := func(name string) bool { return e.keys.Is(key, "tui.editor."+name) }
	switch {
	case is("historyPrevious"):
		e.browse(+1)
	case is("historyNext"):
		e.browse(-1)
	case is("historySearch"):
		e.startSearch()
	case is("cursorUp"):
		if !e.moveRows(-1, last) && !e.browse(+1) {
			e.cursor = 0
		}
	case is("cursorDown"):
		if !e.moveRows(+1, last) && !e.browse(-1) {
			e.cursor = len(e.text)
		}
	case is("pageUp"):
		e.moveRows(-e.height, last)
	case is("pageDown"):
		e.moveRows(e.height, last)
	case is("cursorLeft"):
		e.cursor = e.left()
	case is("cursorRight"):
		e.cursor = e.right()
	case is("cursorWordLeft"):
		e.cursor = e.wordLeft()
	case is("cursorWordRight"):
		e.cursor = e.wordRight()
	case is("cursorLineStart"):
		e.cursor = e.lineStart()
	case is("cursorLineEnd"):
		e.cursor = e.lineEnd()
	case is("jumpForward"):
		e.startJump(jumpingForward, last)
	case is("jumpBackward"):
		e.startJump(jumpingBackward, last)
	default:
		return false
	}
	return true
}

// startJump makes the next character the target of a jump. Pressing its key again cancels the jump.
func (e *Editor) startJump(direction, last gesture) {
	if last != direction {
		e.last = direction
	}
}

func (e *Editor) handleEdit(key string, last gesture) bool {
	is := func(name string) bool { return e.keys.Is(key, "tui.editor."+name) }
	switch {
	case e.Empty() && e.keys.Is(key, "app.exit"):
		return false
	case e.keys.Is(key, "tui.input.newLine"):
		e.edit(e.cursor, e.cursor, "\n")
	case key == "enter" && e.keys.Is(key, "tui.input.submit") && e.vim.mode.IsTyping() && e.text[e.left():e.cursor] == `\`:
		e.edit(e.left(), e.cursor, "\n")
	case is("deleteCharBackward"):
		e.erase(e.left(), e.cursor, last)
	case is("deleteCharForward"):
		e.erase(e.cursor, e.right(), last)
	case is("deleteWordBackward"):
		e.cutTo(e.wordLeft(), last)
	case is("deleteWordForward"):
		e.cutTo(e.wordRight(), last)
	case is("deleteToLineStart"):
		e.cutTo(min(e.lineStart(), e.left()), last) // At the start of a line, this cuts the line break.
	case is("deleteToLineEnd"):
		e.cutTo(max(e.lineEnd(), e.right()), last)
	case is("yank"):
		e.yank()
	case is("yankPop"):
		e.yankPop(last)
	case is("undo"):
		e.undo()
	default:
		return false
	}
	return true
}

// erase deletes one unit. Erasing through a word is one step of undo.
func (e *Editor) erase(from, to int, last gesture) {
	if from < to {
		class := classOf(e.text[from:])
		e.change(from, to, "", last == erased && class != blank && class != folded)
		e.last = erased
	}
}

// cutTo moves the text between the cursor and offset to the kill ring. Cuts in
// a row join up.
func (e *Editor) cutTo(offset int, last gesture) {
	if offset == e.cursor && last != cut {
		return
	}
	if last != cut {
		excess := max(0, len(e.killRing)+1-killRingLimit)
		e.killRing = append(slices.Delete(e.killRing, 0, excess), "")
	}
	from := min(offset, e.cursor)
	to := max(offset, e.cursor)
	newest := &e.killRing[len(e.killRing)-1]
	if offset < e.cursor {
		*newest = e.text[from:to] + *newest
	} else {
		*newest += e.text[from:to]
	}
	e.edit(from, to, "")
	e.last = cut
}

func (e *Editor) yank() {
	if len(e.killRing) > 0 {
		e.yanked.into = e.state
		e.yanked.index = len(e.killRing) - 1
		e.last = yanked
		e.edit(e.cursor, e.cursor, e.killRing[e.yanked.index])
	}
}

// yankPop swaps what was just yanked for the cut before it.
func (e *Editor) yankPop(last gesture) {
	if last == yanked {
		e.yanked.index = (e.yanked.index + len(e.killRing) - 1) % len(e.killRing)
		e.state = e.yanked.into
		e.last = yanked
		e.splice(e.cursor, e.cursor, e.killRing[e.yanked.index])
	}
}
