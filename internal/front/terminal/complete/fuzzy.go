package complete

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The ways in which a term can match. Within one, a closer match scores up to
// maxPenalty more than a looser one.
const (
	exactScore     = 1000
	prefixScore    = 800
	wordScore      = 600 // The whole term is at the start of a word.
	initialsScore  = 500 // The term is in pieces that each start a word.
	insideScore    = 400 // The whole term is inside a word.
	scatteredScore = 200
	maxPenalty     = 99
)

// Filter returns the indexes of the texts that match query, best first unless
// ordered. If some hold every term whole, the rest are left out: nearly any long
// text has a word's letters somewhere.
func Filter(query string, texts []string, ordered bool) []int {
	terms := strings.Fields(lower(query))
	var whole, loose []int
	scores := make([]int, len(texts))
	for i, text := range texts {
		s := newCandidate(text)
		score, ok := s.match(terms)
		if !ok {
			continue
		}
		scores[i] = score
		if slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(s.lower, term) }) {
			loose = append(loose, i)
		} else {
			whole = append(whole, i)
		}
	}
	matches := whole
	if len(whole) == 0 {
		matches = loose
	}
	if !ordered {
		slices.SortStableFunc(matches, func(a, b int) int { return scores[b] - scores[a] })
	}
	return matches
}

// match reports whether s holds the characters of each term in their order. A
// higher score is a better match: the whole text, then its start, then starts of
// words, then the rest. Without terms, everything matches alike.
func (s candidate) match(terms []string) (score int, ok bool) {
	for _, term := range terms {
		n := s.score(term)
		if n == 0 {
			return 0, false
		}
		score += n
	}
	return score, true
}

// A candidate is a text to match, and the same in lower case with the same offsets.
type candidate struct{ text, lower string }

func newCandidate(text string) candidate { return candidate{text, lower(text)} }

func (s candidate) from(offset int) candidate { return candidate{s.text[offset:], s.lower[offset:]} }

// lower is [strings.ToLower] that keeps every offset.
func lower(text string) string {
	var out []byte
	for i, r := range text {
		if l := unicode.ToLower(r); l != r && utf8.RuneLen(l) == utf8.RuneLen(r) {
			if out == nil {
				out = []byte(text)
			}
			utf8.EncodeRune(out[i:], l)
		}
	}
	if out == nil {
		return text
	}
	return string(out)
}

// score rates how well a lower-case term matches. It is zero if the term does not.
func (s candidate) score(term string) int {
	if strings.HasPrefix(s.lower, term) {
		if len(term) == len(s.lower) {
			return exactScore
		}
		return prefixScore
	}
	gaps, ok := s.findSubsequence(term, false)
	if !ok {
		return 0
	}
	score := scatteredScore - min(gaps, maxPenalty)
	for at := 0; ; at++ {
		i := strings.Index(s.lower[at:], term)
		if i < 0 {
			break
		}
		at += i
		if s.startsWord(at) {
			return wordScore
		}
		score = insideScore
	}
	if gaps, ok := s.findSubsequence(term, true); ok {
		return initialsScore - min(gaps, maxPenalty)
	}
	return score
}

// findSubsequence finds the characters of term in order, and counts the bytes that lie
// between them. With initials, it may skip only to the start of a word.
func (s candidate) findSubsequence(term string, initials bool) (gaps int, ok bool) {
	end := 0
	for i, r := range term {
		at := end
		for {
			n := strings.IndexRune(s.lower[at:], r)
			if n < 0 {
				return 0, false
			}
			at += n
			if !initials || at == end || s.startsWord(at) {
				break
			}
			at += s.sizeAt(at)
		}
		if i > 0 {
			gaps += at - end
		}
		end = at + s.sizeAt(at)
	}
	return gaps, true
}

func (s candidate) sizeAt(offset int) int {
	_, size := utf8.DecodeRuneInString(s.lower[offset:])
	return size
}

// startsWord reports whether a word, or a hump of a camelCase one, starts at
// offset. Punctuation is a word of its own.
func (s candidate) startsWord(offset int) bool {
	if offset == 0 || !isWordByte(s.lower[offset-1]) || !isWordByte(s.lower[offset]) {
		return true
	}
	return s.text[offset] != s.lower[offset] && s.text[offset-1] == s.lower[offset-1]
}

func isWordByte(b byte) bool {
	isLetter := b >= 'a' && b <= 'z'
	isDigit := b >= '0' && b <= '9'
	return isLetter || isDigit || b >= utf8.RuneSelf
}
