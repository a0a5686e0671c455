package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/wire"
)

// writtenCall is a call that a model wrote out, and its server failed to parse.
type writtenCall struct {
	name      string
	arguments []byte
}

// adoptWrittenCalls turns calls that are written at the very end of the reply's text, or of its thinking if it has no text, into
// real calls. They must be complete, and name tools that the model may call. Anything else is the model talking about calls.
func (r *reply) adoptWrittenCalls() {
	source := r.text
	if source == nil || strings.TrimSpace(source.Body.String()) == "" {
		source = r.thinking
	}
	if source == nil {
		return
	}
	before, calls := findWrittenCalls(source.Body.String())
	for _, call := range calls {
		if !r.mayCall(r.offeredName(call.name)) {
			return
		}
	}
	for _, written := range calls {
		source.setBody(strings.TrimRight(before, whitespace))
		call := r.startCall("", r.offeredName(written.name))
		// A call with no arguments at all was cut off, and "{" makes it invalid.
		r.grow(call, cmp.Or(strings.TrimSpace(string(written.arguments)), "{"))
	}
}

// mayCall reports whether the model may call a tool: one that is offered, or an
// MCP tool while those are deferred, and so never in the request's list.
func (r *reply) mayCall(name string) bool {
	isMCP := strings.HasPrefix(name, "mcp__") || strings.Contains(name, "_mcp_resource")
	return r.offers(name) || isMCP && r.offers("tool_call")
}

// findWrittenCalls returns the calls with which text ends, and what precedes them.
func findWrittenCalls(text string) (before string, calls []writtenCall) {
	if calls := parseJSONCalls(unfenced(strings.TrimSuffix(strings.TrimSpace(text), "<tool_call>"))); calls != nil {
		return "", calls
	}
	// The limit keeps the cost linear for text that is full of markers.
	const maxTries = 16
	for _, marker := range []string{"<tool_call>", "<function=", "[TOOL_CALLS]"} {
		at := 0
		for range maxTries {
			next := strings.Index(text[at:], marker)
			if next < 0 {
				break
			}
			at += next
			calls := parseMarkedCalls(text[at:])
			if calls != nil && !isExample(text[:at]) {
				return text[:at], calls
			}
			at += len(marker)
		}
	}
	return findCutOffCall(text)
}

// isExample reports whether what follows text is shown, rather than meant.
func isExample(text string) bool {
	line := strings.ToLower(text[strings.LastIndexByte(text, '\n')+1:])
	cues := []string{"example", "e.g.", "such as", "like ", "would", "might", "syntax"}
	return isQuoted(text) || midSentence(text) && slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(line, cue) })
}

// findCutOffCall returns a call that starts a line and never ends, without arguments.
func findCutOffCall(text string) (before string, calls []writtenCall) {
	at := strings.LastIndex("\n"+text, "\n<tool_call>")
	if at < 0 || isQuoted(text[:at]) || strings.Contains(text[at:], "</tool_call>") || strings.Contains(text[at:], "</function>") {
		return text, nil
	}
	start := strings.Join(strings.Fields(text[at:min(at+200, len(text))]), "")
	for _, opening := range []string{"<tool_call><function=", `<tool_call>{"name":"`} {
		if rest, ok := strings.CutPrefix(start, opening); ok {
			name, _, _ := strings.Cut(strings.ReplaceAll(rest, ">", `"`), `"`)
			return text[:at], []writtenCall{{name: name}}
		}
	}
	return text, nil
}

// unfenced returns the body of a text that is a single block of JSON.
func unfenced(text string) string {
	text = strings.TrimSpace(text)
	if body, ok := strings.CutPrefix(text, "```"); ok && strings.HasSuffix(body, "```") {
		return strings.TrimPrefix(strings.TrimSuffix(body, "```"), "json")
	}
	return strings.TrimPrefix(text, "<|python_tag|>")
}

// parseMarkedCalls returns nil unless text is nothing but calls.
func parseMarkedCalls(text string) []writtenCall {
	var calls []writtenCall
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeft(text, whitespace) {
		var more []writtenCall
		if body, ok := strings.CutPrefix(text, "[TOOL_CALLS]"); ok {
			more, text = parseMistralCalls(body)
		} else {
			more, text = parseTaggedCalls(strings.TrimLeft(strings.TrimPrefix(text, "<tool_call>"), whitespace))
			text = strings.TrimPrefix(strings.TrimLeft(text, whitespace), "</tool_call>")
		}
		if more == nil {
			return nil
		}
		calls = append(calls, more...)
	}
	return calls
}

// parseTaggedCalls reads what stands inside <tool_call>: Qwen's XML, JSON, or
// GLM's keys and values.
func parseTaggedCalls(text string) (calls []writtenCall, rest string) {
	if body, ok := strings.CutPrefix(text, "<function="); ok {
		name, body, _ := strings.Cut(body, ">")
		arguments, rest := parsePairs(body, "<parameter=", ">", "", "</parameter>")
		if rest, whole := strings.CutPrefix(rest, "</function>"); whole {
			return []writtenCall{{name, arguments}}, rest
		}
		return nil, ""
	}
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		value, rest := cutJSON(text, "</tool_call>")
		return parseJSONCalls(value), rest
	}
	name, _, _ := strings.Cut(text, "<")
	arguments, rest := parsePairs(text[len(name):], "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>")
	if !strings.HasPrefix(rest, "</tool_call>") {
		return nil, ""
	}
	return []writtenCall{{strings.TrimSpace(name), arguments}}, rest
}

// parsePairs reads keys and values between tags into an object of strings. The
// tool's schema gives them their types later.
func parsePairs(text, keyOpen, keyClose, valueOpen, valueClose string) (arguments []byte, rest string) {
	var object jsonio.Object
	for {
		text = strings.TrimLeft(text, whitespace)
		pair, isPair := strings.CutPrefix(text, keyOpen)
		key, pair, _ := strings.Cut(pair, keyClose)
		if valueOpen != "" {
			_, pair, _ = strings.Cut(pair, valueOpen)
		}
		value, after, closed := strings.Cut(pair, valueClose)
		if !isPair || !closed {
			return jsonio.MustMarshal(object), text
		}
		// Without a tag of its own, the value stands on separate lines.
		if valueOpen == "" {
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		object = append(object, jsonio.Member{Key: strings.TrimSpace(key), Value: jsonio.MustMarshal(value)})
		text = after
	}
}

// parseMistralCalls reads a list of calls in JSON, or NAME[ARGS]{...}.
func parseMistralCalls(text string) (calls []writtenCall, rest string) {
	text = strings.TrimLeft(text, whitespace)
	if strings.HasPrefix(text, "[") {
		value, rest := cutJSON(text, "[TOOL_CALLS]")
		return parseJSONCalls(value), rest
	}
	name, body, _ := strings.Cut(text, "[ARGS]")
	value, rest := cutJSON(body, "[TOOL_CALLS]")
	if arguments, fault := wire.ParseArguments(value, true); fault == "" {
		return []writtenCall{{name, arguments}}, rest
	}
	return nil, ""
}

// cutJSON splits text after its first value. If that needs repair, its end is
// taken to be where the marker stands.
func cutJSON(text, marker string) (value, rest string) {
	dec := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowInvalidUTF8(true))
	end := strings.Index(text, marker)
	if dec.SkipValue() == nil {
		end = int(dec.InputOffset())
	} else if end < 0 {
		end = len(text)
	}
	return text[:end], text[end:]
}

// parseJSONCalls reads {"name":…,"arguments":…}, one such on each line, or a list of them.
func parseJSONCalls(text string) []writtenCall {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") {
		text = "[" + strings.ReplaceAll(text, "}\n{\"name\"", `},{"name"`) + "]"
	} else if !strings.HasPrefix(text, "[") {
		return nil
	}
	var list []struct {
		Name        string      `json:"name"`
		Arguments   looseString `json:"arguments"`
		Parameters  looseString `json:"parameters"`
		Description looseString `json:"description"`
	}
	if value, err := jsonio.Repair([]byte(text)); err != nil || jsonio.Unmarshal(value, &list) != nil {
		return nil
	}
	var calls []writtenCall
	for _, call := range list {
		arguments, fault := wire.ParseArguments(cmp.Or(call.Arguments.text, call.Parameters.text), true)
		// With a description it is a tool's declaration, shown to the user.
		if call.Name == "" || fault != "" || call.Description.text != "" {
			return nil
		}
		calls = append(calls, writtenCall{call.Name, arguments})
	}
	return calls
}
