package written

import (
	"slices"
	"strings"
)

// findBare looks for calls without a marker, which start a line or a block of code, or follow an announcement. They must fit the tools.
func (s *search) findBare() (Found, bool) {
	tries := 0
	var block codeBlock
	at := 0
	for line := range strings.Lines(s.text) {
		if offset, ok := s.startOfCall(line); ok && !block.isOpen() {
			if found, ok := s.judgeBare(s.text[:at+offset], s.text[at+offset:]); ok {
				return found, true
			}
			tries++
		}
		if tries == maxTries {
			break
		}
		block.add(line)
		at += len(line)
	}
	return Found{}, false
}

// startOfCall returns the place in a line at which a call may start.
func (s *search) startOfCall(line string) (offset int, ok bool) {
	words, _, found := strings.Cut(line, ": {")
	if found && announces(words) && !IsQuoted(words) && !strings.Contains(words, "{") {
		return len(words + ": "), true
	}
	line = trimSigns(strings.TrimPrefix(line, " "))
	if language, ok := strings.CutPrefix(line, fence); ok {
		return 0, isCallLanguage(strings.TrimSpace(language))
	}
	word, rest := cutWord(line)
	if word == "" {
		return 0, strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[") || s.tools.namedByTag(line) != ""
	}
	rest = strings.TrimLeft(rest, whitespace)
	return 0, s.tools.has(nameIn(word)) && (rest == "" || rest[0] == '{' || rest[0] == '(')
}

// judgeBare decides whether text starts with calls that are meant.
func (s *search) judgeBare(before, text string) (Found, bool) {
	read := parseCalls(text, s.tools, false)
	if slices.ContainsFunc(read.calls, func(call Call) bool { return !s.tools.fits(call) }) {
		return Found{}, false
	}
	name := s.tools.namedByStart(text)
	if len(read.calls) > 0 {
		name = read.calls[0].Name
	}
	if name == "" {
		return Found{}, false
	}
	intro := introductionOf(before)
	if intro == shown {
		s.isTalk = true
		return Found{}, false
	}
	isFirst := strings.TrimSpace(before) == ""
	isFenced := strings.HasPrefix(text, fence)
	isLast := len(read.calls) > 0 && read.rest == "" || len(read.calls) == 0 && endsWithBracket(text)
	goesOnApart := read.restStandsAlone && !pointsBack(read.rest)
	isIntroduced := isFirst || intro == announced
	// A reply that starts with a block of code and goes on may be explaining that block.
	mayGoOn := !isFenced || intro == announced
	switch {
	case len(read.calls) == 0 && isIntroduced:
		return attempt(before, name), true
	case isIntroduced && (isLast || mayGoOn && goesOnApart):
		return Found{Before: before, Calls: read.calls, After: read.rest}, true
	}
	// The call may be quoted from a file, so it does not run, and the text stays whole.
	return attempt(before+text, name), isLast && !isFenced && !s.isTalk
}

func endsWithBracket(text string) bool {
	return hasSuffix(strings.TrimRight(text, whitespace), "}", "]", ")", ">")
}

// findCommandLine looks for a reply that starts or ends as if a file tool were a shell command, such as "edit main.go …".
// That is never run, since the same words can be advice, and the text stays whole.
func (s *search) findCommandLine() (Found, bool) {
	const joiningWords = "and to for so or then first with in if is by as on at from before after instead"
	first, _, _ := strings.Cut(strings.TrimSpace(s.text), "\n")
	for _, line := range []string{first, lastLine(s.text)} {
		words := strings.Fields(line)
		if len(words) < 2 || !s.tools.needsPath(words[0]) {
			continue
		}
		path := strings.Trim(words[1], `"'`)
		isPath := strings.ContainsAny(strings.TrimRight(path, ".,:"), "./")
		isJoined := len(words) > 2 && slices.Contains(strings.Fields(joiningWords), words[2])
		isSentence := isJoined || strings.HasSuffix(path, ",") || hasSuffix(words[len(words)-1], ".", "?")
		if isPath && !isSentence {
			return attempt(s.text, words[0]), true
		}
	}
	return Found{}, false
}
