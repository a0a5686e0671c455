package tool

import (
	"cmp"
	"encoding/json"

	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/bash"
)

// readSubject adds the first line to the path, unless the file is read from its top.
func readSubject(given json.RawMessage) string {
	offset := arguments.Display(given, "offset")
	switch offset {
	case "", "0", "1", "null":
		return arguments.Path(given)
	}
	return arguments.Path(given) + ":" + offset
}

// bashSubject returns the command as it will run, or else as it was written.
func bashSubject(given json.RawMessage) string {
	return cmp.Or(bash.Shown(given), arguments.Display(given, "command", "cmd"))
}
