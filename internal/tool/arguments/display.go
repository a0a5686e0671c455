package arguments

import (
	"cmp"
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

// Path displays the path that a call names.
func Path(given json.RawMessage) string { return Display(given, "path", "file_path") }

// PatternAndPath displays what a call searches for and where, or whichever of the two it has.
func PatternAndPath(given json.RawMessage) string {
	pattern := Display(given, "pattern")
	path := Path(given)
	if pattern != "" && path != "" {
		return pattern + " in " + path
	}
	return cmp.Or(path, pattern)
}
