package editor

import (
	"slices"
	"strings"
)

const historyLimit = 1000

// A history holds the earlier prompts. A position in it counts back from the user's
// own draft, which is 0.
type history struct {
	// prompts has the oldest first.
	prompts []string
	// stored are the prompts of earlier sessions. They lie beyond the others, and have the nearest first.
	stored []string
	// prepared holds them by their expanded text, so that loading them again folds nothing twice.
	prepared map[string]string
	isLoaded bool
	// position is that of the text that the editor shows.
	position int
	// visited keeps each position as the user left it, edits included, until the next Submit.
	visited map[int]draft
}

// add appends a prompt, unless it is blank or repeats the last one.
func (h *history) add(text string) {
	n := len(h.prompts)
	if strings.TrimSpace(text) == "" || (n > 0 && h.prompts[n-1] == text) {
		return
	}
	excess := max(0, n+1-historyLimit)
	h.prompts = append(slices.Delete(h.prompts, 0, excess), text)
}

func (h *history) stopBrowsing() {
	h.position = 0
	h.visited = nil
	h.stored = nil
	h.isLoaded = false
}

// last returns the furthest position.
func (h *history) last() int { return len(h.prompts) + len(h.stored) }

func (h *history) at(position int) string {
	if position > len(h.prompts) {
		return h.stored[position-len(h.prompts)-1]
	}
	return h.prompts[len(h.prompts)-position]
}

// ownPrompts returns the set of the prompts that are not stored ones, expanded.
func (e *Editor) ownPrompts() map[string]bool {
	own := map[string]bool{}
	for _, prompt := range e.history.prompts {
		own[e.expand(prompt)] = true
	}
	return own
}

// Remember adds prompts to the history, oldest first. It skips those that are already there.
func (e *Editor) Remember(texts ...string) {
	e.endGesture()
	e.adoptShown()
	known := e.ownPrompts()
	for _, text := range texts[max(0, len(texts)-historyLimit):] {
		if !known[text] {
			e.history.add(e.prepareText(text))
		}
	}
}

// History returns the latest prompts, with those of earlier sessions. The oldest comes first.
func (e *Editor) History(most int) []string {
	e.loadStored()
	prompts := []string{}
	for position := min(most, e.history.last()); position > 0; position-- {
		prompts = append(prompts, e.expand(e.history.at(position)))
	}
	return prompts
}

// browse moves step prompts back in the history, and reports whether there is such a position.
func (e *Editor) browse(step int) bool {
	position := e.history.position + step
	if position > len(e.history.prompts) {
		e.loadStored()
	}
	if position < 0 || position > e.history.last() {
		return false
	}
	e.show(position)
	// The same key again should go on through the history, not through this prompt.
	if position > 0 {
		e.cursor = len(e.text)
		if step > 0 && len(e.layout()) > 1 {
			e.cursor = 0
		}
	}
	return true
}

// show makes a position of the history the editor's text.
func (e *Editor) show(position int) {
	h := &e.history
	if h.visited == nil {
		h.visited = map[int]draft{}
	}
	h.visited[h.position] = e.draft
	h.position = position
	e.vim.typing = command{} // What was typed into another text cannot be repeated.
	var ok bool
	e.draft, ok = h.visited[position]
	if !ok {
		e.text = h.at(position)
	}
}

// adoptShown makes the shown prompt the user's own draft. Undo leads back to the
// one that it replaces.
func (e *Editor) adoptShown() {
	own := e.history.visited[0]
	if e.history.position > 0 {
		e.undoStack = slices.Concat(own.undoStack, []state{own.state}, e.undoStack)
	}
	e.history.stopBrowsing()
}
