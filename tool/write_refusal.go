package tool

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/filediff"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

const (
	// A refusal leaves this much of the output caps to its own words.
	refusalBytes = 1000
	refusalLines = 20

	removeFirst = "To discard the file, remove it with bash first."
)

// checkEncoding refuses to replace a file whose bytes the model cannot have been shown.
func checkEncoding(file textFile) error {
	if err := checkText(file.name, []byte(file.text), int64(len(file.text))); err != nil {
		return fmt.Errorf("nothing was written: %w. %s", err, removeFirst)
	}
	if !utf8.ValidString(file.text) {
		return fmt.Errorf("nothing was written: %w, so its other characters would be lost. "+
			"Use edit with ASCII text, or convert the file with iconv if the user wants that", notUTF8(file))
	}
	return nil
}

func notUTF8(file textFile) error {
	number := 1
	for line := range strings.Lines(file.text) {
		if !utf8.ValidString(line) {
			break
		}
		number++
	}
	return fmt.Errorf("%s is not UTF-8 (see line %d)", file.name, number)
}

// guardOverwrite returns the result that refuses to replace a file by content, or nil.
func guardOverwrite(view callctx.Conversation, file textFile, content string, maxBytes int) *Result {
	messages := withoutFreshRefusals(view.Messages())
	known := recall(messages, file)
	warning := partialWarning(file, content)
	if known.complete() && warning == "" {
		return nil
	}
	if known.complete() {
		for m := range backwards(messages) {
			// A script's result has the words of a refusal within it, but not its mark.
			isAboutFile := markOf(m) == markSeen(file.text) || m.NestedCalls != nil && strings.Contains(firstText(m), file.name)
			if m.IsError && isAboutFile && strings.Contains(firstText(m), warning) {
				// The model has been warned before, and so means it.
				return nil
			}
		}
		const advice = "Use edit to change a part, or write the whole file. If you do mean this content, write it again."
		return refuseWrite(file, fmt.Sprintf("%s was not written.%s %s", file.name, warning, advice), true)
	}
	var unseen strings.Builder
	for line := range strings.Lines(file.text) {
		if known.unseen[lineKey(line)] {
			unseen.WriteString(line)
		}
	}
	withheld := ""
	if view.Mask(unseen.String()) != unseen.String() {
		withheld = "a secret"
	} else if hasEncodedData(file.text) {
		withheld = "encoded data"
	}
	if withheld != "" {
		text := fmt.Sprintf("%s was not written: it holds %s, which you are not shown and which would be lost. Change it with edit. %s",
			file.name, withheld, removeFirst)
		if shown, _ := withinCaps(withoutEncodedData(view.Mask(file.text)), maxBytes); shown != "" {
			text += " The file:\n\n" + shown
		}
		return refuseWrite(file, text, false)
	}
	text, whole := showUnseen(file, known, view.Mask, warning, maxBytes)
	return refuseWrite(file, text, whole)
}

// refuseWrite returns a refusal. Seen says that with it the model knows all of the file.
func refuseWrite(file textFile, text string, seen bool) *Result {
	result := Text(text)
	result.IsError = true
	if seen {
		result.Details = jsonio.MustMarshal(markSeen(file.text))
	}
	return &result
}

// showUnseen words a refusal that shows what the model lacks, and reports whether all of that fits.
func showUnseen(file textFile, known knowledge, mask func(string) string, warning string, maxBytes int) (string, bool) {
	const advice = "Use edit to keep what should stay, or write again to replace it all."
	cause := "it has text that you have not seen"
	if known.earlier != "" {
		cause = "it has changed since you saw it"
		earlier, now, mayShow := filediff.Masked(known.earlier, file.text, mask)
		diff := linediff.Unified("as you saw it", "now", plainLines(earlier), plainLines(now))
		if _, fits := withinCaps(diff, maxBytes); mayShow && fits && strings.Contains(known.earlier, "\n") {
			return fmt.Sprintf("%s was not written: %s.%s %s What changed:\n\n%s", file.name, cause, warning, advice, diff), true
		}
	}
	opening := fmt.Sprintf("%s was not written: %s.%s", file.name, cause, warning)
	if _, fits := withinCaps(file.text, maxBytes); fits {
		return fmt.Sprintf("%s %s The file:\n\n%s", opening, advice, file.text), true
	}

	first := 1
	rest := file.text
	for line := range strings.Lines(file.text) {
		if known.unseen[lineKey(line)] {
			break
		}
		first++
		rest = rest[len(line):]
	}
	shown, fits := withinCaps(rest, maxBytes)
	if fits {
		return fmt.Sprintf("%s %s The file from line %d:\n\n%s", opening, advice, first, shown), true
	}
	line, _, _ := strings.Cut(rest, "\n")
	if len(line) > output.ByteCap(maxBytes) {
		// The read tool could not show this line either.
		return fmt.Sprintf("%s Line %d is too long to be shown. Change the file with edit. %s", opening, first, removeFirst), false
	}
	next := first + output.CountLines(shown)
	return fmt.Sprintf("%s Use edit, or read on from offset=%d and write again. %s The file from line %d:\n\n%s",
		opening, next, removeFirst, first, shown), false
}

// withinCaps returns as many whole lines of a text as a refusal can show, and reports whether those are all.
func withinCaps(text string, maxBytes int) (string, bool) {
	size, lines := 0, 0
	for line := range strings.Lines(text) {
		if size+len(line) > output.ByteCap(maxBytes)-refusalBytes || lines == output.MaxLines-refusalLines {
			break
		}
		size += len(line)
		lines++
	}
	return text[:size], size == len(text)
}

func plainLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
}

// wasTold reports whether an earlier refusal had this text, so that a model which asks again means it.
func wasTold(messages []*llm.Message, text string) bool {
	return slices.ContainsFunc(messages, func(m *llm.Message) bool { return m.IsError && strings.Contains(firstText(m), text) })
}
