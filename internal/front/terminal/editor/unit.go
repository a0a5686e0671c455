package editor

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// A unit is what the cursor steps over: a grapheme cluster or a marker.
type unit struct{ start, end int }

// units yields the units of text[from:to], whose ends must lie between units.
func units(text string, from, to int) iter.Seq[unit] {
	return func(yield func(unit) bool) {
		marker := -1 // This is where the next marker starts. A cluster must not run into it.
		for at := from; at < to; {
			size := 1
			switch {
			case text[at] == markerByte:
				size = markerSize
			case text[at] >= utf8.RuneSelf || (at+1 < to && text[at+1] >= utf8.RuneSelf):
				if marker < at {
					marker = to
					if i := strings.IndexByte(text[at:to], markerByte); i >= 0 {
						marker = at + i
					}
				}
				cluster, _ := ansi.FirstGraphemeCluster(text[at:marker], ansi.GraphemeWidth)
				size = len(cluster)
			}
			if !yield(unit{at, at + size}) {
				return
			}
			at += size
		}
	}
}

// unitAt returns the unit that holds the byte at offset.
func unitAt(text string, offset int) unit {
	// Clusters can only be found forwards, from a place that no cluster spans.
	from := offset
	for from > 0 && text[from-1] != '\n' && (text[from-1] >= utf8.RuneSelf || text[from] >= utf8.RuneSelf) {
		from--
	}
	for u := range units(text, from, len(text)) {
		if u.end > offset {
			return u
		}
	}
	return unit{len(text), len(text)}
}

// A class is a kind of unit. A word is a run of one class.
type class int

const (
	blank class = iota
	letter
	symbol
	folded
)

func classOf(text string) class {
	r, _ := utf8.DecodeRuneInString(text)
	switch {
	case text[0] == markerByte:
		return folded
	case unicode.IsSpace(r):
		return blank
	case unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_':
		return letter
	}
	return symbol
}

// The methods below return the offsets that the cursor can move to.

func (s state) left() int {
	if s.cursor == 0 {
		return 0
	}
	return unitAt(s.text, s.cursor-1).start
}

func (s state) right() int {
	if s.cursor == len(s.text) {
		return s.cursor
	}
	return unitAt(s.text, s.cursor).end
}

func (s state) lineStart() int { return strings.LastIndexByte(s.text[:s.cursor], '\n') + 1 }

func (s state) lineEnd() int {
	if i := strings.IndexByte(s.text[s.cursor:], '\n'); i >= 0 {
		return s.cursor + i
	}
	return len(s.text)
}

func (s state) wordLeft() int {
	before := slices.Collect(units(s.text, s.lineStart(), s.cursor))
	slices.Reverse(before)
	if u, ok := wordEdge(s.text, slices.Values(before)); ok {
		return u.start
	}
	return s.left()
}

func (s state) wordRight() int {
	if u, ok := wordEdge(s.text, units(s.text, s.cursor, s.lineEnd())); ok {
		return u.end
	}
	return s.right()
}

// wordEdge passes blanks and then a word, and returns the last unit passed.
func wordEdge(text string, path iter.Seq[unit]) (edge unit, ok bool) {
	word := blank
	for u := range path {
		next := classOf(text[u.start:])
		if word == folded || (word != blank && next != word) {
			break
		}
		word = next
		edge = u
		ok = true
	}
	return edge, ok
}

// find returns where the nearest target starts, or the cursor if there is none.
func (s state) find(target string, forward bool) int {
	if forward {
		from := s.right()
		if i := strings.Index(s.text[from:], target); i >= 0 {
			return unitAt(s.text, from+i).start
		}
	} else if i := strings.LastIndex(s.text[:s.cursor], target); i >= 0 {
		return unitAt(s.text, i).start
	}
	return s.cursor
}
