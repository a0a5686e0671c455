package replace

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// maxNamedWords is as many of the longer words around a match as a note names.
	maxNamedWords = 5
	// maxWordReach is how many bytes of such a word are shown on each side of the match.
	maxWordReach = 30
)

// changeAll changes each place that an edit matches. It overlooks only the kind of line ending, since
// a loose match in many places could not be checked. It serves to rename, so if the text stands anywhere
// as a whole word, the longer words that hold it are left alone.
func (f *file) changeAll(edit Edit) (outcome, error) {
	whole, inWords := f.findAll(edit.Old)
	if len(whole)+len(inWords) == 0 {
		return outcome{}, errNoMatch
	}
	done := outcome{unforeseen: true}
	matches := whole
	words := fmt.Sprintf("%d in all", len(inWords))
	if !edit.Discreet {
		words = f.wordsAround(inWords)
	}
	switch {
	case len(inWords) == 0:
	case len(whole) > 0:
		done.notes = []string{"Longer words that hold oldText were left as they are: " + words + "."}
	case f.hasWord(edit.New):
		// A rename that is sent twice must not go on to the longer words.
		return outcome{}, fmt.Errorf("oldText is only inside longer words (%s), and newText is in the file, so this edit seems to be "+
			"done already. To change such a word, give all of it as oldText", words)
	default:
		matches = inWords
		done.notes = []string{"oldText was only inside longer words, and these were changed: " + words + "."}
	}
	newText := edit.New
	hasLineBreaks := strings.Contains(edit.New, "\n") && !strings.Contains(edit.Old+edit.New, "\r")
	if hasLineBreaks && f.endingNear(matches[0].start) == "\r\n" {
		newText = strings.ReplaceAll(edit.New, "\n", "\r\n")
	}
	for _, match := range matches {
		done.changes = append(done.changes, udiff.Edit{Start: match.start, End: match.end, New: newText})
	}
	return done, nil
}

// findAll returns the places that read as text with either line ending, apart from and within longer words.
func (f *file) findAll(text string) (whole, inWords []span) {
	matches := spans(f.content, text)
	if strings.Contains(text, "\n") && !strings.Contains(text, "\r") {
		matches = append(matches, spans(f.content, strings.ReplaceAll(text, "\n", "\r\n"))...)
		slices.SortFunc(matches, func(a, b span) int { return a.start - b.start })
	}
	end := 0
	for _, match := range matches {
		if match.start < end {
			continue
		}
		end = match.end
		if f.splitsWord(match) {
			inWords = append(inWords, match)
		} else {
			whole = append(whole, match)
		}
	}
	return whole, inWords
}

// spans returns the places in content that read as text, without overlaps.
func spans(content, text string) []span {
	var found []span
	for end := 0; ; {
		skipped := strings.Index(content[end:], text)
		if skipped < 0 {
			return found
		}
		start := end + skipped
		end = start + len(text)
		found = append(found, span{start, end})
	}
}

func (f *file) hasWord(text string) bool {
	if text == "" {
		return false
	}
	whole, _ := f.findAll(text)
	return len(whole) > 0
}

// splitsWord reports whether a match starts or ends inside a word. An underscore
// at the match's own edge, as in "old_", says that a part of a name is meant.
func (f *file) splitsWord(match span) bool {
	before, _ := utf8.DecodeLastRuneInString(f.content[:match.start])
	first, _ := utf8.DecodeRuneInString(f.content[match.start:match.end])
	last, _ := utf8.DecodeLastRuneInString(f.content[match.start:match.end])
	after, _ := utf8.DecodeRuneInString(f.content[match.end:])
	joins := func(own, other rune) bool { return own != '_' && inName(own) && inName(other) }
	return joins(first, before) || joins(last, after)
}

// inName leaves out the letters that have no case, since scripts such as Chinese put no spaces between words.
func inName(r rune) bool {
	return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsDigit(r) || r == '_'
}

// wordsAround lists the first distinct words that hold the matches.
func (f *file) wordsAround(matches []span) string {
	var words []string
	for _, match := range matches {
		before := f.content[max(match.start-maxWordReach, 0):match.start]
		after := f.content[match.end:min(match.end+maxWordReach, len(f.content))]
		lead := len(before) - len(strings.TrimRightFunc(before, inName))
		trail := len(after) - len(strings.TrimLeftFunc(after, inName))
		word, _, _ := strings.Cut(f.content[match.start-lead:match.end+trail], "\n")
		word = clip(word, maxExcerptWidth)
		if slices.Contains(words, word) {
			continue
		}
		if len(words) == maxNamedWords {
			return strings.Join(words, ", ") + " and more"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}
