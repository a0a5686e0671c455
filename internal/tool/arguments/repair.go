package arguments

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// Rewrite applies a change to arguments that are an object. It returns the same bytes if nothing
// has changed, and leaves arguments that it cannot read or write for the check to report on.
func Rewrite(given json.RawMessage, change func(*jsonio.Object)) json.RawMessage {
	var object jsonio.Object
	if jsonio.Unmarshal(given, &object) != nil {
		return given
	}
	// If the object cannot be encoded, any result counts as changed.
	before, _ := jsonio.Marshal(object)
	change(&object)
	after, err := jsonio.Marshal(object)
	if err != nil || bytes.Equal(after, before) {
		return given
	}
	return after
}

// Folded is a key without case, hyphens and underscores.
func Folded(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
}

// IsNamed reports whether a key is one of the names, once both are [Folded].
func IsNamed(key string, names ...string) bool {
	key = Folded(key)
	return slices.ContainsFunc(names, func(name string) bool { return Folded(name) == key })
}

// Only returns the member that has one of the names, if just one does.
func Only(object jsonio.Object, names ...string) *jsonio.Member {
	var found *jsonio.Member
	for i, member := range object {
		if !IsNamed(member.Key, names...) {
			continue
		}
		if found != nil {
			return nil
		}
		found = &object[i]
	}
	return found
}
