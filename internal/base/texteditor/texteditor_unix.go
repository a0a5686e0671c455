//go:build unix

package texteditor

import "strings"

const systemEditor = "nano"

// args returns the command line that edits path. It uses a shell only if the command needs
// one, because a shell would not pass signals on. The shell never interprets the path.
func (e Editor) args(path string) []string {
	if !strings.ContainsAny(string(e), "|&;<>()$`\\\"'*?[#~=\n") {
		return append(strings.Fields(string(e)), path)
	}
	return []string{"/bin/sh", "-c", string(e) + ` "$1"`, "sh", path}
}
