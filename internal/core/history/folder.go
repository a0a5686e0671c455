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
	if excess := len(name) + 4 - maxName; excess > 0 {
		name = strings.ToValidUTF8(name[excess:], "")
	}
	return "--" + name + "--"
}

// FileName returns the name of the file for the session with this header.
func (h Header) FileName() string {
	name := strings.NewReplacer(":", "-", ".", "-").Replace(h.Timestamp) + "_" + h.ID + ".jsonl"
	return strings.NewReplacer("/", "-", `\`, "-").Replace(name) // the header may be another program's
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
				files = append(files, File{path, info.ModTime()})
			}
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return b.Modified.Compare(a.Modified) })
	return files, nil
}

// Header reads the start of the file. If the header is damaged, the result has
// only the ID that the file's name gives.
func (f File) Header() Header {
	const maxHeader = 64 << 10
	header := Header{ID: idFromName(filepath.Base(f.Path))}
	file, err := os.Open(f.Path)
	if err != nil {
		return header
	}
	defer file.Close()
	r := bufio.NewReader(io.LimitReader(file, maxHeader))
	for err == nil {
		var first []byte
		first, err = r.ReadBytes('\n')
		first = bytes.Trim(first, padding+bom)
		if len(first) > 0 {
			var stored Header
			if jsonio.Unmarshal(first, &stored) == nil && stored.Type == "session" {
				return stored
			}
			break
		}
	}
	return header
}
