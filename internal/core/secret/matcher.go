package secret

import (
	"slices"
	"strings"
)

// extent says how much of a text is at hand.
type extent int

const (
	// streamSoFar may go on, so an end that could be the start of a secret is held back.
	streamSoFar extent = iota
	// streamEnd is the last of a stream. Its command may have been stopped in the middle of a secret.
	streamEnd
	// wholeText may have been cut by a tool, at either end or at one of the cutMarks.
	wholeText
)

// elision is what the grep tool puts in place of both ends of a long line.
const elision = "[...]"

// cutMarks are what pith puts after text that it has cut short.
var cutMarks = []string{"\n\n[", "\n[", "\n…", "…", elision}

// byteSet has one bit for each value of a byte.
type byteSet [256 / 64]uint64

func (s *byteSet) add(c byte) { s[c/64] |= 1 << (c % 64) }

func (s *byteSet) has(c byte) bool { return s[c/64]&(1<<(c%64)) != 0 }

// matcher replaces a fixed list of secrets, in one pass over a text.
type matcher struct {
	forms []form
	// byFirstByte indexes forms.
	byFirstByte [256][]*form
	// starts has, for each first byte of a form, the bytes that can follow it. Most of a text is ruled out by that.
	starts [256]byteSet
	// label returns what stands in place of a secret.
	label func(secret string) string
}

func newMatcher(secrets []string, label func(string) string) *matcher {
	m := &matcher{label: label}
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		if secret != "" {
			m.forms = append(m.forms, formsOf(secret)...)
		}
	}
	for i := range m.forms {
		f := &m.forms[i]
		if f.text == "" {
			continue
		}
		first := f.text[0]
		m.byFirstByte[first] = append(m.byFirstByte[first], f)
		if len(f.text) == 1 {
			for second := range 256 {
				m.starts[first].add(byte(second))
			}
			continue
		}
		for _, second := range []byte{f.text[1], '\\', escape} {
			m.starts[first].add(second)
		}
	}
	return m
}

// mask returns text with labels in place of secrets, and without what is held back.
func (m *matcher) mask(text string, e extent) string {
	masked, _ := m.split(text, e)
	if e == wholeText {
		return m.maskEndings(masked)
	}
	return masked
}

// split masks text as far as that can be decided, and returns the rest as held.
func (m *matcher) split(text string, e extent) (masked, held string) {
	var out strings.Builder
	copied := 0
	at := m.next(text, 0)
	for ; at < len(text); at = m.next(text, at) {
		f, length, open := m.longestAt(text[at:], e)
		if open {
			break
		}
		if f != nil && !f.isMask {
			out.WriteString(text[copied:at])
			out.WriteString(f.before + m.label(f.secret) + f.after)
			copied = at + length
		}
		at += max(length, 1)
	}
	if copied == 0 {
		return text[:at], text[at:]
	}
	out.WriteString(text[copied:at])
	return out.String(), text[at:]
}

// next returns the first place from at on where a form could start, or the end of text.
func (m *matcher) next(text string, at int) int {
	for ; at+1 < len(text); at++ {
		if m.starts[text[at]].has(text[at+1]) {
			break
		}
	}
	return at
}

// longestAt returns the form that covers most of the start of text, if any, since one
// secret may start with another. Open means that only more text can decide.
func (m *matcher) longestAt(text string, e extent) (best *form, length int, open bool) {
	for _, f := range m.byFirstByte[text[0]] {
		agreed, taken, open := f.match(text)
		if open && e == streamSoFar {
			return nil, 0, true
		}
		isWhole := agreed == len(f.text) && taken >= length
		isLongerPart := f.plain && taken > length
		if isWhole || isLongerPart && isRevealingStart(f.text[:agreed], f.text, text[taken:], e) {
			best = f
			length = taken
		}
	}
	return best, length, false
}

// isRevealingStart reports whether the start of a secret is masked where rest follows it.
// Keys of one kind start alike, so that takes either most of the secret, or a cut.
func isRevealingStart(start, secret, rest string, e extent) bool {
	const shortestUncut = 20
	isMostOfSecret := len(start) >= shortestUncut && 2*len(start) > len(secret)
	if isMostOfSecret && !isPlainWords(start) {
		return true
	}
	if !isRevealing(start) {
		return false
	}
	isMarked := e == wholeText && slices.ContainsFunc(cutMarks, func(mark string) bool { return strings.HasPrefix(rest, mark) })
	return rest == "" || isMarked
}

// isRevealing reports whether a part of a secret is too long or too odd to stand at a cut by chance.
func isRevealing(part string) bool {
	const shortestOdd, shortestPlain = 8, 16
	if len(part) < shortestOdd {
		return false
	}
	return len(part) >= shortestPlain || !isPlainWords(part) && !isNumber(part)
}

// maskEndings masks the end of a secret wherever text has lost its start.
func (m *matcher) maskEndings(text string) string {
	pieces := strings.Split(text, elision)
	for i, piece := range pieces {
		pieces[i] = m.maskEnding(piece)
	}
	return strings.Join(pieces, elision)
}

// maskEnding masks the end of a secret with which text starts.
func (m *matcher) maskEnding(text string) string {
	for _, f := range m.forms {
		if !f.plain {
			continue
		}
		for at := 1; at < len(f.text); at++ {
			ending := f.text[at:]
			if strings.HasPrefix(text, ending) && isRevealing(ending) {
				return m.label(f.secret) + text[len(ending):]
			}
		}
	}
	return text
}
