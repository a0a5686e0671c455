package chat

import (
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// envelope is the JSON of a constrained reply, which is unpacked while it streams, so that it
// arrives as a call or a text like any other. Its forms are those of [constraint.Reply.Schema].
type envelope struct {
	// held is what has arrived and cannot be passed on yet.
	held string
	// call and isAnswer say what the reply has turned out to be.
	call     *block
	isAnswer bool
	// ended says that the arguments or the answer are complete, so that only brackets are left.
	ended bool

	// The other fields follow the JSON of the arguments.
	depth             int
	inString, escaped bool
}

// unpack takes the next piece of a constrained reply's text.
func (r *reply) unpack(piece string) {
	e := r.envelope
	if e.call == nil && !e.isAnswer {
		e.held += piece
		var opened bool
		if piece, opened = r.openEnvelope(); !opened {
			return
		}
		e.held = ""
	}
	switch {
	case e.ended:
	case e.isAnswer:
		r.addPlainText(e.answerIn(piece))
	default:
		r.grow(e.call, e.argumentsIn(piece))
	}
}

// openEnvelope finds out from the start of the text what the reply is, and returns the rest of the text.
func (r *reply) openEnvelope() (rest string, opened bool) {
	const maxStart = 400
	e := r.envelope
	start := strings.TrimPrefix(strings.TrimLeft(e.held, whitespace), "```json")
	if rest, ok := cutTokens(start, "{", `"answer"`, ":", `"`); ok {
		e.isAnswer = true
		return rest, true
	}
	named, isCall := cutTokens(start, "{", `"name"`, ":", `"`)
	name, afterName, _ := strings.Cut(named, `"`)
	if rest, ok := cutTokens(afterName, ",", `"arguments"`, ":", "{"); isCall && ok {
		e.call = r.startCall("", name)
		e.call.incremental = true
		return "{" + rest, true
	}
	start = strings.TrimLeft(start, whitespace)
	mayFollow := strings.HasPrefix(start, "{") || strings.HasPrefix(start, "`") && len(start) < len("```json") || start == ""
	if !mayFollow || len(e.held) > maxStart {
		r.dropEnvelope()
	}
	return "", false
}

// dropEnvelope takes a text that has not turned out to be an envelope as it is, since the server has ignored the schema.
func (r *reply) dropEnvelope() {
	e := r.envelope
	if e != nil && e.call == nil && !e.isAnswer {
		r.envelope = nil
		r.addPlainText(e.held)
	}
}

// cutTokens returns what follows these tokens, each of which may come after white space.
func cutTokens(text string, tokens ...string) (rest string, ok bool) {
	for _, token := range tokens {
		if text, ok = strings.CutPrefix(strings.TrimLeft(text, whitespace), token); !ok {
			return "", false
		}
	}
	return text, true
}

// argumentsIn returns the part of a piece that belongs to the arguments.
func (e *envelope) argumentsIn(piece string) string {
	for i := range len(piece) {
		switch c := piece[i]; {
		case e.escaped:
			e.escaped = false
		case e.inString:
			e.escaped = c == '\\'
			e.inString = c != '"'
		case c == '"':
			e.inString = true
		case c == '{':
			e.depth++
		case c == '}':
			e.depth--
			if e.depth == 0 {
				e.ended = true
				return piece[:i+1]
			}
		}
	}
	return piece
}

// answerIn decodes as much of the answer as has arrived whole.
func (e *envelope) answerIn(piece string) string {
	encoded := e.held + piece
	whole := 0
	for whole < len(encoded) && !e.ended {
		length := unitLength(encoded[whole:])
		if whole+length > len(encoded) {
			break
		}
		e.ended = encoded[whole] == '"'
		if !e.ended {
			whole += length
		}
	}
	e.held = encoded[whole:]
	var text string
	if jsonio.Unmarshal([]byte(`"`+encoded[:whole]+`"`), &text) != nil {
		// The server has not enforced the schema, so the text is no JSON.
		return encoded[:whole]
	}
	return text
}

// unitLength returns the length of the byte or the escape that the body of a JSON string starts with.
func unitLength(encoded string) int {
	switch {
	case encoded[0] != '\\':
		return 1
	case !strings.HasPrefix(encoded, `\u`):
		return len(`\n`)
	case len(encoded) >= len(`\ud8`) && strings.ContainsAny(encoded[2:3], "dD") && strings.ContainsAny(encoded[3:4], "89abAB"):
		return len(`\ud83d\ude00`)
	}
	return len(`\u00e9`)
}
