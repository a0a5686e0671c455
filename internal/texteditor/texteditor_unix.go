//go:build unix

package texteditor

const systemEditor = "nano"

// args lets the shell split the user's command, and keeps the path out of its reach.
func (e Editor) args(path string) []string {
	return []string{"/bin/sh", "-c", string(e) + ` "$1"`, "sh", path}
}
