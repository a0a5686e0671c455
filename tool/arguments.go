package tool

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
)

// parameter is a name followed by the others under which models give it. Case,
// hyphens and underscores do not count.
type parameter []string

func pathParameter() parameter { return parameter{"path", "filePath", "file", "fileName"} }

func folderParameter() parameter {
	return append(pathParameter(), "directory", "dir", "dirPath", "folder")
}

// renaming returns a [Tool.Repair] that gives parameters their own names.
func renaming(parameters ...parameter) func(json.RawMessage) json.RawMessage {
	return func(given json.RawMessage) json.RawMessage {
		return arguments.Rewrite(given, func(object *jsonio.Object) { rename(*object, parameters...) })
	}
}

// rename gives a key its parameter's own name, where that key alone can stand for the parameter.
func rename(object jsonio.Object, parameters ...parameter) {
	for _, names := range parameters {
		if member := arguments.Only(object, names...); member != nil {
			member.Key = names[0]
		}
	}
}

// dropDefault removes an argument that the tool lacks, if it has one of the values that ask for
// what the tool does anyway. With another value it stays, and the call is refused for it.
func dropDefault(object *jsonio.Object, names parameter, values ...string) {
	*object = slices.DeleteFunc(*object, func(member jsonio.Member) bool {
		value := strings.ToLower(strings.Trim(string(member.Value), `"`))
		return arguments.IsNamed(member.Key, names...) && slices.Contains(values, value)
	})
}
