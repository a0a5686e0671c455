package chat

import (
	"cmp"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// callDelta is a piece of a tool call. Servers leave out any of its fields,
// repeat them, or give all calls one index.
type callDelta struct {
	Index    *int        `json:"index"`
	ID       looseString `json:"id"`
	Function function    `json:"function"`
	Raw      string      `json:"__raw"`
	Extra    extra       `json:"extra_content"`
}

type function struct {
	Name      string      `json:"name"`
	Arguments looseString `json:"arguments"`
}

func (r *reply) addCall(d callDelta) {
	name := d.Function.Name
	arguments := d.Function.Arguments.text
	call := r.continuedCall(d)
	switch {
	case call == nil && name+arguments+d.ID.text+d.Raw == "":
		return
	case call == nil:
		call = r.startCall(d.ID.text, name)
		call.wireIndex = d.Index
		call.wireID = d.ID.text
	case name != call.Name:
		call.Name += name
	}
	call.raw.WriteString(d.Raw)
	call.Signature = cmp.Or(d.Extra.Google.Signature, call.Signature)
	// Some servers open or close with empty arguments, and some end by repeating them all.
	received := call.Body.String()
	switch {
	case received == "{}" && strings.HasPrefix(arguments, "{"):
		call.Body.Reset()
		call.piece = ""
	case arguments == "":
		return
	case (arguments == "{}" || arguments == received) && isWhole(received):
		return
	}
	if !strings.HasPrefix(arguments, call.piece) {
		call.incremental = true
	}
	call.piece = arguments
	r.grow(call, arguments)
}

func isWhole(arguments string) bool {
	return strings.HasSuffix(strings.TrimRight(arguments, whitespace), "}") && jsonio.Valid([]byte(arguments))
}

// continuedCall returns the call that d belongs to, or nil if it starts one.
func (r *reply) continuedCall(d callDelta) *block {
	id := d.ID.text
	name := d.Function.Name
	var call *block
	for _, candidate := range r.calls {
		sameIndex := d.Index != nil && candidate.wireIndex != nil && *d.Index == *candidate.wireIndex
		sameID := d.Index == nil && id != "" && id == candidate.wireID
		if sameIndex || sameID {
			call = candidate
		}
	}
	if call == nil {
		if len(r.calls) == 0 || d.Index != nil && id+name != "" {
			return nil
		}
		call = r.calls[len(r.calls)-1]
	}
	received := call.Body.String()
	arguments := d.Function.Arguments.text
	sameID := id != "" && id == call.wireID
	switch {
	case name == "" || call.Name == "":
		return call
	case name != call.Name:
		// The name is either the rest of this call's name, or the start of another call.
		if d.Index != nil && received == "" && (id == "" || sameID) {
			return call
		}
		return nil
	case !isWhole(received):
		// The name is being repeated, unless the previous call had no arguments.
		if received == "" && d.Index == nil && id != "" && !sameID {
			return nil
		}
		return call
	case arguments == "" && (sameID || id == "" && d.Index != nil):
		return call
	case sameID && (arguments == received || arguments == "{}" || received == "{}"):
		return call
	}
	return nil
}

func (r *reply) startCall(id, name string) *block {
	call := r.start(llm.Block{Type: llm.BlockToolCall, ID: id, Name: name})
	r.calls = append(r.calls, call)
	return call
}
