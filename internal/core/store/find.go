package store

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/core/history"
)

// Reference returns what --session takes to find a session from the
// directory in which pith started: its id, or else its path.
func (s *Store) Reference(log *history.Log) string {
	if s.Flags.Dir == "" && filepath.Dir(log.Path()) == s.folders(s.Dir)[0] && s.isHere(log.Header()) {
		return log.Header().ID
	}
	return log.Path()
}

// isHere reports whether a session is for the starting directory, or names none.
func (s *Store) isHere(header history.Header) bool {
	return IsStoredAs(s.Dir, header.Cwd) || header.Cwd == ""
}

// IsStoredAs reports whether a header names dir. Its JSON has U+FFFD for each byte of a name that is not UTF-8.
func IsStoredAs(dir, stored string) bool { return stored == dir || stored == string([]rune(dir)) }

// Latest returns this directory's newest session with an id, or with any if id
// is empty. It returns "" if there is none.
func (s *Store) Latest(id string) (string, error) {
	files, err := history.List(s.folders(s.Dir)...)
	for _, file := range files {
		header := file.Header()
		if s.isHere(header) && (id == "" || header.ID == id) {
			return file.Path, nil
		}
	}
	return "", err
}

// Locate finds the file that a path or an id names. Elsewhere says that an id
// matched only in another directory.
func (s *Store) Locate(reference string) (path string, elsewhere bool, err error) {
	if strings.ContainsAny(reference, `/\`) || strings.HasSuffix(reference, ".jsonl") {
		return s.Abs(reference), false, nil
	}
	path, err = matchID(reference, s.folders(s.Dir), s.isHere)
	if path != "" || err != nil {
		return path, false, err
	}
	path, err = matchID(reference, s.allFolders(), func(history.Header) bool { return true })
	if path != "" || err != nil {
		return path, true, err
	}
	return "", false, fmt.Errorf("no session has an id that starts with %q; give a file's path, or find the session with pith --resume", reference)
}

// matchID returns the file whose id is prefix, or else the only one whose id starts with it. It returns "" if there is none.
func matchID(prefix string, folders []string, eligible func(history.Header) bool) (string, error) {
	files, err := history.List(folders...)
	if err != nil {
		return "", err
	}
	var path, id string
	for _, file := range files {
		header := file.Header()
		if !eligible(header) || !strings.HasPrefix(header.ID, prefix) {
			continue
		}
		switch {
		case header.ID == prefix:
			return file.Path, nil
		case path == "":
			path = file.Path
			id = header.ID
		case header.ID != id:
			err = fmt.Errorf("%q starts more than one session id, such as %s and %s; give more of it", prefix, id, header.ID)
		}
	}
	return path, err
}

// List describes the stored sessions of a directory, or those of all directories if dir is "", the latest first.
// One of Pi's is left out once it has been copied.
func (s *Store) List(dir string) ([]history.Summary, error) {
	var folders []string
	if dir == "" {
		folders = s.allFolders()
	} else {
		folders = s.folders(dir)
	}
	files, err := history.List(folders...)
	var listed []history.Summary
	seen := map[string]bool{}
	for _, session := range history.Summarize(files) {
		copied := seen[session.ID] && s.BelongsToPi(session.Path)
		elsewhere := dir != "" && session.Cwd != "" && !IsStoredAs(dir, session.Cwd)
		seen[session.ID] = true
		if !copied && !elsewhere {
			listed = append(listed, session)
		}
	}
	return listed, err
}
