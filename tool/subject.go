package tool

import (
	"cmp"
	"encoding/json"

	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/bash"
)

func pathSubject(given json.RawMessage) string {
	return arguments.Display(given, "path", "file_path")
}

// readSubject adds the first line to the path, unless the file is read from its top.
func readSubject(given json.RawMessage) string {
	offset := arguments.Display(given, "offset")
	switch offset {
	case "", "0", "1", "null":
		return pathSubject(given)
	}
	return pathSubject(given) + ":" + offset
}

func searchSubject(given json.RawMessage) string {
	pattern := arguments.Display(given, "pattern")
	path := pathSubject(given)
	if pattern != "" && path != "" {
		return pattern + " in " + path
	}
	return cmp.Or(path, pattern)
}

// bashSubject returns the command as it will run, or else as it was written.
func bashSubject(given json.RawMessage) string {
	return cmp.Or(bash.Shown(given), arguments.Display(given, "command", "cmd"))
}
