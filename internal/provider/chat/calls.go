package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// callDelta is a piece of a tool call. Servers leave out any of its fields,
// repeat them, or give all calls one index.
type callDelta struct {
	Index    *int     `json:"index"`
	ID       loose    `json:"id"`
	Function function `json:"function"`
	Raw      string   `json:"__raw"`
	Extra    extra    `json:"extra_content"`
}

type function struct {
	Name      string `json:"name"`
	Arguments loose  `json:"arguments"`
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
	switch so := call.Body.String(); {
	case so == "{}" && strings.HasPrefix(arguments, "{"):
		call.Body.Reset()
		call.piece = ""
	case arguments == "", (arguments == "{}" || arguments == so) && isWhole(so):
		return
	}
	call.piece, call.incremental = arguments, call.incremental || !strings.HasPrefix(arguments, call.piece)
	r.grow(call, arguments)
}

func isWhole(arguments string) bool {
	return strings.HasSuffix(strings.TrimRight(arguments, blank), "}") && jsonio.Valid([]byte(arguments))
}

// continuedCall returns the call that d belongs to, or nil if it starts one.
func (r *reply) continuedCall(d callDelta) *block {
	id := d.ID.text
	name := d.Function.Name
	var call *block
	for _, candidate := range r.calls {
		sameIndex := d.Index != nil && candidate.wireIndex != nil && *d.Index == *candidate.wireIndex
		if sameIndex || d.Index == nil && id != "" && id == candidate.wireID {
			call = candidate
		}
	}
	if call == nil {
		if len(r.calls) == 0 || d.Index != nil && id+name != "" {
			return nil
		}
		call = r.calls[len(r.calls)-1]
	}
	so := call.Body.String()
	arguments := d.Function.Arguments.text
	sameID := id != "" && id == call.wireID
	switch {
	case name == "" || call.Name == "":
		return call
	case name != call.Name: // the rest of this call's name, or another call
		if d.Index != nil && so == "" && (id == "" || sameID) {
			return call
		}
		return nil
	case !isWhole(so): // the name is being repeated, unless a call without arguments came before
		if so == "" && d.Index == nil && id != "" && !sameID {
			return nil
		}
		return call
	case arguments == "" && (sameID || id == "" && d.Index != nil), sameID && (arguments == so || arguments == "{}" || so == "{}"):
		return call
	}
	return nil
}

func (r *reply) startCall(id, name string) *block {
	call := r.start(llm.Block{Type: llm.BlockToolCall, ID: id, Name: name})
	r.calls = append(r.calls, call)
	return call
}

// offeredName returns the offered tool that a name stands for, despite its
// case, a namespace or a stray control token. Otherwise the name stays.
func (r *reply) offeredName(name string) string {
	if r.offers(name) {
		return name
	}
	bare, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(name), "functions."), "<|")
	for _, spec := range r.request.Tools {
		if strings.EqualFold(spec.Name, bare) {
			return spec.Name
		}
	}
	return name
}

func (r *reply) offers(name string) bool {
	return slices.ContainsFunc(r.request.Tools, func(spec llm.ToolSpec) bool { return spec.Name == name })
}
