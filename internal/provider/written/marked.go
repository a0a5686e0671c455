package written

import (
	"slices"
	"strings"
)

// findMarked looks for calls that start with the marker of some model's notation.
func (s *search) findMarked() (Found, bool) {
	// Once a call has been passed over, the next ones are more examples, or follow a result that the model made up.
	passedOver := false
	at := 0
	for range maxTries {
		m, ok := nextMarker(s.text, at)
		if !ok {
			break
		}
		before := s.text[:m.start]
		// The other markers of the line belong to the same call or the same sentence.
		line, _, _ := strings.Cut(s.text[m.end:], "\n")
		at = m.end + len(line)
		if IsQuoted(before) {
			continue
		}
		read := parseCalls(s.text[m.start:], s.tools, true)
		if m.ambiguous && !s.isAboutTool(m, read) {
			at = m.end
			continue
		}
		if s.isMention(m, read) {
			s.isTalk = true
			continue
		}
		intro := introductionOf(before)
		if intro == shown {
			s.isTalk = true
		} else if !passedOver || intro == announced {
			if found, ok := s.judgeMarked(m, read, intro); ok {
				return found, true
			}
		}
		passedOver = true
	}
	return Found{}, false
}

// isAboutTool reports whether a tag that documents have too is followed by one of the tools.
func (s *search) isAboutTool(m marker, read reading) bool {
	startsLine := m.start == 0 || s.text[m.start-1] == '\n'
	// Within a line, the name of a tool in the words after the tag is likely chance.
	place := s.text[m.start:m.end]
	if startsLine {
		place = s.text[m.start:]
	}
	return slices.ContainsFunc(read.calls, s.tools.fits) || s.tools.firstIn(place) != ""
}

// isMention reports whether a marker is a word in a sentence, and not the start of a call.
func (s *search) isMention(m marker, read reading) bool {
	inSentence := MidSentence(s.text[:m.start])
	if len(read.calls) == 0 {
		return !m.startsAttempt(s.text[m.end:], s.tools) || inSentence && s.tools.firstIn(s.text[m.start:]) == ""
	}
	// A placeholder, as in <tool_call>JSON</tool_call>, reads like a call without arguments.
	return inSentence && !s.tools.fits(read.calls[0]) && string(read.calls[0].Arguments) == "{}"
}

// judgeMarked decides whether the calls at a marker are meant, by the words on both sides of them.
func (s *search) judgeMarked(m marker, read reading, intro introduction) (Found, bool) {
	before := s.text[:m.start]
	inSentence := MidSentence(before) && intro != announced
	if len(read.calls) == 0 {
		name := s.tools.firstIn(s.text[m.start:])
		isLast := !hasTextAfterCall(s.text[m.start:])
		if inSentence {
			return attempt(before, name), isLast && intro == neutral && strings.HasSuffix(before, ": ")
		}
		return attempt(before, name), isLast || name != "" && intro != doubtful
	}
	found := Found{Before: before, Calls: read.calls, After: read.rest}
	switch {
	case read.broken:
		return Found{Before: before, Calls: append(read.calls, Call{Name: s.tools.firstIn(read.rest)})}, !inSentence
	case startsWithResult(read.rest):
		return found, true
	case inSentence:
		return found, read.rest == "" && intro == neutral
	case strings.Trim(read.rest, "."+whitespace) == "":
		return found, true
	}
	return found, (read.restStandsAlone || startsSentence(read.rest)) && intro != doubtful && !pointsBack(read.rest)
}
