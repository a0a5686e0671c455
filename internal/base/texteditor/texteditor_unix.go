//go:build unix

package texteditor

import "strings"

const systemEditor = "nano"

// args uses a shell only if the command needs one, since it would not pass a
// signal on. The path is kept out of its reach.
func (e Editor) args(path string) []string {
	if !strings.ContainsAny(string(e), "|&;<>()$`\\\"'*?[#~=\n") {
		return append(strings.Fields(string(e)), path)
	}
	return []string{"/bin/sh", "-c", string(e) + ` "$1"`, "sh", path}
}
