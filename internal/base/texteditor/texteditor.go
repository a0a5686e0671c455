// Package texteditor starts the user's own editor.
package texteditor

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
)

// Editor is a command line that takes a file's path at its end.
type Editor string

// Choose returns the editor of the setting, $VISUAL, $EDITOR or the system, whichever comes first.
func Choose(setting string, getenv func(string) string) Editor {
	return Editor(cmp.Or(strings.TrimSpace(setting), strings.TrimSpace(getenv("VISUAL")), strings.TrimSpace(getenv("EDITOR")), systemEditor))
}

// Command returns the command that edits a file.
func (e Editor) Command(ctx context.Context, path string) *exec.Cmd {
	args := e.args(path)
	return exec.CommandContext(ctx, args[0], args[1:]...)
}
