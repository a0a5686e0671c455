package arguments

import (
	"encoding/json"

	"github.com/pith/pith/internal/base/jsonio"
)

// Display returns the first of the named arguments that a call has, for a person to read: a string
// without its quotes, and anything else as JSON. It returns "" if the arguments are not an object.
func Display(given json.RawMessage, names ...string) string {
	object := decode[jsonio.Object](given)
	for _, name := range names {
		value := object.Get(name)
		if value == nil {
			continue
		}
		var text string
		if jsonio.Unmarshal(value, &text) != nil {
			return string(value)
		}
		return text
	}
	return ""
}

// Subject returns a function for a tool's Subject that displays one argument.
func Subject(name string) func(json.RawMessage) string {
	return func(given json.RawMessage) string { return Display(given, name) }
}
