package agent

import (
	"bytes"
	"unicode"
)

const (
	// A stretch of text is a loop if it holds nothing but one passage, at least leastRounds times.
	leastRounds = 4
	// longestSpan is the longest stretch that is looked at, which finds passages of up to 64 KB.
	longestSpan = 256 << 10
	// keptOfLoop is about how many bytes of a loop are kept, so that a reader can see what it was.
	keptOfLoop = 256
)

// passageWatch spots a growing text whose end is one passage over and over. Only exact
// repetition counts, since rows that differ in a number are what tables and fixtures look like.
//
// It looks at the last span bytes, and for longer passages at stretches of twice that length
// and so on. Each length is looked at again when a quarter of it is new, so the cost is linear.
type passageWatch struct {
	// span is the length of the shortest loop. A passage without words, such as a
	// rule or a row of zeros, must fill twice that.
	span int
	text []byte
	// checked is the length of the text at the latest look.
	checked int
	// border is scratch space for period.
	border []int32
}

// add takes the next piece. If the text has a loop, keep is the length of its part that is worth keeping.
func (w *passageWatch) add(piece string) (keep int, loops bool) {
	w.text = append(w.text, piece...)
	step := w.span / 4
	for w.checked+step <= len(w.text) {
		w.checked += step
		if keep, loops := w.check(w.text[:w.checked]); loops {
			return keep, true
		}
	}
	return 0, false
}

func (w *passageWatch) check(text []byte) (keep int, loops bool) {
	for span := w.span; span <= min(len(text), longestSpan) && len(text)%(span/4) == 0; span *= 2 {
		start := len(text) - span
		period := w.period(text[start:])
		if period > span/leastRounds || span == w.span && !hasWord(text[start:start+2*period]) {
			continue
		}
		for start > 0 && text[start-1] == text[start-1+period] {
			start--
		}
		rounds := max(keptOfLoop/period, 1)
		return start + rounds*period, true
	}
	return 0, false
}

// hasWord reports whether text has two letters in a row.
func hasWord(text []byte) bool {
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if len(word) > 1 {
			return true
		}
	}
	return false
}

// period returns the least shift that lays text on itself, found through the
// failure function of Knuth, Morris and Pratt.
func (w *passageWatch) period(text []byte) int {
	if len(w.border) < len(text) {
		w.border = make([]int32, len(text))
	}
	border := w.border
	for i := 1; i < len(text); i++ {
		k := border[i-1]
		for k > 0 && text[i] != text[k] {
			k = border[k-1]
		}
		if text[i] == text[k] {
			k++
		}
		border[i] = k
	}
	return len(text) - int(border[len(text)-1])
}
