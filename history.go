package pith

import "github.com/pith/pith/internal/core/history"

// History is a stored conversation, in Pi's session format.
type History history.Log

// OpenHistory opens a session file and locks it against other writers. A file
// that does not exist is made with the first message, for the working directory dir.
func OpenHistory(path, dir string) (*History, error) {
	log, err := history.Open(path, dir)
	return (*History)(log), err
}

// Close releases the file. Close the session first.
func (h *History) Close() error { return (*history.Log)(h).Close() }
