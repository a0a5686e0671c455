package written

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/phrase"
)

const (
	fence = "```"
	// miniMaxPrefix stands before each of MiniMax M3's tags.
	miniMaxPrefix = "]<]minimax[>["
	// recipient starts the name of a tool in gpt-oss's notation, and is left if the server strips the control tokens.
	recipient = "to=functions."
)

// tag is a piece of markup, such as <tool_call>, <｜DSML｜invoke name="read"> or [TOOL_CALLS].
// The notations differ mostly in their punctuation, so a tag is known by its letters.
type tag struct {
	// head is the tag's name as written, and letters are those of it, in lower case.
	head, letters string
	// value is what follows an equals sign, or the attribute "name". In the second case, isAttribute is set.
	value       string
	isAttribute bool
	closes      bool
	// isToken says that it has the form of a control token, which no ordinary text has.
	isToken bool
}

// cutTag reads the tag that text starts with.
func cutTag(text string) (t tag, rest string, ok bool) {
	for _, token := range []string{"[TOOL_CALLS]", "[CALL_ID]", "[ARGS]", "[TOOL_RESULTS]", "[TOOL_REQUEST]", "[END_TOOL_REQUEST]", miniMaxPrefix} {
		if rest, ok := strings.CutPrefix(text, token); ok {
			return tag{letters: lettersOf(token), isToken: true}, rest, true
		}
	}
	if !strings.HasPrefix(text, "<") {
		return tag{}, text, false
	}
	const maxLength = 200
	length := strings.IndexAny(text[1:min(len(text), maxLength)], "<>\n")
	if length <= 0 || text[1+length] != '>' {
		return tag{}, text, false
	}
	inside := text[1 : 1+length]
	t.head, t.closes = strings.CutPrefix(inside, "/")
	if end := strings.IndexAny(t.head, " ="); end >= 0 {
		t.value, t.isAttribute = valueOf(t.head[end:])
		t.head = t.head[:end]
	}
	t.letters = lettersOf(t.head)
	t.isToken = strings.ContainsAny(t.head, "|｜")
	return t, text[2+length:], true
}

// valueOf reads =VALUE or name="VALUE".
func valueOf(attributes string) (value string, isAttribute bool) {
	value, isPlain := strings.CutPrefix(attributes, "=")
	if !isPlain {
		_, value, _ = strings.Cut(attributes, " name=")
		value, _, _ = strings.Cut(value, " ")
	}
	return strings.Trim(value, `"' `), !isPlain
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// wrapsCalls reports whether the tag stands before or after calls.
func (t tag) wrapsCalls() bool {
	return t.isOrdinaryXML() || phrase.AnyIn(t.letters, "toolcall", "functioncall", "tooluse", "toolcode", "toolrequest",
		"toolsprefix", "startaction", "actionstart", "pythontag", "invoketool")
}

// isOrdinaryXML reports whether documents have such tags too.
func (t tag) isOrdinaryXML() bool {
	return t.letters == "tools" || t.letters == "tool" || t.isAttribute && (t.letters == "function" || t.letters == "invoke")
}

// isTypeName reports whether the tag may be a part of a program, as in Vec<ToolCall>.
func (t tag) isTypeName() bool {
	return !t.isToken && t.head != strings.ToLower(t.head) && t.head != strings.ToUpper(t.head)
}

// namesTool reports whether the tag starts one call, and has the tool's name as its value.
func (t tag) namesTool() bool {
	isCall := t.letters == "function" || t.letters == "tool" || t.letters == "toolcall" || strings.HasSuffix(t.letters, "invoke")
	return isCall && !t.closes && t.value != ""
}

// isID reports whether the tag holds the ID of a call, as <tool-use-id> does in a notification that a model repeats.
func (t tag) isID() bool {
	return !t.isToken && (strings.HasSuffix(t.letters, "useid") || strings.HasSuffix(t.letters, "callid"))
}

// holdsCount reports whether only a number stands between the tag and its end, as in <tool_uses>3</tool_uses>.
func (t tag) holdsCount(rest string) bool {
	afterNumber := strings.TrimLeft(rest, "0123456789")
	return afterNumber != rest && strings.HasPrefix(afterNumber, "</"+t.head+">")
}

func (t tag) opens() bool {
	return !t.ends() && !t.isID() && (t.wrapsCalls() || t.namesTool())
}

func (t tag) ends() bool {
	return t.closes || strings.HasPrefix(t.letters, "end") || strings.HasSuffix(t.letters, "end") || t.head == "tool_call|"
}

func (t tag) isResult() bool {
	return phrase.AnyIn(t.letters, "response", "result", "output", "observation")
}

// frames reports whether the tag carries nothing of a call itself, and does not start a result.
func (t tag) frames() bool {
	if t.namesTool() || t.isResult() || phrase.AnyIn(t.letters, "argkey", "argvalue") {
		return false
	}
	return t.closes || t.isToken || t.wrapsCalls() || strings.HasPrefix(t.letters, "toolsep")
}

// skipFraming passes over the markup between calls, and reports whether a tag in it opens another call.
func skipFraming(text string) (rest string, opened bool) {
	for {
		text = strings.TrimLeft(text, whitespace)
		if after := trimSigns(text); after != text {
			text = after
		} else if after, ok := cutFence(text); ok {
			text = after
		} else if t, after, ok := cutTag(text); ok && t.frames() {
			opened = opened || t.opens()
			text = after
		} else {
			return text, opened || ok && t.opens()
		}
	}
}

// trimSigns takes off the plain words with which Functionary, FireFunction and GigaChat start a call.
func trimSigns(text string) string {
	if strings.HasPrefix(text, "functools[") {
		return strings.TrimPrefix(text, "functools")
	}
	if strings.HasPrefix(text, "function call<|") {
		return strings.TrimPrefix(text, "function call")
	}
	return strings.TrimPrefix(text, ">>>")
}

func cutFence(text string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(text, fence)
	language, afterLanguage := cutWord(rest)
	if ok && isCallLanguage(language) {
		return afterLanguage, true
	}
	return text, false
}

// isCallLanguage reports whether models put calls into blocks of code that are labelled so.
func isCallLanguage(label string) bool {
	return slices.Contains([]string{"", "json", "xml", "tool", "tool_call", "tool_code"}, strings.ToLower(label))
}

// marker is a place where a call may start.
type marker struct {
	start, end int
	// ambiguous markers count only with the name of a tool, and certain ones also before the name of a tool that there is not.
	ambiguous, certain bool
}

// nextMarker returns the first marker in text from an offset on.
func nextMarker(text string, from int) (marker, bool) {
	for at := from; ; at++ {
		skipped := strings.IndexAny(text[at:], "<[=")
		if skipped < 0 {
			return marker{}, false
		}
		at += skipped
		if at >= len("to") && strings.HasPrefix(text[at-len("to"):], recipient) {
			return marker{start: headerStart(text, at-len("to")), end: at + 1, certain: true}, true
		}
		t, rest, ok := cutTag(text[at:])
		if !ok || t.holdsCount(rest) {
			continue
		}
		m := marker{
			start:     headerStart(text, at),
			end:       len(text) - len(rest),
			ambiguous: t.isOrdinaryXML() || t.isTypeName(),
			certain:   t.isToken || t.namesTool(),
		}
		if t.opens() || t.isToken && tokenOpens(t, rest) {
			return m, true
		}
	}
}

// tokenOpens is for the control tokens that open a call only with the words after them.
func tokenOpens(t tag, rest string) bool {
	word, rest := cutWord(rest)
	switch t.letters {
	case "channel", "start":
		return strings.HasPrefix(rest, " to=")
	case "rolesep":
		return word == "" && strings.HasPrefix(rest, "\n{")
	case "open":
		return word == "tools" || word == "call"
	}
	return false
}

// headerStart moves an offset back over the control tokens and role words that belong to the call.
func headerStart(text string, at int) int {
	before := text[:at]
	if strings.HasPrefix(text[at:], recipient) {
		before = strings.TrimSuffix(before, " ")
	}
	for _, piece := range []string{miniMaxPrefix, "<|message_sep|>\n\nfunction call", "commentary", "analysis", "<|channel|>", "assistant", "<|start|>", "<|end|>"} {
		before = strings.TrimSuffix(before, piece)
	}
	return len(before)
}

// startsAttempt reports whether what follows the marker is a call gone wrong, and not a sentence about the marker.
func (m marker) startsAttempt(rest string, tools Tools) bool {
	isOwnLine := strings.HasPrefix(strings.TrimLeft(rest, " \r"), "\n")
	word, afterWord := cutWord(strings.TrimLeft(rest, whitespace))
	isOtherWord := word != "" && !tools.has(nameIn(word))
	isApart := strings.HasPrefix(rest, " ") && strings.HasPrefix(afterWord, " ")
	hasSign := strings.IndexAny(rest, ",.;:)") == 0 || strings.HasPrefix(rest, " (")
	isSentence := hasSign || isOtherWord && (!m.certain || isApart)
	return isOwnLine || !isSentence
}

// lastCallEnd returns the place of the last tag that ends a call.
func lastCallEnd(text string) (start, end int, ok bool) {
	for at := strings.LastIndexByte(text, '<'); at >= 0; at = strings.LastIndexByte(text[:at], '<') {
		t, rest, ok := cutTag(text[at:])
		isOfCall := t.wrapsCalls() && !t.isID() && !t.isOrdinaryXML() && !t.isTypeName() || t.isToken && strings.HasSuffix(t.letters, "invoke")
		if ok && t.ends() && isOfCall {
			return at, len(text) - len(rest), true
		}
	}
	return 0, 0, false
}

// endsWithCallTag reports whether text ends as a call does, outside of any quotation.
func endsWithCallTag(text string) bool {
	text = strings.TrimRight(text, whitespace)
	if !strings.HasSuffix(text, ">") {
		return false
	}
	start, end, ok := lastCallEnd(text)
	return ok && end == len(text) && !IsQuoted(text[:start]) && !MidSentence(text[:start])
}

// hasTextAfterCall reports whether anything follows the last tag that ends a call.
func hasTextAfterCall(text string) bool {
	_, end, ok := lastCallEnd(text)
	rest, _ := skipFraming(text[end:])
	return ok && rest != ""
}

// startsWithResult reports whether text starts with the tag of a tool's result.
func startsWithResult(text string) bool {
	t, _, ok := cutTag(text)
	return ok && t.isResult()
}

// cutWord splits text after the characters that a name can have, with its namespace and its number.
func cutWord(text string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return isNameRune(r) || r == '.' || r == ':' || r == '=' })
	return text[:len(text)-len(rest)], rest
}

// nameIn returns the name in a word such as to=functions.read, functions.read:0 or call:read.
func nameIn(word string) string {
	for _, prefix := range []string{"to=", "call:", "functions."} {
		word = strings.TrimPrefix(word, prefix)
	}
	word, _, _ = strings.Cut(word, ":")
	return word
}
