package written

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// reading is what [parseCalls] makes of a text.
type reading struct {
	calls []Call
	// rest follows the calls and their markup. It stands alone if it starts with a new line or a tag, or follows a control token.
	rest            string
	restStandsAlone bool
	// broken says that rest is a further call, which could not be read.
	broken bool
}

// parseCalls reads the calls that text starts with, in any notation. Marked says that text starts with a marker.
func parseCalls(text string, tools Tools, marked bool) reading {
	var read reading
	rest := text
	for {
		var opened bool
		rest, opened = skipFraming(rest)
		opened = opened || marked && read.calls == nil
		more, after := parseNext(rest, tools, opened)
		if more == nil {
			skipped := text[:len(text)-len(rest)]
			gap := skipped[len(strings.TrimRight(skipped, whitespace)):]
			read.rest = rest
			followsToken := gap == "" && (hasSuffix(skipped, "|>", "｜>") || strings.HasPrefix(rest, "["))
			read.restStandsAlone = strings.Contains(gap, "\n") || strings.HasPrefix(rest, "<") || followsToken
			read.broken = opened && rest != ""
			return read
		}
		read.calls = append(read.calls, more...)
		// Models miscount their brackets.
		rest = after
		for rest != "" && strings.IndexByte("}],", rest[0]) >= 0 && !strings.HasPrefix(rest, miniMaxPrefix) {
			rest = rest[1:]
		}
	}
}

// parseNext reads one call or one list of calls. Opened says that a marker stands before it.
func parseNext(text string, tools Tools, opened bool) (calls []Call, rest string) {
	if t, body, ok := cutTag(text); ok && t.namesTool() {
		return parseInvocation(t, body)
	}
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return parseNamed(text, tools, opened)
	}
	if value, rest, ok := cutValue(text); ok {
		return callsInJSON(value, tools, opened), rest
	}
	if list, ok := strings.CutPrefix(text, "["); ok {
		// This is a list of calls in Python's notation, whose other calls follow a comma.
		return parseNamed(list, tools, opened)
	}
	return nil, ""
}

// cutValue reads a value of a call, whose last brackets may be missing.
func cutValue(text string) (value []byte, rest string, ok bool) {
	return jsonio.CutLiteral(text, func(rest string) bool {
		t, _, isTag := cutTag(rest)
		return isTag && !t.opens() && (t.wrapsCalls() || t.isToken || t.letters == "function")
	})
}

// parseInvocation reads the body of a tag that names its tool: JSON, or a tag for each parameter.
func parseInvocation(opening tag, text string) (calls []Call, rest string) {
	text = strings.TrimLeft(text, whitespace)
	if strings.HasPrefix(text, "{") {
		arguments, rest, ok := cutValue(text)
		if !ok {
			return nil, ""
		}
		return []Call{{Name: opening.value, Arguments: arguments}}, rest
	}
	var arguments jsonio.Object
	for {
		t, body, ok := cutTag(strings.TrimLeft(text, whitespace))
		if ok && t.closes && (t.letters == opening.letters || t.wrapsCalls()) {
			return []Call{{Name: opening.value, Arguments: jsonio.MustMarshal(arguments)}}, body
		}
		isParameter := ok && !t.closes && t.value != "" && strings.Contains(t.letters, "param")
		value, after, closed := strings.Cut(body, "</"+t.head+">")
		if !isParameter || !closed {
			return nil, ""
		}
		arguments = append(arguments, textArgument(t.value, unwrap(t, value)))
		text = after
	}
}

// unwrap returns a parameter's value without what its notation puts around it.
func unwrap(parameter tag, value string) string {
	if data, ok := strings.CutPrefix(value, "<![CDATA["); ok && strings.HasSuffix(data, "]]>") {
		return strings.TrimSuffix(data, "]]>")
	}
	if lines, ok := strings.CutPrefix(value, "\n"); ok && !parameter.isAttribute {
		return strings.TrimSuffix(lines, "\n")
	}
	return value
}

// textArgument returns an argument as a string. The tool's schema gives it its type later.
func textArgument(key, value string) jsonio.Member {
	return jsonio.Member{Key: strings.TrimSpace(key), Value: jsonio.MustMarshal(value)}
}

// parseNamed reads a call that starts with its name, among control tokens and a few fixed words.
func parseNamed(text string, tools Tools, opened bool) (calls []Call, rest string) {
	names, text, ended := cutHeader(text)
	known := slices.IndexFunc(names, tools.has)
	// A second word is the call's id.
	if len(names) == 0 || len(names) > 2 || !opened && (known < 0 || len(names) > 1) {
		return nil, ""
	}
	call := Call{Name: names[max(known, 0)]}
	var ok bool
	switch {
	case ended:
		call.Arguments = []byte("{}")
		rest = text
		ok = opened && len(names) == 1
	case strings.HasPrefix(text, "{"):
		call.Arguments, rest, ok = cutValue(text)
		if inner := callsInJSON(call.Arguments, tools, false); len(inner) == 1 && inner[0].Name == call.Name {
			call = inner[0]
		}
	case strings.HasPrefix(text, "("):
		call.Arguments, rest, ok = cutKeywordArguments(text[1:])
	default:
		call.Arguments, rest, ok = cutPairs(text)
	}
	if !ok {
		return nil, ""
	}
	return []Call{call}, rest
}

// cutHeader returns the words before a call's arguments that could be its name. Ended says that the call has closed without any.
func cutHeader(text string) (names []string, rest string, ended bool) {
	const maxPieces = 16
	fixedWords := []string{"assistant", "commentary", "analysis", "assistantcommentary", "assistantanalysis", "json", "code", "function"}
	for range maxPieces {
		text = strings.TrimLeft(text, whitespace)
		if t, after, ok := cutTag(text); ok && t.frames() {
			if t.closes {
				return names, after, t.wrapsCalls()
			}
			text = after
		} else if after, ok := cutFence(text); ok {
			text = after
		} else if word, after := cutWord(text); word != "" {
			if !slices.Contains(fixedWords, word) {
				names = append(names, nameIn(word))
			}
			text = after
		} else {
			break
		}
	}
	return names, text, false
}

// cutPairs reads GLM's tags for keys and values, up to the end of the call.
func cutPairs(text string) (arguments []byte, rest string, ok bool) {
	var object jsonio.Object
	for {
		key, afterKey, hasKey := cutElement(text, "argkey")
		value, afterValue, hasValue := cutElement(afterKey, "argvalue")
		if !hasKey || !hasValue {
			break
		}
		object = append(object, textArgument(key, value))
		text = afterValue
	}
	end, rest, ok := cutTag(strings.TrimLeft(text, whitespace))
	return jsonio.MustMarshal(object), rest, ok && end.closes && end.wrapsCalls()
}

// cutElement returns what stands between a tag that has these letters and its closing tag.
func cutElement(text, letters string) (content, rest string, ok bool) {
	t, body, ok := cutTag(strings.TrimLeft(text, whitespace))
	if !ok || t.closes || !strings.Contains(t.letters, letters) {
		return "", "", false
	}
	return strings.Cut(body, "</"+t.head+">")
}

// cutKeywordArguments reads Python's key=value, … up to the closing parenthesis.
func cutKeywordArguments(text string) (arguments []byte, rest string, ok bool) {
	var object jsonio.Object
	for {
		text = strings.TrimLeft(text, whitespace+",")
		if rest, ok := strings.CutPrefix(text, ")"); ok {
			return jsonio.MustMarshal(object), rest, true
		}
		afterKey := strings.TrimLeftFunc(text, isNameRune)
		key := text[:len(text)-len(afterKey)]
		literal, isPair := strings.CutPrefix(strings.TrimLeft(afterKey, " "), "=")
		if key == "" || !isPair {
			return nil, "", false
		}
		value, after, ok := jsonio.CutLiteral(literal, nil)
		after = strings.TrimLeft(after, whitespace)
		if !ok || !strings.HasPrefix(after, ",") && !strings.HasPrefix(after, ")") {
			return nil, "", false
		}
		object = append(object, jsonio.Member{Key: key, Value: value})
		text = after
	}
}
