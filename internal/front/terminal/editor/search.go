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
	query  string
	origin int // the place in the history to return to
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

// handleSearch reports false for a key that accepts the match and then does
// its usual job.
func (e *Editor) handleSearch(ev input.Event) bool {
	s := e.search
	switch {
	case ev.Text != "":
		s.query += strings.NewReplacer("\n", " ", "\t", " ").Replace(plain.Text(ev.Text))
		e.seek(max(1, e.history.back), false)
	case e.keys.Is(ev.Key, "tui.editor.historySearch"):
		e.seek(e.history.back+1, e.history.back > 0)
	case e.keys.Is(ev.Key, "tui.editor.deleteCharBackward"):
		s.query = s.query[:state{s.query, len(s.query)}.left()]
		s.failed = false
		e.visit(s.origin)
		if s.query != "" {
			e.seek(max(1, s.origin), false)
		}
	case e.keys.Is(ev.Key, "tui.select.cancel") || ev.Key == "ctrl+g":
		e.visit(s.origin)
		e.search = nil
	case e.keys.Is(ev.Key, "tui.select.confirm"):
		e.search, e.cursor = nil, len(e.text)
	default:
		return false
	}
	return true
}

// seek shows the first match from a place on; if another is wanted, it passes
// over repeats of the one on show.
func (e *Editor) seek(from int, another bool) {
	query := lower(e.search.query)
	inPaste := func(p paste) bool {
		if len(p.text) > foldBytes { // too long to convert at each key
			return strings.Contains(p.text, e.search.query)
		}
		return strings.Contains(lower(p.text), query)
	}
	for back := from; back <= len(e.history.prompts); back++ {
		text := e.history.at(back)
		left, ok := e.history.left[back]
		if back == e.history.back {
			text = e.text
		} else if ok {
			text = left.text
		}
		i := strings.Index(lower(text), query)
		if text == "" || another && text == e.text || i < 0 && !slices.ContainsFunc(e.pastesIn(text), inPaste) {
			continue
		}
		e.visit(back)
		e.cursor, e.search.failed = unitAt(text, max(i, 0)).start, false
		return
	}
	e.search.failed = true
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
