package editor

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A paste beyond either of these is folded.
const (
	foldLines      = 10
	foldCharacters = 1000
)

// foldBytes is the size beyond which text from any source is folded, so that
// the cost of a key has a bound.
const foldBytes = 64 << 10

// A folded paste stands in the text as a marker: a byte that UTF-8 never has,
// then the paste's index in bytes that start no character. Nothing that is
// typed or pasted can therefore be, or match, a marker.
const (
	markerByte    = 0xFF
	markerSize    = len(markerStandIn)
	markerStandIn = " \uFFFC "
)

type paste struct {
	text   string
	number int
	label  string
}

// prepareText returns the form that text from a program takes in the draft: cleaned, and folded if it is large.
func (e *Editor) prepareText(text string) string {
	text = e.foldData(clean(text))
	if len(text) > foldBytes {
		return e.fold(e.expand(text))
	}
	return text
}

// foldData folds each long run of base64, such as an image in an edit block.
func (e *Editor) foldData(text string) string {
	isData := func(r rune) bool {
		isAlphanumeric := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
		return isAlphanumeric || r == '+' || r == '/'
	}
	var out strings.Builder
	for text != "" {
		rest := strings.TrimLeftFunc(text, isData)
		run := text[:len(text)-len(rest)]
		if len(run) > foldCharacters {
			run = e.fold(run)
		}
		text = strings.TrimLeftFunc(rest, func(r rune) bool { return !isData(r) })
		out.WriteString(run + rest[:len(rest)-len(text)])
	}
	return out.String()
}

// preparePaste returns the form that a paste takes in the draft: cleaned, and folded if it is long.
func (e *Editor) preparePaste(text string) string {
	text = clean(text)
	if countLines(text) > foldLines || utf8.RuneCountInString(text) > foldCharacters {
		return e.fold(text)
	}
	return text
}

func countLines(text string) int {
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}

// fold stores text, and returns its marker.
func (e *Editor) fold(text string) string {
	number := 1
	for _, other := range e.pastesIn(e.text) {
		number = max(number, other.number+1)
	}
	return e.foldAs(text, number)
}

// foldAs is fold with the number that the label shows.
func (e *Editor) foldAs(text string, number int) string {
	p := paste{text: text, number: number}
	if lines := countLines(text); lines > foldLines {
		p.label = fmt.Sprintf("[paste #%d, %d lines]", p.number, lines)
	} else {
		p.label = fmt.Sprintf("[paste #%d, %d chars]", p.number, utf8.RuneCountInString(text))
	}
	// Each byte after the first holds six bits of the index, in the form of a UTF-8 continuation byte.
	marker := [markerSize]byte{markerByte}
	for i := 1; i < markerSize; i++ {
		marker[i] = 0x80 | byte(len(e.pastes)>>(6*(i-1)))&0x3F
	}
	e.pastes = append(e.pastes, p)
	return string(marker[:])
}

// pasteOf returns the paste whose marker starts text.
func (e *Editor) pasteOf(text string) paste {
	index := 0
	for i := 1; i < markerSize; i++ {
		index |= int(text[i]&0x3F) << (6 * (i - 1))
	}
	return e.pastes[index]
}

func (e *Editor) pastesIn(text string) (pastes []paste) {
	for {
		i := strings.IndexByte(text, markerByte)
		if i < 0 {
			return pastes
		}
		pastes = append(pastes, e.pasteOf(text[i:]))
		text = text[i+markerSize:]
	}
}

func (e *Editor) expand(text string) string {
	return replaceMarkers(text, func(marker string) string { return e.pasteOf(marker).text })
}

func replaceMarkers(text string, with func(marker string) string) string {
	var parts []string
	for {
		i := strings.IndexByte(text, markerByte)
		if i < 0 {
			return strings.Join(append(parts, text), "")
		}
		parts = append(parts, text[:i], with(text[i:i+markerSize]))
		text = text[i+markerSize:]
	}
}
