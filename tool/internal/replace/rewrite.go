package replace

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

var errUnknownBytes = errors.New("newText repeats a \uFFFD that stands for bytes which are not UTF-8, " +
	"and they would be lost; edit around that character")

// rewrite returns the change that carries out edit at its match. What Old and
// New share keeps the file's own bytes, and what is new follows the file's line
// endings and indentation.
func (f *file) rewrite(match span, edit Edit, level level) (udiff.Edit, error) {
	// An edit of nothing but line endings means them as written.
	if level == exact && strings.ReplaceAll(edit.Old, "\r", "") == strings.ReplaceAll(edit.New, "\r", "") {
		return udiff.Edit{Start: match.start, End: match.end, New: edit.New}, nil
	}
	if level <= lineEndings {
		match, edit = f.keepEndingsWhole(match, edit)
	}
	found := f.content[match.start:match.end]
	// An edit that is sent twice can match its own result.
	if found == edit.New {
		return udiff.Edit{Start: match.start, End: match.end, New: found}, nil
	}
	m := merger{
		found:       splitLines(found, level),
		old:         splitLines(edit.Old, level),
		new:         splitLines(edit.New, level),
		ending:      f.endingNear(match.start),
		hasBadBytes: !utf8.ValidString(found),
	}
	// Old may end in a line feed that the file's last line lacks.
	lacksEnding := len(m.found) < len(m.old)
	if lacksEnding {
		m.found[len(m.found)-1].ending = m.localEnding("\n")
		m.found = append(m.found, line{})
	}
	if level == indentation {
		var err error
		match.start, err = f.fitIndentation(match.start, &m)
		if err != nil {
			return udiff.Edit{}, err
		}
	}
	text, err := m.merge()
	if lacksEnding {
		text = strings.TrimSuffix(text, m.localEnding("\n"))
	}
	return udiff.Edit{Start: match.start, End: match.end, New: text}, err
}

// keepEndingsWhole moves an edge of the match that would part a CR from its LF.
func (f *file) keepEndingsWhole(match span, edit Edit) (span, Edit) {
	splits := func(offset int) bool { return offset > 0 && strings.HasPrefix(f.content[offset-1:], "\r\n") }
	if splits(match.start) {
		match.start--
	}
	if splits(match.end) {
		match.end--
		edit.Old = strings.TrimSuffix(edit.Old, "\r")
		edit.New = strings.TrimSuffix(edit.New, "\r")
	}
	return match, edit
}

// endingNear returns the ending of the line at offset, or else of the line
// before, or "" if the file has none.
func (f *file) endingNear(offset int) string {
	upTo := f.content[:lineEnd(f.content, offset)]
	upTo = upTo[:lineStart(upTo, len(upTo))]
	switch {
	case upTo == "":
		return ""
	case strings.HasSuffix(upTo, "\r\n"):
		return "\r\n"
	}
	return "\n"
}

// merger carries the difference between old and new over to found, the file's
// text. Found and old agree line for line and token for token.
type merger struct {
	found, old, new []line
	// ending is that of the last line written.
	ending      string
	hasBadBytes bool
	out         strings.Builder
}

// merge compares lines, and then the tokens of the lines that differ.
func (m *merger) merge() (string, error) {
	oldKeys := lineKeys(m.old)
	newKeys := lineKeys(m.new)
	firstWith := map[string]int{}
	for i, key := range slices.Backward(oldKeys) {
		firstWith[key] = i
	}
	next := 0
	for _, diff := range lcs.DiffLines(oldKeys, newKeys) {
		for ; next < diff.ReplStart; next++ {
			m.write(m.new[next].indent, tokens(m.found[diff.Start-diff.ReplStart+next]))
		}
		found := allTokens(m.found[diff.Start:diff.End])
		shared := align(allTokens(m.old[diff.Start:diff.End]), allTokens(m.new[diff.ReplStart:diff.ReplEnd]))
		for ; next < diff.ReplEnd; next++ {
			own := tokens(m.new[next])
			sources := shared[:len(own)]
			shared = shared[len(own):]
			if i, moved := firstWith[newKeys[next]]; moved {
				m.write(m.new[next].indent, tokens(m.found[i]))
			} else if err := m.writeChanged(m.new[next], own, sources, found); err != nil {
				return "", err
			}
		}
	}
	for ; next < len(m.new); next++ {
		m.write(m.new[next].indent, tokens(m.found[len(m.old)-len(m.new)+next]))
	}
	return m.out.String(), nil
}

// writeChanged writes a line of new, taking from found each of its own tokens
// that has a source there.
func (m *merger) writeChanged(l line, own []string, sources []int, found []string) error {
	for i, source := range sources {
		switch {
		case source >= 0:
			own[i] = found[source]
		case i == len(own)-1:
			own[i] = l.trail + m.localEnding(l.ending)
		case m.hasBadBytes && strings.ContainsRune(own[i], utf8.RuneError):
			return errUnknownBytes
		}
	}
	m.write(l.indent, own)
	return nil
}

func (m *merger) write(indent string, tokens []string) {
	m.out.WriteString(indent)
	for _, token := range tokens {
		m.out.WriteString(token)
	}
	if ending := splitLine(tokens[len(tokens)-1], exact).ending; ending != "" {
		m.ending = ending
	}
}

// localEnding returns what to write for an ending that the model gave.
func (m *merger) localEnding(given string) string {
	if given == "" || m.ending == "" {
		return given
	}
	return m.ending
}

// lineKeys are equal for lines that differ at most in indentation and in the
// kind of ending.
func lineKeys(lines []line) []string {
	keys := make([]string, len(lines))
	for i, l := range lines {
		keys[i] = l.body + l.trail + strings.TrimPrefix(l.ending, "\r")
	}
	return keys
}

// tokens splits a line into words and single characters. The last token is the
// trail with the ending, even if both are empty.
func tokens(l line) []string {
	var tokens []string
	for body := l.body; body != ""; {
		width := len(body) - len(strings.TrimLeftFunc(body, inWord))
		if width == 0 {
			_, width = nextChar(body)
		}
		tokens = append(tokens, body[:width])
		body = body[width:]
	}
	return append(tokens, l.trail+l.ending)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func allTokens(lines []line) []string {
	var all []string
	for _, l := range lines {
		all = append(all, tokens(l)...)
	}
	return all
}

// align returns for each token of b the index of its twin in a, or -1.
func align(a, b []string) []int {
	twins := make([]int, 0, len(b))
	for _, diff := range lcs.DiffLines(a, b) {
		for len(twins) < diff.ReplStart {
			twins = append(twins, len(twins)+diff.Start-diff.ReplStart)
		}
		for len(twins) < diff.ReplEnd {
			twins = append(twins, -1)
		}
	}
	for len(twins) < len(b) {
		twins = append(twins, len(twins)+len(a)-len(b))
	}
	return twins
}
