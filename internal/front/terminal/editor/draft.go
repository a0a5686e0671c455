package editor

import "slices"

const undoLimit = 500

// A state is a text, and a byte offset in it that lies between two units.
type state struct {
	text   string
	cursor int
}

// A draft is a state with the earlier states that undo returns to.
type draft struct {
	state
	undoStack []state // The oldest state comes first.
}

// edit replaces a range as one step of undo.
func (d *draft) edit(from, to int, with string) {
	if d.text[from:to] != with {
		d.undoStack = append(d.undoStack, d.state)
		d.undoStack = slices.Delete(d.undoStack, 0, max(0, len(d.undoStack)-undoLimit))
	}
	d.splice(from, to, with)
}

// change is like edit, but with continues it becomes part of the last step of undo.
func (d *draft) change(from, to int, with string, continues bool) {
	if continues {
		d.splice(from, to, with)
	} else {
		d.edit(from, to, with)
	}
}

func (d *draft) undo() {
	if n := len(d.undoStack); n > 0 {
		d.state = d.undoStack[n-1]
		d.undoStack = d.undoStack[:n-1]
	}
}

// splice replaces a range, and puts the cursor after it.
func (s *state) splice(from, to int, with string) {
	s.text = s.text[:from] + with + s.text[to:]
	// What now meets at the cursor may have become one character.
	s.cursor = from + len(with)
	if s.cursor > 0 {
		s.cursor = unitAt(s.text, s.cursor-1).end
	}
}
