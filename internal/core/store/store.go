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
	ID string
	// Continue opens this directory's latest session.
	Continue bool
	// Dir is the folder that the user has named for all sessions.
	Dir string
	// InMemory keeps sessions out of files.
	InMemory bool
	// Name is the display name for the first session.
	Name string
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
	Abs func(path string) string
	// Notify tells the user something.
	Notify func(string)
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

// allFolders returns where the sessions of all directories are.
func (s *Store) allFolders() []string {
	if flat := s.FlatFolder(); flat != "" {
		return []string{flat}
	}
	var folders []string
	for _, root := range s.roots() {
		entries, _ := os.ReadDir(root) // A folder that is missing has no sessions.
		for _, entry := range entries {
			if entry.IsDir() {
				folders = append(folders, filepath.Join(root, entry.Name()))
			}
		}
	}
	return folders
}

// Folder returns where the new sessions of a directory go, or "" if they stay in memory.
func (s *Store) Folder(dir string) string {
	if s.Flags.InMemory {
		return ""
	}
	return s.folders(dir)[0]
}

// PathFor returns where a new session goes, or "" if it stays in memory.
func (s *Store) PathFor(header history.Header) string {
	if s.Flags.InMemory {
		return ""
	}
	return filepath.Join(s.folders(header.Cwd)[0], header.FileName())
}

// BelongsToPi reports whether a session file is in Pi's folder, which pith only reads.
func (s *Store) BelongsToPi(path string) bool {
	if s.PiDir == "" || filepath.Dir(path) == s.FlatFolder() {
		return false
	}
	return strings.HasPrefix(path, filepath.Join(s.PiDir, "sessions")+string(filepath.Separator))
}

// Check names the folder for the sessions of the starting directory, or says why none could be saved there.
func (s *Store) Check() (string, error) {
	folder := filepath.Dir(s.PathFor(history.NewHeader("", s.Dir)))
	nearest := nearestExisting(folder)
	if err := tryWriting(nearest); err != nil {
		return "", fmt.Errorf("%w\nMake %s a folder that you can write to, or name another in the setting sessionDir", err, nearest)
	}
	return folder, nil
}

// nearestExisting returns path if it exists, and otherwise its nearest ancestor that does.
func nearestExisting(path string) string {
	for filepath.Dir(path) != path && !exists(path) {
		path = filepath.Dir(path)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// tryWriting writes a file in a folder, and removes it again.
func tryWriting(folder string) error {
	trial, err := os.CreateTemp(folder, ".trial")
	if err != nil {
		return err
	}
	_, err = trial.WriteString("x")
	return errors.Join(err, trial.Close(), os.Remove(trial.Name()))
}
