package history

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
)

// FolderName returns the name of the folder for the sessions of a working
// directory. Different directories can share one: see [Header.Cwd].
func FolderName(cwd string) string {
	const maxName = 255
	name := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimLeft(cwd, `/\`))
	if excess := len("--"+name+"--") - maxName; excess > 0 {
		name = strings.ToValidUTF8(name[excess:], "")
	}
	return "--" + name + "--"
}

// FileName returns the name of the file for the session with this header.
func (h Header) FileName() string {
	name := strings.NewReplacer(":", "-", ".", "-").Replace(h.Timestamp) + "_" + h.ID + ".jsonl"
	// The header may be another program's, and must not lead out of the folder.
	return strings.NewReplacer("/", "-", `\`, "-").Replace(name)
}

func idFromName(name string) string {
	_, id, _ := strings.Cut(strings.TrimSuffix(name, ".jsonl"), "_")
	return id
}

// File is a stored session.
type File struct {
	Path     string
	Modified time.Time
}

// List returns the session files in these folders, newest first, without
// opening any. A missing folder holds none.
func List(folders ...string) ([]File, error) {
	var files []File
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if filepath.Ext(path) != ".jsonl" {
				continue
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				files = append(files, File{Path: path, Modified: info.ModTime()})
			}
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return b.Modified.Compare(a.Modified) })
	return files, nil
}

// Header reads the start of the file. If the header is damaged, the result has
// only the ID that the file's name gives.
func (f File) Header() Header {
	var stored Header
	if jsonio.Unmarshal(f.firstLine(), &stored) == nil && stored.Type == string(kindHeader) {
		return stored
	}
	return Header{ID: idFromName(filepath.Base(f.Path))}
}

// firstLine returns the first line that is not blank, or nil if there is none near the start.
func (f File) firstLine() []byte {
	const maxHeader = 64 << 10
	file, err := os.Open(f.Path)
	if err != nil {
		return nil
	}
	defer file.Close()
	r := bufio.NewReader(io.LimitReader(file, maxHeader))
	for {
		first, err := r.ReadBytes('\n')
		first = bytes.Trim(first, padding+bom)
		if len(first) > 0 || err != nil {
			return first
		}
	}
}

// Rename names a session that is not in use. Its place among the latest stays.
func (f File) Rename(name string) error {
	l, err := Open(f.Path, "")
	if err != nil {
		return err
	}
	appendErr := l.Append(Entry{Kind: KindSessionInfo, Name: Preview(name)})
	closeErr := l.Close()
	return errors.Join(appendErr, closeErr, os.Chtimes(f.Path, f.Modified, f.Modified))
}

// Delete removes a session that is not in use.
func (f File) Delete() error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	if err := errors.Join(lock(file), release(file)); err != nil {
		return err
	}
	return errors.Join(os.Remove(f.Path), os.RemoveAll(Annex(f.Path)))
}

// Annex returns the folder for what belongs to the session in a file.
func Annex(path string) string { return strings.TrimSuffix(path, ".jsonl") + ".d" }
