// Package written finds the tool calls that a model wrote into its text, because its
// server did not parse them or because the model got the notation wrong.
//
// A call that has one reading is mended. Any other attempt becomes a call with a
// fault, so that the model is asked again and the markup is never taken for an answer.
package written

import (
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// Unreadable is the fault of an attempt that could not be mended.
const Unreadable = "That was no valid tool call, so nothing was run. " +
	"Make the call again, in the format that your instructions give and with all its arguments."

// Call is one call of a reply.
type Call struct {
	// Name is empty if an attempt names no tool.
	Name string
	// Arguments is a JSON object, or nil for an attempt that could not be mended.
	Arguments []byte
}

// Found is a text that has been split at its first calls.
type Found struct {
	Before string
	Calls  []Call
	// After is what the model wrote without having the results, and so made up.
	After string
}

// maxTries bounds the places that are parsed, so that the cost stays linear for a text that is full of markup.
const maxTries = 32

// Find returns the first calls that the model meant to make. Calls that it quotes or gives as examples do not count.
func Find(text string, offered []llm.ToolSpec) (Found, bool) {
	if len(offered) == 0 {
		return Found{}, false
	}
	tools := Tools(offered)
	marked, isMarked := findMarked(text, tools)
	bare, isBare := findBare(text, tools)
	switch {
	case isBare && (!isMarked || len(bare.Before) < len(marked.Before)):
		return bare, true
	case isMarked:
		return marked, true
	}
	return findCommandLine(text, tools)
}

// findMarked looks for calls that start with the marker of some model's notation.
func findMarked(text string, tools Tools) (Found, bool) {
	at := 0
	for range maxTries {
		m, ok := nextMarker(text, at)
		if !ok {
			break
		}
		at = m.end
		before := text[:m.start]
		if isExample(before) {
			continue
		}
		read := parseCalls(text[m.start:], tools, true)
		if m.ambiguous && !slices.ContainsFunc(read.calls, tools.fits) && tools.firstIn(text[m.start:]) == "" {
			continue
		}
		switch {
		case len(read.calls) == 0 && !MidSentence(before) && m.startsAttempt(text[m.end:], tools):
			return Found{Before: before, Calls: []Call{{Name: tools.firstIn(text[m.start:])}}}, true
		case len(read.calls) == 0:
		case read.broken:
			return Found{Before: before, Calls: append(read.calls, Call{Name: tools.firstIn(read.rest)})}, true
		case read.rest == "" || read.restStandsAlone && !MidSentence(before) && !hasCue(lastLine(before)):
			return Found{Before: before, Calls: read.calls, After: read.rest}, true
		}
	}
	return Found{}, false
}

// findBare looks for calls without a marker, which start a line or a block of code. They must fit the tools.
func findBare(text string, tools Tools) (Found, bool) {
	tries := 0
	inFence := false
	at := 0
	for line := range strings.Lines(text) {
		start := at
		at += len(line)
		isFence := strings.HasPrefix(line, fence) || strings.HasPrefix(line, "~~~")
		if !inFence && mayStartCall(line, tools) {
			if found, ok := judgeBare(text[:start], text[start:], tools); ok {
				return found, true
			}
			tries++
		}
		if tries == maxTries {
			break
		}
		if isFence {
			inFence = !inFence
		}
	}
	return Found{}, false
}

func mayStartCall(line string, tools Tools) bool {
	line = strings.TrimPrefix(line, " ")
	if language, ok := strings.CutPrefix(line, fence); ok {
		return isCallLanguage(strings.TrimSpace(language))
	}
	word, rest := cutWord(strings.TrimPrefix(line, ">>>"))
	if word == "" {
		return strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[")
	}
	rest = strings.TrimLeft(rest, whitespace)
	return tools.has(nameIn(word)) && (rest == "" || rest[0] == '{' || rest[0] == '(')
}

// judgeBare decides whether text starts with calls that are meant.
func judgeBare(before, text string, tools Tools) (Found, bool) {
	read := parseCalls(text, tools, false)
	isFirst := strings.TrimSpace(before) == ""
	isFenced := strings.HasPrefix(text, fence)
	introduction := lastLine(before)
	isAnnounced := announces(introduction)
	if hasCue(introduction) {
		return Found{}, false
	}
	if len(read.calls) == 0 {
		name := tools.namedByJSON(text)
		isAttempt := name != "" && (isFirst || isAnnounced)
		return Found{Before: before, Calls: []Call{{Name: name}}}, isAttempt
	}
	for _, call := range read.calls {
		if !tools.fits(call) {
			return Found{}, false
		}
	}
	isLast := read.rest == ""
	switch {
	case isFirst && isLast, isFirst && !isFenced && read.restStandsAlone, isAnnounced && (isLast || read.restStandsAlone):
		return Found{Before: before, Calls: read.calls, After: read.rest}, true
	case isLast && !isFenced:
		// The call may be quoted from a file, so it does not run, and the text stays whole.
		return Found{Before: before + text, Calls: []Call{{Name: read.calls[0].Name}}}, true
	}
	return Found{}, false
}

// findCommandLine looks for a reply that starts or ends as if a file tool were a shell command, such as "edit main.go …".
// That is never run, since the same words can be advice, and the text stays whole.
func findCommandLine(text string, tools Tools) (Found, bool) {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	for _, line := range []string{first, lastLine(text)} {
		words := strings.Fields(line)
		if len(words) < 2 || !tools.needsPath(words[0]) {
			continue
		}
		path := strings.Trim(words[1], `"'`)
		isPath := strings.ContainsAny(strings.TrimRight(path, ".,:"), "./")
		isSentence := len(words) > 2 && slices.Contains([]string{"and", "to", "for", "so", "or"}, words[2])
		if isPath && !isSentence {
			return Found{Before: text, Calls: []Call{{Name: words[0]}}}, true
		}
	}
	return Found{}, false
}
