package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pith/pith/internal/core/history"
)

// First opens, copies or starts the session that the flags ask for.
func (s *Store) First() (*history.Log, error) {
	var existing string
	if s.Flags.ID != "" || s.Flags.Continue {
		var err error
		existing, err = s.Latest(s.Flags.ID)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case s.Flags.Fork != "" && existing != "":
		return nil, fmt.Errorf("a session with the id %q exists already; choose another for the fork", s.Flags.ID)
	case s.Flags.Fork != "":
		return s.fork(s.Flags.Fork)
	case s.Flags.Open != "":
		return s.resumeHere(s.Flags.Open)
	case existing != "":
		return s.Resume(existing)
	case s.Flags.Continue:
		s.Notify("This directory has no session to continue, so a new one starts.")
	}
	header := history.NewHeader(s.Flags.ID, s.Dir)
	return history.New(s.PathFor(header), header), nil
}

// fork copies the session that a path or an id names to a new one for the starting directory.
func (s *Store) fork(reference string) (*history.Log, error) {
	source, _, err := s.Locate(reference)
	if err != nil {
		return nil, err
	}
	header := history.NewHeader(s.Flags.ID, s.Dir)
	header.ParentSession = source
	return history.Copy(source, s.PathFor(header), header)
}

// resumeHere resumes the session that a path or an id names, unless the id is that of another directory's.
func (s *Store) resumeHere(reference string) (*history.Log, error) {
	path, elsewhere, err := s.Locate(reference)
	if err != nil {
		return nil, err
	}
	if elsewhere {
		const text = "session %s belongs to another directory; copy it here with --fork %[1]s, or go on there with --session %s"
		return nil, fmt.Errorf(text, reference, path)
	}
	return s.Resume(path)
}

// Resume opens a session to go on with it. One of Pi's is copied first, since
// pith does not write in Pi's folder.
func (s *Store) Resume(path string) (*history.Log, error) {
	if s.Flags.InMemory {
		return history.Copy(path, "", s.headerForCopy(path))
	}
	info, err := os.Stat(path)
	if err == nil && s.BelongsToPi(path) {
		return s.resumeCopy(path, info)
	}
	return s.open(path)
}

// resumeCopy opens pith's copy of one of Pi's sessions, and makes that if there is none.
func (s *Store) resumeCopy(path string, original fs.FileInfo) (*history.Log, error) {
	header := s.headerForCopy(path)
	copied, err := os.Stat(s.PathFor(header))
	if err == nil && copied.ModTime().Before(original.ModTime()) {
		// Pi has gone on since the copy was made. Its new state gets a copy of its own.
		header.ID = fmt.Sprintf("%s.%d", header.ID, original.Size())
		header.ParentSession = path
	}
	own := s.PathFor(header)
	if exists(own) {
		return s.open(own)
	}
	s.Notify("Continuing a copy of Pi's session, in " + own)
	return history.Copy(path, own, header)
}

// headerForCopy returns a file's header in the current version, or a new one if it is damaged.
func (s *Store) headerForCopy(path string) history.Header {
	header := history.File{Path: path}.Header()
	if header.Type == "" {
		header = history.NewHeader(header.ID, s.Dir)
	}
	header.Version = history.Version
	return header
}

func (s *Store) open(path string) (*history.Log, error) {
	log, err := history.Open(path, s.Dir)
	if errors.Is(err, history.ErrInUse) {
		return nil, fmt.Errorf("%w; wait for it, or go on in a copy: pith --fork %s", history.ErrInUse, path)
	}
	return log, err
}
