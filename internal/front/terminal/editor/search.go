package editor

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/input"
)

// A search goes back through the history, showing each match as the draft.
type search struct {
	query string
	// origin is the position in the history to return to.
	origin int
	failed bool
}

// Searching returns the query, one line of plain text, of a search through
// the history.
func (e *Editor) Searching() (query string, active bool) {
	if e.search == nil {
		return "", false
	}
	return e.search.query, true
}

// SearchFailed reports whether a search is active and has no further match.
func (e *Editor) SearchFailed() bool { return e.search != nil && e.search.failed }

func (e *Editor) startSearch() {
	e.loadStored()
	// The field of a picker has no history, and shows no search.
	if e.history.last() > 0 {
		e.search = &search{origin: e.history.position}
	}
}

// handleSearch reports false for a key that accepts the match and then does
// its usual job.
func (e *Editor) handleSearch(ev input.Event) bool {
	s := e.search
	switch {
	case ev.Text != "":
		s.query += strings.NewReplacer("\n", " ", "\t", " ").Replace(plain.Text(ev.Text))
		e.showMatch(max(1, e.history.position), false)
	case e.keys.Is(ev.Key, "tui.editor.historySearch"):
		e.showMatch(e.history.position+1, e.history.position > 0)
	case e.keys.Is(ev.Key, "tui.editor.deleteCharBackward"):
		atEnd := state{text: s.query, cursor: len(s.query)}
		s.query = s.query[:atEnd.left()]
		s.failed = false
		e.show(s.origin)
		if s.query != "" {
			e.showMatch(max(1, s.origin), false)
		}
	case e.keys.Is(ev.Key, "tui.select.cancel") || ev.Key == "ctrl+g":
		e.show(s.origin)
		e.search = nil
	case e.keys.Is(ev.Key, "tui.select.confirm"):
		e.search = nil
		e.cursor = len(e.text)
	default:
		return false
	}
	return true
}

// showMatch shows the first match at or before a position in the history. With another,
// it skips prompts that repeat the one that is shown.
func (e *Editor) showMatch(from int, another bool) {
	query := lower(e.search.query)
	inPaste := func(p paste) bool {
		// Such a paste is too long to convert to lower case at each key.
		if len(p.text) > foldBytes {
			return strings.Contains(p.text, e.search.query)
		}
		return strings.Contains(lower(p.text), query)
	}
	for position := from; position <= e.history.last(); position++ {
		text := e.textAt(position)
		if text == "" || (another && text == e.text) {
			continue
		}
		i := strings.Index(lower(text), query)
		if i < 0 && !slices.ContainsFunc(e.pastesIn(text), inPaste) {
			continue
		}
		e.show(position)
		e.cursor = unitAt(text, max(i, 0)).start
		e.search.failed = false
		return
	}
	e.search.failed = true
}

// textAt returns the prompt at a position in the history, with the user's edits.
func (e *Editor) textAt(position int) string {
	if position == e.history.position {
		return e.text
	}
	if edited, ok := e.history.visited[position]; ok {
		return edited.text
	}
	return e.history.at(position)
}

// lower is [strings.ToLower] that keeps every offset, and markers as they are.
func lower(text string) string {
	out := []byte(text)
	for i, r := range text {
		if l := unicode.ToLower(r); l != r && utf8.RuneLen(l) == utf8.RuneLen(r) {
			utf8.EncodeRune(out[i:], l)
		}
	}
	return string(out)
}
