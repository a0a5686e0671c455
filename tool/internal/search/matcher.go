// Package search finds the lines of a file that match a regular expression.
package search

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxLiterals is the number of literals at which searching for each stops being faster than the regexp.
const maxLiterals = 32

// Matcher is a compiled pattern. It may be used concurrently.
type Matcher struct {
	re *regexp.Regexp
	// literals are texts of which every match holds at least one. Searching a whole buffer for them is many times faster than running the
	// regexp.
	literals [][]byte
	// caseless means that the literals are in lower case, and match in any case.
	caseless bool
}

// Compile takes a pattern in RE2 syntax, or plain text if literal is set.
func Compile(pattern string, literal, ignoreCase bool) (*Matcher, error) {
	if literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%w; use RE2 syntax, or set literal to true", err)
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	m := &Matcher{}
	m.re, err = regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	texts := m.findLiterals(tree)
	if len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(text, "\n") }) {
		return nil, errors.New("the pattern holds a line break, but lines are matched one by one; search for one line and set context")
	}
	for _, text := range texts {
		required := []byte(text)
		if m.caseless {
			required = appendLower(nil, required)
		}
		m.literals = append(m.literals, required)
	}
	return m, nil
}

// findLiterals returns texts of which every match of re holds one, or nil.
func (m *Matcher) findLiterals(re *syntax.Regexp) []string {
	var literals []string
	switch {
	case re.Op == syntax.OpLiteral:
		caseless := re.Flags&syntax.FoldCase != 0
		// U+FFFD also matches a bad byte, and only ASCII is put in lower case.
		pieces := strings.FieldsFunc(string(re.Rune), func(r rune) bool {
			return r == utf8.RuneError || caseless && r >= utf8.RuneSelf
		})
		if len(pieces) > 0 {
			m.caseless = m.caseless || caseless
			literals = []string{slices.MaxFunc(pieces, byLength)}
		}
	case re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		literals = m.findLiterals(re.Sub[0])
	case re.Op == syntax.OpConcat:
		for _, sub := range re.Sub {
			if found := m.findLiterals(sub); shortest(found) > shortest(literals) {
				literals = found
			}
		}
	case re.Op == syntax.OpAlternate:
		for _, sub := range re.Sub {
			found := m.findLiterals(sub)
			literals = append(literals, found...)
			if found == nil || len(literals) > maxLiterals {
				return nil
			}
		}
	}
	return literals
}

func byLength(a, b string) int { return len(a) - len(b) }

func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, byLength))
}

// appendLower puts ASCII in lower case, and leaves every offset as it was.
func appendLower(dst, text []byte) []byte {
	start := len(dst)
	dst = append(dst, text...)
	for i, c := range dst[start:] {
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		dst[start+i] = c
	}
	return dst
}

// candidates yields the start and end of each line of text that may match. The
// end is after the line feed. It may keep a copy of text in *scratch.
func (m *Matcher) candidates(text []byte, scratch *[]byte) iter.Seq2[int, int] {
	literals := m.literals
	// The Kelvin sign and the long s are the other cases of k and s.
	if m.caseless && (bytes.Contains(text, []byte("\u212A")) || bytes.Contains(text, []byte("\u017F"))) {
		literals = nil
	} else if m.caseless {
		*scratch = appendLower((*scratch)[:0], text)
		text = *scratch
	}
	return func(yield func(start, end int) bool) {
		// next holds where each literal is next found.
		next := slices.Repeat([]int{-1}, len(literals))
		for from := 0; from < len(text); {
			for i, required := range literals {
				if next[i] < from {
					next[i] = from + indexOrEnd(text[from:], required)
				}
			}
			hit := from
			if len(literals) > 0 {
				hit = slices.Min(next)
			}
			if hit == len(text) {
				return
			}
			start := from + bytes.LastIndexByte(text[from:hit], '\n') + 1
			from = min(hit+indexOrEnd(text[hit:], []byte{'\n'})+1, len(text))
			if !yield(start, from) {
				return
			}
		}
	}
}

func indexOrEnd(text, part []byte) int {
	if i := bytes.Index(text, part); i >= 0 {
		return i
	}
	return len(text)
}
