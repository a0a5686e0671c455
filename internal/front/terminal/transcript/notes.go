package transcript

import (
	"slices"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// heldNote is a notice that came while a block of the reply or a call was unfinished, and that waits to follow it.
type heldNote struct {
	role theme.Role
	text string
	// ofRetry says that the note is out of date once the reply goes on.
	ofRetry bool
	// add, if set, adds something that a renderer draws, in place of the text.
	add func()
}

// Styled adds lines that are safe and styled already, as a note.
func (t *Transcript) Styled(lines ...string) {
	t.open(note)
	t.add("", lines...)
}

// Note adds something of little weight.
func (t *Transcript) Note(text string) { t.Styled(t.prose(theme.Dim, text)...) }

// Warn adds something that the user should look at.
func (t *Transcript) Warn(text string) { t.Styled(t.prose(theme.Warning, text)...) }

// Show adds what a command has to say.
func (t *Transcript) Show(text string) {
	t.open(fullBlock)
	t.add("", t.prose(theme.Muted, text)...)
}

// Print is [Transcript.Show] for text that must copy as it is.
func (t *Transcript) Print(text string) {
	t.open(fullBlock)
	t.add("", t.paint(theme.Muted, text)...)
}

// Error adds a failure.
func (t *Transcript) Error(text string) {
	t.open(fullBlock)
	t.add("", t.prose(theme.Error, "Error: "+text)...)
}

// prose makes pith's own words into safe lines of one colour, which are broken at words.
func (t *Transcript) prose(role theme.Role, text string) []string {
	var rows []string
	for _, line := range cells.Clean(text, false) {
		for _, row := range cells.WrapProse(line, t.inner()) {
			rows = append(rows, t.Paint(role, row))
		}
	}
	return rows
}

// Remark is [Transcript.Note] for something about the reply or the call in hand, which it follows.
func (t *Transcript) Remark(text string) { t.notify(heldNote{role: theme.Dim, text: text}) }

// notify adds a notice of the run. It never comes above, or inside, text that came before it.
func (t *Transcript) notify(n heldNote) {
	t.held = append(t.held, n)
	if t.reply == nil && !slices.ContainsFunc(t.calls, func(c *call) bool { return c.started }) {
		t.addHeld()
	}
}

func (t *Transcript) addHeld() {
	for _, n := range t.held {
		if n.add != nil {
			n.add()
		} else {
			t.Styled(t.prose(n.role, n.text)...)
		}
	}
	t.held = nil
}

// heldRows returns the live rows of the notices that wait.
func (t *Transcript) heldRows() []string {
	var rows []string
	for _, n := range t.held {
		if !n.ofRetry || t.attempt.cut {
			rows = append(rows, t.prose(n.role, n.text)...)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return append([]string{""}, rows...)
}
