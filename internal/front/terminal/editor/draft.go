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
	// redoStack holds what undo has taken back since the last edit.
	redoStack []state
	// openSteps is the number of the latest steps that [draft.mergeSteps] makes one of.
	openSteps int
}

// edit replaces a range as one step of undo.
func (d *draft) edit(from, to int, with string) {
	if d.text[from:to] != with {
		d.undoStack = append(d.undoStack, d.state)
		d.undoStack = slices.Delete(d.undoStack, 0, max(0, len(d.undoStack)-undoLimit))
		d.redoStack = nil
		d.openSteps++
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
		d.redoStack = append(d.redoStack, d.state)
		d.state = d.undoStack[n-1]
		d.undoStack = d.undoStack[:n-1]
		d.openSteps = max(d.openSteps-1, 0)
	}
}

// redo puts the cursor where it was before the step, as undo does.
func (d *draft) redo() {
	if n := len(d.redoStack); n > 0 {
		d.undoStack = append(d.undoStack, d.state)
		d.text = d.redoStack[n-1].text
		d.redoStack = d.redoStack[:n-1]
		d.moveTo(d.cursor)
	}
}

// closeStep keeps the steps of undo so far from being merged with later ones.
func (d *draft) closeStep() { d.openSteps = 0 }

// mergeSteps makes one step of undo of those since the last closeStep.
func (d *draft) mergeSteps() {
	if steps := min(d.openSteps, len(d.undoStack)); steps > 1 {
		d.undoStack = d.undoStack[:len(d.undoStack)-steps+1]
	}
	d.closeStep()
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
