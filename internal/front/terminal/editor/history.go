package editor

import (
	"slices"
	"strings"
)

const historyLimit = 1000

// A history is the earlier prompts. A place in it counts back from the user's
// own draft, which is 0.
type history struct {
	prompts []string      // oldest first
	back    int           // the place on show
	left    map[int]draft // places as they were left, edits included, until the next Submit
}

func (h *history) add(text string) {
	if n := len(h.prompts); strings.TrimSpace(text) != "" && (n == 0 || h.prompts[n-1] != text) {
		h.prompts = append(slices.Delete(h.prompts, 0, max(0, n+1-historyLimit)), text)
	}
}

func (h *history) at(back int) string { return h.prompts[len(h.prompts)-back] }

// Remember adds prompts that it does not have to the history, oldest first.
func (e *Editor) Remember(texts ...string) {
	e.interrupt()
	e.adopt()
	known := map[string]bool{}
	for _, prompt := range e.history.prompts {
		known[e.expand(prompt)] = true
	}
	for _, text := range texts[max(0, len(texts)-historyLimit):] {
		if !known[text] {
			e.history.add(e.admit(text))
		}
	}
}

// browse goes a step further back, and reports whether there was such a place.
func (e *Editor) browse(step int) bool {
	back := e.history.back + step
	if back < 0 || back > len(e.history.prompts) {
		return false
	}
	e.visit(back)
	// The same key again should go on through the history, not through this prompt.
	if back > 0 {
		e.cursor = len(e.text)
		if step > 0 && len(e.layout()) > 1 {
			e.cursor = 0
		}
	}
	return true
}

// visit puts a place of the history on show.
func (e *Editor) visit(back int) {
	h := &e.history
	if h.left == nil {
		h.left = map[int]draft{}
	}
	h.left[h.back], h.back = e.draft, back
	var ok bool
	e.draft, ok = h.left[back]
	if !ok {
		e.text = h.at(back)
	}
}

// adopt makes what is on show the user's own draft. Undo leads back to the
// one that it replaces.
func (e *Editor) adopt() {
	own := e.history.left[0]
	if e.history.back > 0 {
		e.past = slices.Concat(own.past, []state{own.state}, e.past)
	}
	e.history.back, e.history.left = 0, nil
}
