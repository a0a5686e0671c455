package editor

import (
	"strings"
	"unicode/utf8"
)

// Prompt is a text in the form in which it outlasts the editor.
type Prompt struct {
	Text string
	// Folds are the ranges of the text, in bytes and in order, that are folded pastes.
	Folds [][2]int
}

// Folds returns the [Prompt.Folds] of the text that [Editor.Submit] would return.
func (e *Editor) Folds() (folds [][2]int) {
	offset := len(e.guard())
	for rest := e.text; ; {
		i := strings.IndexByte(rest, markerByte)
		if i < 0 {
			return folds
		}
		start := offset + i
		offset = start + len(e.pasteOf(rest[i:]).text)
		folds = append(folds, [2]int{start, offset})
		rest = rest[i+markerSize:]
	}
}

// loadStored puts the stored prompts behind the editor's own. It asks for them once
// between two prompts, so that they keep their positions while the user goes through them.
func (e *Editor) loadStored() {
	h := &e.history
	if e.Stored == nil || h.isLoaded {
		return
	}
	h.isLoaded = true
	own := e.ownPrompts()
	known := h.prepared
	h.prepared = map[string]string{}
	h.stored = nil
	for _, prompt := range e.Stored() {
		if own[prompt.Text] {
			continue
		}
		text, ok := known[prompt.Text]
		if !ok {
			text = e.refold(prompt)
		}
		h.prepared[prompt.Text] = text
		h.stored = append(h.stored, text)
	}
}

// refold returns the form that a prompt takes in the draft. It passes over a fold that does not fit the text.
func (e *Editor) refold(prompt Prompt) string {
	text := prompt.Text
	var out strings.Builder
	done := 0
	number := 1
	for _, fold := range prompt.Folds {
		from, to := fold[0], fold[1]
		if from < done || to <= from || to > len(text) || !utf8.ValidString(text[from:to]) {
			continue
		}
		out.WriteString(e.prepareText(text[done:from]))
		out.WriteString(e.foldAs(clean(text[from:to]), number))
		done = to
		number++
	}
	out.WriteString(e.prepareText(text[done:]))
	return out.String()
}
