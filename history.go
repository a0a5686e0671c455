package pith

import (
	"path/filepath"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// History is a stored conversation, in Pi's session format. It comes from [OpenHistory],
// [Session.Fork] or [Session.Clone]. Give it to a session as [Options.History], and then
// read and change it through that session.
type History struct {
	logHandle //nolint:unused // history.Wrap and history.Unwrap reach it through its method.
}

// logHandle keeps the embedded field of [History] unexported.
type logHandle = history.Handle //nolint:unused // The linter does not see the use above.

// OpenHistory opens a session file and locks it against other writers. A file
// that does not exist is made with the first message, for the working directory dir.
func OpenHistory(path, dir string) (*History, error) {
	log, err := history.Open(path, dir)
	if err != nil {
		return nil, err
	}
	return history.Wrap[History](log), nil
}

// Path returns the file in which the history is or will be stored, or "" if it stays in memory.
func (h *History) Path() string { return history.Unwrap(h).Path() }

// Close releases the file. Close the session first.
func (h *History) Close() error { return history.Unwrap(h).Close() }

// Entry is a message of the conversation, with the id under which the history has it.
type Entry struct {
	ID      string
	Message *llm.Message
}

// Entries returns the conversation that the model would get now, oldest first: the active
// branch since the last compaction, with edits applied. It leaves out system messages, and
// failed replies that hold nothing. [Session.Tree] has all the rest.
//
// Call it again after a change. Some changes copy the later messages to a new branch,
// where they have new ids.
func (s *Session) Entries() []Entry { return entriesOf(s.log.Items()) }

func entriesOf(items []history.Item) []Entry {
	entries := make([]Entry, len(items))
	for i, item := range items {
		entries[i] = Entry{ID: item.EntryID, Message: item.Message}
	}
	return entries
}

// ForkOptions say where [Session.Fork] and [Session.Clone] put the new history.
type ForkOptions struct {
	// Folder gets the history's file, under a new name of the form that Pi uses.
	// If it is empty, the history stays in memory.
	Folder string
	// Dir is the working directory that the history is for. The default is that of the original.
	Dir string
}

// Fork returns a new history that ends at a message of any branch: after it if it is a
// reply, and before it if it is the user's, whose text is then the draft. Later edits of
// the messages that it keeps come along. The session stays as it is, and the new history
// is the caller's to close.
func (s *Session) Fork(entryID string, opts ForkOptions) (fork *History, draft string, err error) {
	if err := s.checkOpen(); err != nil {
		return nil, "", err
	}
	path, header := s.planFork(opts)
	log, draft, err := s.log.Fork(entryID, path, header)
	if err != nil {
		return nil, "", err
	}
	return history.Wrap[History](log), draft, nil
}

// Clone is [Session.Fork] for the whole of the active branch.
func (s *Session) Clone(opts ForkOptions) (*History, error) {
	if err := s.checkOpen(); err != nil {
		return nil, err
	}
	path, header := s.planFork(opts)
	log, err := s.log.Clone(path, header)
	if err != nil {
		return nil, err
	}
	return history.Wrap[History](log), nil
}

// planFork returns the path and the header of a history that descends from this session's.
func (s *Session) planFork(opts ForkOptions) (path string, header history.Header) {
	dir := opts.Dir
	if dir == "" {
		dir = s.log.Header().Cwd
	}
	header = history.NewHeader("", dir)
	header.ParentSession = s.log.Path()
	if opts.Folder != "" {
		path = filepath.Join(opts.Folder, header.FileName())
	}
	return path, header
}
