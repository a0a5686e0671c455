// Package store knows where the command keeps its session files, and finds, opens and copies them.
package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/core/history"
)

// Flags are the flags that choose a session and where it is stored.
type Flags struct {
	// Open and Fork are a path, an id or the start of an id.
	Open, Fork string
	// ID is the session to open in this directory, or the id for a new one.
	ID       string
	Continue bool
	Dir      string
	InMemory bool
	Name     string
}

// Store is the session files of one user.
type Store struct {
	Flags Flags
	// Dir is the directory in which pith was started.
	Dir string
	// UserDir is pith's own folder. PiDir is Pi's folder, which is only read, or "".
	UserDir, PiDir string
	// FlatFolder returns the one folder for all sessions, or "" unless the user has chosen one.
	FlatFolder func() string
	// Abs resolves a path that the user has typed.
	Abs    func(path string) string
	Notify func(string)
}

// First opens, copies or starts the session that the flags ask for.
func (s *Store) First() (*history.Log, error) {
	opts := s.Flags
	var existing string
	if opts.ID != "" || opts.Continue {
		var err error
		existing, err = s.Latest(opts.ID)
		if err != nil {
			return nil, err
		}
	}
	header := history.NewHeader(opts.ID, s.Dir)
	switch {
	case opts.Fork != "" && existing != "":
		return nil, fmt.Errorf("a session with the id %q exists already; choose another for the fork", opts.ID)
	case opts.Fork != "":
		source, _, err := s.Locate(opts.Fork)
		if err != nil {
			return nil, err
		}
		header.ParentSession = source
		return history.Copy(source, s.PathFor(header), header)
	case opts.Open != "":
		path, elsewhere, err := s.Locate(opts.Open)
		if err != nil {
			return nil, err
		}
		if elsewhere {
			return nil, fmt.Errorf("session %s belongs to another directory; copy it here with --fork %[1]s, or go on there with --session %s", opts.Open, path)
		}
		return s.Resume(path)
	case existing != "":
		return s.Resume(existing)
	case opts.Continue:
		s.Notify("This directory has no session to continue, so a new one starts.")
	}
	return history.New(s.PathFor(header), header), nil
}

// roots returns the folders that hold a folder for each directory: ours, and Pi's.
func (s *Store) roots() []string {
	roots := []string{filepath.Join(s.UserDir, "sessions")}
	if s.PiDir != "" {
		roots = append(roots, filepath.Join(s.PiDir, "sessions"))
	}
	return roots
}

// folders returns where the sessions of a directory are. New ones go in the first.
func (s *Store) folders(dir string) []string {
	if flat := s.FlatFolder(); flat != "" {
		return []string{flat}
	}
	folders := s.roots()
	for i := range folders {
		folders[i] = filepath.Join(folders[i], history.FolderName(dir))
	}
	return folders
}

func (s *Store) allFolders() []string {
	if flat := s.FlatFolder(); flat != "" {
		return []string{flat}
	}
	var folders []string
	for _, root := range s.roots() {
		entries, _ := os.ReadDir(root) // no folder, no sessions
		for _, entry := range entries {
			if entry.IsDir() {
				folders = append(folders, filepath.Join(root, entry.Name()))
			}
		}
	}
	return folders
}

// Folder returns where the new sessions of a directory go; "" if they stay in memory.
func (s *Store) Folder(dir string) string {
	if s.Flags.InMemory {
		return ""
	}
	return s.folders(dir)[0]
}

// PathFor returns where a new session goes; "" if it stays in memory.
func (s *Store) PathFor(header history.Header) string {
	if s.Flags.InMemory {
		return ""
	}
	return filepath.Join(s.folders(header.Cwd)[0], header.FileName())
}

// Reference returns what --session takes to find a session from the
// directory in which pith started: its id, or else its path.
func (s *Store) Reference(log *history.Log) string {
	if s.Flags.Dir == "" && filepath.Dir(log.Path()) == s.folders(s.Dir)[0] && s.isHere(log.Header()) {
		return log.Header().ID
	}
	return log.Path()
}

func (s *Store) isHere(header history.Header) bool {
	return IsStoredAs(s.Dir, header.Cwd) || header.Cwd == ""
}

// IsStoredAs allows for JSON, which has U+FFFD for each byte of a name that is not UTF-8.
func IsStoredAs(dir, stored string) bool { return stored == dir || stored == string([]rune(dir)) }

// Latest returns this directory's newest session with an id, or with any if id
// is empty. It returns "" if there is none.
func (s *Store) Latest(id string) (string, error) {
	files, err := history.List(s.folders(s.Dir)...)
	for _, file := range files {
		if header := file.Header(); s.isHere(header) && (id == "" || header.ID == id) {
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

func matchID(prefix string, folders []string, eligible func(history.Header) bool) (string, error) {
	files, err := history.List(folders...)
	if err != nil {
		return "", err
	}
	var path, id string
	for _, file := range files {
		switch header := file.Header(); {
		case !eligible(header) || !strings.HasPrefix(header.ID, prefix):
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

// Resume opens a session to go on with it. One of Pi's is copied first, for
// pith does not write in Pi's folder.
func (s *Store) Resume(path string) (*history.Log, error) {
	info, statErr := os.Stat(path)
	header := history.File{Path: path}.Header()
	if header.Type == "" {
		header = history.NewHeader(header.ID, s.Dir)
	}
	header.Version = history.Version
	switch {
	case s.Flags.InMemory:
		return history.Copy(path, "", header)
	case statErr == nil && s.BelongsToPi(path):
		own := s.PathFor(header)
		if copied, err := os.Stat(own); err == nil && copied.ModTime().Before(info.ModTime()) {
			// Pi has gone on since the copy was made. Its new state gets a copy of its own.
			header.ID = fmt.Sprintf("%s.%d", header.ID, info.Size())
			header.ParentSession = path
			own = s.PathFor(header)
		}
		if _, err := os.Stat(own); err == nil {
			path = own
			break
		}
		s.Notify("Continuing a copy of Pi's session, in " + own)
		return history.Copy(path, own, header)
	}
	log, err := history.Open(path, s.Dir)
	if errors.Is(err, history.ErrInUse) {
		return nil, fmt.Errorf("%w; wait for it, or go on in a copy: pith --fork %s", history.ErrInUse, path)
	}
	return log, err
}

// BelongsToPi reports whether a session file is in Pi's folder, which pith only reads.
func (s *Store) BelongsToPi(path string) bool {
	return s.PiDir != "" && filepath.Dir(path) != s.FlatFolder() &&
		strings.HasPrefix(path, filepath.Join(s.PiDir, "sessions")+string(filepath.Separator))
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

// Check names the folder for the sessions of the starting directory, or says why none could be saved there.
func (s *Store) Check() (string, error) {
	folder := filepath.Dir(s.PathFor(history.NewHeader("", s.Dir)))
	nearest := folder
	for filepath.Dir(nearest) != nearest {
		if _, err := os.Stat(nearest); err == nil {
			break
		}
		nearest = filepath.Dir(nearest)
	}
	trial, err := os.CreateTemp(nearest, ".trial")
	if err == nil {
		_, err = trial.WriteString("x")
		err = errors.Join(err, trial.Close(), os.Remove(trial.Name()))
	}
	if err != nil {
		return "", fmt.Errorf("%w\nMake %s a folder that you can write to, or name another in the setting sessionDir", err, nearest)
	}
	return folder, nil
}
