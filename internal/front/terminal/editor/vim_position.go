package editor

import "strings"

// These methods of a state tell about the place where its cursor is, or return the state with the cursor elsewhere.
// As in Vim, the end of a line is a place of its own, which counts as a blank.

func (s state) at(offset int) state { return state{text: s.text, cursor: offset} }

func (s state) next() state { return s.at(s.right()) }

func (s state) previous() state { return s.at(s.left()) }

func (s state) atEnd() bool { return s.cursor == len(s.text) }

func (s state) atLineEnd() bool { return s.atEnd() || s.text[s.cursor] == '\n' }

func (s state) atLineStart() bool { return s.cursor == 0 || s.text[s.cursor-1] == '\n' }

func (s state) onEmptyLine() bool { return s.atLineStart() && s.atLineEnd() }

func (s state) onBlankLine() bool { return s.indentEnd() == s.lineEnd() }

// class returns the class of the character. In a big word, all but blanks are letters.
func (s state) class(big bool) class {
	if s.atEnd() {
		return blank
	}
	c := classOf(s.text[s.cursor:])
	if big && c != blank {
		return letter
	}
	return c
}

// indentEnd returns the offset of the line's first character that is not blank, or of its end.
func (s state) indentEnd() int {
	return len(s.text) - len(strings.TrimLeft(s.text[s.lineStart():], " \t"))
}

// linesDown goes to the start of the line that is n lines further down, or up, or as far as it can.
// It reports false if n is not zero and there is no other line that way.
func (s state) linesDown(n int) (state, bool) {
	to := s.at(s.lineStart())
	for i := 0; i < n && to.lineEnd() < len(s.text); i++ {
		to.cursor = to.lineEnd() + 1
	}
	for i := 0; i > n && to.cursor > 0; i-- {
		to.cursor = to.at(to.cursor - 1).lineStart()
	}
	return to, n == 0 || to.cursor != s.lineStart()
}

// along moves n characters to the right, but not beyond the end of the line.
func (s state) along(n int) state {
	for i := 0; i < n && !s.atLineEnd(); i++ {
		s = s.next()
	}
	return s
}

// moveTo puts the cursor on the character that holds an offset. An edit may have joined two characters there.
func (s *state) moveTo(offset int) {
	s.cursor = len(s.text)
	if offset < len(s.text) {
		s.cursor = unitAt(s.text, offset).start
	}
}

func countUnits(text string) (count int) {
	for range units(text, 0, len(text)) {
		count++
	}
	return count
}

// commonStart returns the size of the whole units with which both texts start.
func commonStart(a, b string) (size int) {
	for u := range units(a, 0, len(a)) {
		if !strings.HasPrefix(b[size:], a[u.start:u.end]) {
			break
		}
		size = u.end
	}
	return size
}
