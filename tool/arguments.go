package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pith/pith/internal/jsonio"
)

func decode[T any](call Call) (T, error) {
	var args T
	if err := jsonio.Unmarshal(call.Arguments, &args); err != nil {
		return args, fmt.Errorf("cannot read the arguments: %w", err)
	}
	return args, nil
}

// count is a whole-number argument, which JSON may spell 10.0 or 1e30.
type count float64

// or returns the count, or fallback if it is missing or below 1.
func (c count) or(fallback int) int {
	if c < 1 {
		return fallback
	}
	return int(min(c, math.MaxInt32-1))
}

// parameter is a name followed by the others under which models give it. Case,
// hyphens and underscores do not count.
type parameter []string

func pathParameter() parameter { return parameter{"path", "filePath", "file", "fileName"} }

func folderParameter() parameter {
	return append(pathParameter(), "directory", "dir", "dirPath", "folder")
}

// renaming returns a [Tool.Repair] that gives parameters their own names.
func renaming(parameters ...parameter) func(json.RawMessage) json.RawMessage {
	return func(arguments json.RawMessage) json.RawMessage {
		return repairObject(arguments, func(object *jsonio.Object) { rename(*object, parameters...) })
	}
}

// encodeOr returns the repaired arguments, or the original ones for the check
// to report on.
func encodeOr(repaired jsonio.Object, original json.RawMessage) json.RawMessage {
	if data, err := jsonio.Marshal(repaired); err == nil {
		return data
	}
	return original
}

// rename gives a key its parameter's own name, where that key alone can stand for the parameter.
func rename(object jsonio.Object, parameters ...parameter) {
	for _, names := range parameters {
		var found []*jsonio.Member
		for i := range object {
			if names.is(object[i].Key) {
				found = append(found, &object[i])
			}
		}
		if len(found) == 1 {
			found[0].Key = names[0]
		}
	}
}

// is reports whether a key is one of the parameter's names.
func (p parameter) is(key string) bool {
	key = strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", "")
	return slices.ContainsFunc(p, func(name string) bool { return strings.EqualFold(name, key) })
}

// repairObject applies a change to arguments that are an object, and leaves others to the check.
func repairObject(arguments json.RawMessage, change func(*jsonio.Object)) json.RawMessage {
	var object jsonio.Object
	if jsonio.Unmarshal(arguments, &object) != nil {
		return arguments
	}
	before := encodeOr(object, arguments)
	change(&object)
	if after := encodeOr(object, arguments); !bytes.Equal(after, before) {
		return after
	}
	return arguments
}

// dropDefault removes an argument that the tool lacks, if it has one of the values that ask for
// what the tool does anyway. With another value it stays, and the call is refused for it.
func dropDefault(object *jsonio.Object, names parameter, values ...string) {
	*object = slices.DeleteFunc(*object, func(member jsonio.Member) bool {
		value := strings.ToLower(strings.Trim(string(member.Value), `"`))
		return names.is(member.Key) && slices.Contains(values, value)
	})
}
