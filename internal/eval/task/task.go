// Package task reads the tasks of an eval from their folders, and copies their files into a project.
package task

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/base/wildcard"
)

// These are the entries of a task's folder.
const (
	PromptFile = "prompt.md"
	CheckFile  = "check"
	OriginFile = "origin.json"
	Files      = "files"
	Hidden     = "hidden"
	Solution   = "solution"
)

// Task is a job for an agent, with the check that judges it.
type Task struct {
	Name string
	// Dir is the task's absolute folder, or "" if the task is built in.
	Dir           string
	Prompt, Check string
	// Origin is zero unless the task was made from a commit.
	Origin Origin
	// Digest changes with anything that an agent or the check gets.
	Digest string

	folder fs.FS
}

// Load reads a task's folder, or a folder of such folders.
func Load(dir string) ([]*Task, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; name a task's folder, or a folder of tasks", dir)
	}
	folder := os.DirFS(dir)
	if !has(folder, PromptFile) && !has(folder, CheckFile) {
		return LoadSet(folder, dir)
	}
	t, err := load(folder, filepath.Base(dir), dir)
	if err != nil {
		return nil, err
	}
	return []*Task{t}, nil
}

// LoadSet reads the tasks in a folder, in the order of their names. Dir is where that folder is, or "" if it is built in.
func LoadSet(set fs.FS, dir string) ([]*Task, error) {
	entries, err := fs.ReadDir(set, ".")
	if err != nil {
		return nil, err
	}
	var tasks []*Task
	for _, entry := range entries {
		name := entry.Name()
		folder, err := fs.Sub(set, name)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, ".") || !looksLikeTask(folder) {
			continue
		}
		taskDir := ""
		if dir != "" {
			taskDir = filepath.Join(dir, name)
		}
		t, err := load(folder, name, taskDir)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("there is no task in %s; a task is a folder with the files %s and %s", dir, PromptFile, CheckFile)
	}
	return tasks, nil
}

// looksLikeTask is also true of a task that lacks a part, so that it gets an error and is not skipped.
func looksLikeTask(folder fs.FS) bool {
	return has(folder, PromptFile) || has(folder, CheckFile) || has(folder, Files) || has(folder, Hidden)
}

func has(folder fs.FS, name string) bool {
	_, err := fs.Stat(folder, name)
	return err == nil
}

func load(folder fs.FS, name, dir string) (*Task, error) {
	t := &Task{Name: name, Dir: dir, folder: folder}
	if err := t.read(); err != nil {
		if dir == "" {
			dir = name
		}
		return nil, fmt.Errorf("the task %s: %w", dir, err)
	}
	return t, nil
}

func (t *Task) read() (err error) {
	t.Prompt, err = readText(t.folder, PromptFile, "what the agent is asked to do")
	if err != nil {
		return err
	}
	t.Prompt = strings.TrimSpace(t.Prompt)
	t.Check, err = readText(t.folder, CheckFile, "a shell script that exits with 0 if the task is solved")
	if err != nil {
		return err
	}
	for _, part := range []string{Files, Hidden, Solution} {
		if info, err := fs.Stat(t.folder, part); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is a file, but must be a folder", part)
		}
	}
	if t.Dir != "" {
		t.Origin, err = readOrigin(filepath.Join(t.Dir, OriginFile))
		if err != nil {
			return err
		}
	}
	t.Digest, err = t.digest()
	return err
}

func readText(folder fs.FS, name, meaning string) (string, error) {
	info, err := fs.Stat(folder, name)
	if err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("it has no file %s; write there %s", name, meaning)
	}
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(textfile.Decoded(file))
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	text := textfile.UnixLines(string(data))
	if strings.TrimSpace(text) == "" || strings.Contains(text, "\x00") {
		return "", fmt.Errorf("%s has no text; write there %s", name, meaning)
	}
	return text, nil
}

// Has reports whether the task has the folder [Files], [Hidden] or [Solution].
func (t *Task) Has(part string) bool { return has(t.folder, part) }

func (t *Task) digest() (string, error) {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q %q %q\n", t.Prompt, t.Check, t.Origin.Dependencies) // A hash takes every write.
	for _, part := range []string{Files, Hidden} {
		if !t.Has(part) {
			continue
		}
		if err := Fingerprint(sum, t.folder, part); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), nil
}

// Fingerprint writes to sum the names and the contents of a file, or of all that is in a folder.
func Fingerprint(sum io.Writer, folder fs.FS, top string) error {
	return fs.WalkDir(folder, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		switch {
		case info.Mode().Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(folder, name)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(sum, "%q -> %q\n", name, target)
			return err
		case info.Mode().IsRegular():
			if _, err := fmt.Fprintf(sum, "%q %d %t\n", name, info.Size(), isExecutable(info)); err != nil {
				return err
			}
			file, err := folder.Open(name)
			if err != nil {
				return err
			}
			_, err = io.Copy(sum, file)
			return errors.Join(err, file.Close())
		}
		_, err = fmt.Fprintf(sum, "%q\n", name)
		return err
	})
}

func isExecutable(info fs.FileInfo) bool { return info.Mode()&0o100 != 0 }

// Select returns the tasks whose names match one of the patterns, or all if there is no pattern.
func Select(tasks []*Task, patterns []string) ([]*Task, error) {
	if len(patterns) == 0 {
		return tasks, nil
	}
	matched := map[*Task]bool{}
	for _, pattern := range patterns {
		found := false
		for _, t := range tasks {
			if wildcard.Match(pattern, t.Name) {
				matched[t] = true
				found = true
			}
		}
		if !found {
			return nil, fmt.Errorf("no task is named %q; give a task's name, or a pattern such as \"fix-*\"", pattern)
		}
	}
	var selected []*Task
	for _, t := range tasks {
		if matched[t] {
			selected = append(selected, t)
		}
	}
	return selected, nil
}
