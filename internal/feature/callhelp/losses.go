package callhelp

import (
	"iter"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
)

func filledLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), isBlank)
}

// withOldSpacing gives the lines that were kept as many blank lines before them as they had, since models drop some.
func withOldSpacing(old, text string) string {
	gaps := map[string]string{}
	for line, gap := range linesWithGaps(old) {
		if known, ok := gaps[line]; !ok || len(gap) < len(known) {
			gaps[line] = gap
		}
	}
	var spaced strings.Builder
	for line, gap := range linesWithGaps(text) {
		if gap != "" && gaps[line] != "" {
			gap = gaps[line]
		}
		spaced.WriteString(gap + line)
	}
	return spaced.String()
}

// linesWithGaps yields each line that is not blank, with the blank lines before it.
func linesWithGaps(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		var gap strings.Builder
		for line := range strings.Lines(text) {
			if isBlank(line) {
				gap.WriteString(line)
				continue
			}
			if !yield(line, gap.String()) {
				return
			}
			gap.Reset()
		}
	}
}

// lostLines returns the lines that a rewrite seems to have left out by mistake. The more a request may remove, the more it takes.
func lostLines(request, old, text string) []string {
	request = strings.ToLower(request)
	// The names of files and what is attached tell nothing of the kind of change.
	gist := strings.Join(slices.DeleteFunc(wordsOf(ownWords(request)), isTextFile), " ") + " "
	before := len(filledLines(old))
	after := len(filledLines(text))
	switch {
	case phrase.AnyIn(gist, "clean", "simplif", "refactor", "rewrite", "dedup", "duplicate", "unused", "dead ", "merge", "split", "strip"):
		const fewLines = 3
		if before > fewLines && after < before/3 {
			return vanished(old, text, request)
		}
		if phrase.AnyIn(gist, "import", "variable", "whitespace", "comment") && !phrase.AnyIn(gist, "function", "code") {
			return lostDefinitions(old, text, request)
		}
	case phrase.AnyIn(gist, "remov", "delet", "drop", "get rid", "move ", "extract", "inline", "replace", "instead"):
		if after < before {
			return lostParagraphs(old, text, request)
		}
	case after < before:
		return vanished(old, text, "")
	case phrase.AnyIn(gist, "add ", "needs a"):
		// What was to be added may have taken the place of something else. A single line is likely one that had to change.
		if lost := vanished(old, text, request); len(lost) > 1 {
			return lost
		}
		return lostDefinitions(old, text, request)
	case !phrase.AnyIn(gist, "renam", "_case", "camel", "names"):
		return lostDefinitions(old, text, request)
	}
	return nil
}

// lostDefinitions returns the lines that define something which neither the new text nor the request has.
func lostDefinitions(old, text, request string) []string {
	kept := strings.ToLower(text) + "\n" + request
	return slices.DeleteFunc(filledLines(old), func(line string) bool { return strings.Contains(kept, definedIn(line)) })
}

// withLostEnd returns a rewrite with the paragraphs that it has broken off before, or as it is if it has not.
// Those are the last ones of the old text, of which it has no line, and which share no word with the request.
func withLostEnd(request, old, text string) string {
	kept := filledLines(text)
	isKept := func(line string) bool { return slices.Contains(kept, line) }
	paragraphs := strings.SplitAfter(old, "\n\n")
	end := len(paragraphs)
	for end > 0 && !slices.ContainsFunc(filledLines(paragraphs[end-1]), isKept) && !concerns(request, paragraphs[end-1]) {
		end--
	}
	if end == 0 || end == len(paragraphs) {
		return text
	}
	return strings.TrimRight(text, "\n") + "\n\n" + strings.Join(paragraphs[end:], "")
}

// concerns reports whether a request has a word of a paragraph's.
func concerns(request, paragraph string) bool {
	const commonWords = " the and from for with that this not any all def func function return import class const let var self "
	asked := namesIn(request)
	return slices.ContainsFunc(namesIn(paragraph), func(name string) bool { return slices.Contains(asked, name) && !isIn(commonWords, name) })
}

// lostParagraphs returns the lost lines of those paragraphs that share no word with the request. In a list, each line counts by itself.
func lostParagraphs(old, text, request string) []string {
	var lost []string
	for paragraph := range strings.SplitSeq(old, "\n\n") {
		if !concerns(request, paragraph) {
			lost = append(lost, vanished(paragraph, text, request)...)
		} else if isList(paragraph) {
			isMeant := func(line string) bool { return concerns(request, line) }
			lost = append(lost, slices.DeleteFunc(vanished(paragraph, text, request), isMeant)...)
		}
	}
	return lost
}

// isList reports whether each line of a paragraph stands by itself, as in a table or a file of requirements.
func isList(paragraph string) bool {
	return !slices.ContainsFunc(filledLines(paragraph), func(line string) bool {
		return strings.ContainsAny(line[:1], " \t[#/") || strings.HasSuffix(line, ".")
	})
}

// vanished returns the lines of old that have a word which is neither in the new text nor in the request.
func vanished(old, text, request string) []string {
	kept := strings.ToLower(text) + "\n" + request
	isLost := func(name string) bool { return !strings.Contains(kept, name) }
	return slices.DeleteFunc(filledLines(old), func(line string) bool { return !slices.ContainsFunc(namesIn(line), isLost) })
}

// namesIn returns the words of a text that are long enough to tell lines apart, in lower case.
func namesIn(text string) []string {
	words := wordsOf(strings.NewReplacer(".", " ", "'", " ").Replace(strings.ToLower(text)))
	return slices.DeleteFunc(words, func(word string) bool { return len(word) <= 2 })
}
