package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An opener is a run of *, _ or ~ that may turn out to start an emphasis.
type opener struct{ start, length int }

// emphasis handles the run of *, _ or ~ at start, and returns where it ends.
//
// The rules are stricter than CommonMark's, because people talk about code:
// nothing opens or closes inside a word, a glob or a file name.
func (s *scanner) emphasis(start int) int {
	sign := s.text[start]
	end := start + runLength(s.text[start:], s.text[start:start+1])
	length := end - start
	if length > 3 || (sign == '~' && length != 2) {
		return end
	}
	before := s.text[:start]
	strong := sign != '_' && length > 1
	after := s.text[end:]
	if mayClose(before, strong, after) && s.close(start, end) {
		return end
	}
	if mayOpen(before, strong, after) {
		s.openers = push(s.openers, opener{start: start, length: length})
	}
	return end
}

// mayOpen judges a run by its neighbours. A strong one, such as **, is less
// often anything but markup, and gets more freedom.
func mayOpen(before string, strong bool, after string) bool {
	previous := lastRune(before)
	next := firstRune(after)
	switch {
	case unicode.IsSpace(next) || isWord(previous):
		return false
	case previous < utf8.RuneSelf && !strings.ContainsRune(" \t([{\"'*_~|", previous):
		return strong && strings.ContainsRune("/-:,;>", previous) && next != '/' && next != '.'
	default:
		return strong || next >= utf8.RuneSelf || isWord(next) || strings.ContainsRune("([\"'`*_~", next)
	}
}

func mayClose(before string, strong bool, after string) bool {
	previous := lastRune(before)
	next := firstRune(after)
	switch {
	case unicode.IsSpace(previous):
		return false
	case isWord(next):
		return strong && (previous == ':' || (previous >= utf8.RuneSelf && !isWord(previous)))
	case strong:
		return true
	case next == '.':
		return !isWord(firstRune(after[1:]))
	default:
		return previous != '/' && previous != '(' && next != '(' && next != '/'
	}
}

// close pairs the run from start to end with openers, and reports whether it did.
func (s *scanner) close(start, end int) (closed bool) {
	for start < end {
		i := s.openerFor(s.text[start], end-start)
		if i < 0 {
			break
		}
		o := &s.openers[i]
		n := min(o.length, end-start)
		inner := o.start + o.length
		if isLiteral(s.text[inner-n:inner], s.text[inner:start], s.text[end:]) {
			s.openers = s.openers[:i]
			return true
		}
		s.mark(inner-n, inner, hidden)
		s.mark(inner, start, emphasisFlags(s.text[start], n))
		s.mark(start, start+n, hidden)
		o.length -= n
		if o.length > 0 {
			i++
		}
		s.openers = s.openers[:i]
		start += n
		closed = true
	}
	return closed
}

// openerFor returns the index of the nearest opener of the same length, or of
// one that pairs with a part of it, as in ***a** b*; otherwise -1.
func (s *scanner) openerFor(sign byte, length int) int {
	for i, o := range slices.Backward(s.openers) {
		if s.text[o.start] == sign && (o.length == length || o.length == 3 || length == 3) {
			return i
		}
	}
	return -1
}

// isLiteral recognises pairs that are code after all: __init__, or **/a/**.
func isLiteral(signs, inner, after string) bool {
	if signs == "__" {
		return !strings.ContainsAny(inner, spaces)
	}
	return strings.HasPrefix(inner, "/") && (strings.HasSuffix(inner, "/") || strings.HasPrefix(after, "/"))
}

func emphasisFlags(sign byte, length int) styleFlags {
	switch {
	case sign == '~':
		return struck
	case length == 1:
		return italic
	case length == 2:
		return bold
	default:
		return bold | italic
	}
}

// isWord reports whether r is part of a word, in a script that puts spaces
// between words. In the others markup has to touch the letters.
func isWord(r rune) bool {
	if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
		return false
	}
	return r < utf8.RuneSelf || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lm)
}

// firstRune and lastRune take the edge of a line for a space.
func firstRune(text string) rune {
	if r, size := utf8.DecodeRuneInString(text); size > 0 {
		return r
	}
	return ' '
}

func lastRune(text string) rune {
	if r, size := utf8.DecodeLastRuneInString(text); size > 0 {
		return r
	}
	return ' '
}
