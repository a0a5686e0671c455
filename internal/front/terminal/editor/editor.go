// Package editor is the model of the prompt editor: it takes events and lays
// out text. It does no I/O, and is not safe for concurrent use.
package editor

import (
	"strings"

	"github.com/pith/pith/internal/front/terminal/keys"
)

// Editor holds a draft, and the prompts that came before it.
type Editor struct {
	// Stored, if set, returns the prompts of earlier sessions, in the order in which to go through
	// them. It is called only when the user searches, or goes back beyond the editor's own prompts.
	Stored func() []Prompt

	draft
	keys *keys.Map
	// pastes are the folded texts that the markers in the draft and the history refer to.
	pastes  []paste
	history history
	// search is nil unless the user is searching the history.
	search *search
	// killRing holds the texts that were cut, the newest last.
	killRing []string
	vim      vim

	// last is what the last event did, which the next one may continue.
	last gesture
	// column is where a series of moves between rows began.
	column int
	// yanked describes the last yank: the draft before it, and the index in killRing that it used.
	yanked struct {
		into  state
		index int
	}

	// These are the size and the first visible row of the last View.
	width, height, top int
}

// A gesture is something that the next event may continue.
type gesture int

const (
	noGesture gesture = iota
	typed
	erased
	cut
	yanked
	movedRow
	jumpingForward
	jumpingBackward
)

// New returns an empty editor.
func New(keys *keys.Map) *Editor {
	return &Editor{keys: keys, width: 80, height: 10}
}

// Text returns the draft, with its folded pastes expanded.
func (e *Editor) Text() string { return e.expand(e.text) }

// Empty reports whether the draft has no text at all.
func (e *Editor) Empty() bool { return e.text == "" }

// SetText replaces the draft and puts the cursor at its end. It can be undone.
func (e *Editor) SetText(text string) {
	e.endGesture()
	e.adoptShown()
	if e.vim.mode != NoMode {
		e.mergeSteps()
	}
	e.edit(0, len(e.text), e.prepareText(text))
	e.closeStep()
	e.resumeTyping()
}

// Insert adds text at the cursor. It can be undone.
func (e *Editor) Insert(text string) { e.ReplaceBeforeCursor(0, text) }

// Submit returns [Editor.Text], adds the draft to the history, and clears it.
func (e *Editor) Submit() string {
	e.endGesture()
	text := e.guard() + e.Text()
	e.history.add(e.text)
	e.history.stopBrowsing()
	e.draft = draft{}
	e.resumeTyping()
	return text
}

// guard returns a space if a fold hides a "!" at the start, as of a Markdown image. That must not run the paste in a shell.
func (e *Editor) guard() string {
	if e.text != "" && e.text[0] == markerByte && strings.HasPrefix(e.pasteOf(e.text).text, "!") {
		return " "
	}
	return ""
}

// BeforeCursor returns the draft up to the cursor. A folded paste appears as
// U+FFFC between spaces.
func (e *Editor) BeforeCursor() string {
	return replaceMarkers(e.text[:e.cursor], func(string) string { return markerStandIn })
}

// Typing reports whether the last event typed or erased a character, and no
// word goes on after the cursor.
func (e *Editor) Typing() bool {
	if e.last != typed && e.last != erased || !e.vim.mode.IsTyping() {
		return false
	}
	return e.cursor == len(e.text) || classOf(e.text[e.cursor:]) == blank
}

// ReplaceBeforeCursor replaces the last bytes of [Editor.BeforeCursor]. It can
// be undone.
func (e *Editor) ReplaceBeforeCursor(bytes int, with string) {
	e.endGesture()
	from := e.cursor - min(max(bytes, 0), e.cursor)
	if from < e.cursor {
		from = unitAt(e.text, from).start
	}
	e.edit(from, e.cursor, e.prepareText(with))
	if !e.vim.mode.IsTyping() {
		e.resumeTyping()
	}
}

// endGesture ends whatever the keys were in the middle of.
func (e *Editor) endGesture() {
	e.last = noGesture
	e.search = nil
}

// clean gives text the form that the editor relies on: valid UTF-8, without CR.
func clean(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
