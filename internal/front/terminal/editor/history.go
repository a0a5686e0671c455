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
}

func (h *history) at(position int) string { return h.prompts[len(h.prompts)-position] }

// Remember adds prompts to the history, oldest first. It skips those that are already there.
func (e *Editor) Remember(texts ...string) {
	e.endGesture()
	e.adoptShown()
	known := map[string]bool{}
	for _, prompt := range e.history.prompts {
		known[e.expand(prompt)] = true
	}
	for _, text := range texts[max(0, len(texts)-historyLimit):] {
		if !known[text] {
			e.history.add(e.prepareText(text))
		}
	}
}

// browse moves step prompts back in the history, and reports whether there is such a position.
func (e *Editor) browse(step int) bool {
	position := e.history.position + step
	if position < 0 || position > len(e.history.prompts) {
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
