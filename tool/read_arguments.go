package tool

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
)

type readArguments struct {
	Compact
	Path   string          `json:"path" jsonschema:"Relative or absolute path"`
	Offset arguments.Count `json:"offset,omitzero" jsonschema:"First line to read, from 1"`
	Limit  arguments.Count `json:"limit,omitzero" jsonschema:"Number of lines to read"`
}

// repairRead renames parameters, and turns a range of lines into an offset and a limit.
// A range that has no one reading stays as it is, and the call is refused for it.
func repairRead(given json.RawMessage) json.RawMessage {
	return arguments.Rewrite(given, func(args *jsonio.Object) {
		rename(*args, pathParameter(),
			parameter{"offset", "startLine", "lineStart", "fromLine", "firstLine"},
			parameter{"limit", "maxLines", "numLines", "lineCount"},
			parameter{"endLine", "lineEnd", "toLine", "lastLine"},
			parameter{"viewRange", "lineRange"})
		dropDefault(args, parameter{"encoding"}, "utf-8", "utf8")

		var ends []json.RawMessage
		if jsonio.Unmarshal(args.Get("viewRange"), &ends) == nil && len(ends) == 2 && args.Get("offset") == nil && args.Get("endLine") == nil {
			args.Delete("viewRange")
			args.Set("offset", ends[0])
			args.Set("endLine", ends[1])
		}
		last, err := wholeNumber(args.Get("endLine"))
		if err != nil || args.Get("limit") != nil {
			return
		}
		// Without an offset, the range starts at the top.
		first, _ := wholeNumber(args.Get("offset"))
		first = max(first, 1)
		if last >= first {
			args.Set("limit", jsonio.MustMarshal(last-first+1))
		}
		// A last line of -1 means the end of the file.
		if last >= first || last == -1 {
			args.Delete("endLine")
		}
	})
}

// wholeNumber reads a JSON number, also from a string.
func wholeNumber(value []byte) (int, error) {
	return strconv.Atoi(strings.TrimSuffix(strings.Trim(string(value), `" `), ".0"))
}
