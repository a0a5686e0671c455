package written

import (
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
)

// These are the keys under which the notations in JSON have a call's name and its arguments.
var (
	nameKeys     = []string{"name", "tool_name", "tool", "function", "action"}
	argumentKeys = []string{"arguments", "parameters", "args", "input", "params", "action_input"}
)

// callsInJSON returns the calls in an object or a list, or nil if anything else is in it.
// Opened says that a marker stands before it, so that a name alone is a call too.
func callsInJSON(value []byte, tools Tools, opened bool) []Call {
	var list []jsonio.Object
	if jsonio.Unmarshal(value, &list) != nil {
		var object jsonio.Object
		_ = jsonio.Unmarshal(value, &object) // Any other value has no name, and so is no call.
		list = []jsonio.Object{object}
	}
	if len(list) == 1 && list[0].Get("tool_calls") != nil {
		var inner []jsonio.Object
		_ = jsonio.Unmarshal(list[0].Get("tool_calls"), &inner) // Any other value holds no calls.
		list = inner
	}
	var calls []Call
	for _, object := range list {
		call, ok := callInObject(object, tools, opened)
		if !ok {
			return nil
		}
		calls = append(calls, call)
	}
	return calls
}

func callInObject(object jsonio.Object, tools Tools, opened bool) (Call, bool) {
	var wrapped jsonio.Object
	if jsonio.Unmarshal(object.Get("function"), &wrapped) == nil && wrapped != nil {
		object = wrapped
	}
	if len(object) == 1 && tools.has(object[0].Key) {
		return newCall(object[0].Key, object[0].Value)
	}
	var name string
	nameAt := slices.IndexFunc(object, func(m jsonio.Member) bool { return slices.Contains(nameKeys, m.Key) })
	if nameAt < 0 || jsonio.Unmarshal(object[nameAt].Value, &name) != nil || name == "" {
		return Call{}, false
	}
	// With a description, it is a tool's declaration.
	if object.Get("description") != nil {
		return Call{}, false
	}
	for _, key := range argumentKeys {
		if arguments := object.Get(key); arguments != nil {
			return newCall(name, arguments)
		}
	}
	// The arguments may stand beside the name.
	others := slices.Delete(slices.Clone(object), nameAt, nameAt+1)
	if opened || len(others) > 0 && tools.takes(name, others) {
		return newCall(name, jsonio.MustMarshal(others))
	}
	return Call{}, false
}

// newCall takes arguments that are an object, or an object that was encoded once more.
func newCall(name string, arguments []byte) (Call, bool) {
	var encoded string
	if arguments[0] == '"' && jsonio.Unmarshal(arguments, &encoded) == nil {
		value, rest, ok := jsonio.CutLiteral(encoded, nil)
		if !ok || rest != "" {
			return Call{}, false
		}
		arguments = value
	}
	if string(arguments) == "null" {
		arguments = []byte("{}")
	}
	return Call{Name: name, Arguments: arguments}, arguments[0] == '{'
}
