package prompthistory

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/disk"
)

const (
	// A file that has grown beyond maxFileSize is cut to its last keptSize bytes, so that it is seldom rewritten.
	maxFileSize = 2 << 20
	keptSize    = maxFileSize * 3 / 4
	// lockTimeout is short, since a prompt waits for its entry to be written.
	lockTimeout = time.Second
)

// Entry is a line of the file.
type Entry struct {
	Text string `json:"text"`
	// Folds are the ranges of the text, in bytes, that were folded pastes.
	Folds   [][2]int `json:"folds,omitempty"`
	Project string   `json:"project"`
	Session string   `json:"session"`
}

// File holds one entry a line, the oldest first. Several piths may use it at once: writers
// take a lock, and either append a line or replace the whole file, so that a reader needs none.
type File struct{ path string }

// Earlier returns each prompt once: those of the project around dir, and then all others, each the newest first.
// It passes over a line that is damaged.
func (f *File) Earlier(dir string) ([]Entry, error) {
	lines, err := f.lastLines(maxFileSize)
	if err != nil {
		return nil, err
	}
	project := disk.GitRoot(dir)
	var here, elsewhere []Entry
	for _, line := range slices.Backward(lines) {
		entry, ok := parse(line)
		switch {
		case !ok:
		case entry.Project == project:
			here = append(here, entry)
		default:
			elsewhere = append(elsewhere, entry)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(append(here, elsewhere...), func(entry Entry) bool {
		repeated := seen[entry.Text]
		seen[entry.Text] = true
		return repeated
	}), nil
}

func parse(line []byte) (entry Entry, ok bool) {
	err := jsonio.Unmarshal(line, &entry)
	return entry, err == nil && strings.TrimSpace(entry.Text) != ""
}

// lastLines returns the whole lines in the last bytes of the file, with their line breaks. A missing file has none.
func (f *File) lastLines(size int64) ([][]byte, error) {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	start := max(info.Size()-size, 0)
	data, err := io.ReadAll(io.NewSectionReader(file, start, size))
	if start > 0 {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	return slices.Collect(bytes.Lines(data)), err
}

func (f *File) add(ctx context.Context, entry Entry) error {
	line, err := jsonio.Marshal(entry)
	if err != nil {
		return err
	}
	unlock, err := jsonfile.Lock(ctx, f.path+".lock", lockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	size, err := f.appendLine(line)
	if err != nil || size <= maxFileSize {
		return err
	}
	lines, err := f.lastLines(keptSize)
	if err != nil {
		return err
	}
	return f.replace(lines)
}

// appendLine returns the new size of the file.
func (f *File) appendLine(line []byte) (size int64, err error) {
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	// A line that a crash has cut short must not take this one with it.
	var last [1]byte
	if _, err := file.ReadAt(last[:], info.Size()-1); err == nil && last[0] != '\n' {
		line = append([]byte("\n"), line...)
	}
	written, err := file.Write(append(line, '\n'))
	return info.Size() + int64(written), err
}

// forget removes the prompts of a session.
func (f *File) forget(ctx context.Context, session string) error {
	if !disk.Exists(f.path) {
		return nil
	}
	unlock, err := jsonfile.Lock(ctx, f.path+".lock", lockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	lines, err := f.lastLines(maxFileSize)
	if err != nil {
		return err
	}
	return f.replace(slices.DeleteFunc(lines, func(line []byte) bool {
		entry, ok := parse(line)
		return !ok || entry.Session == session
	}))
}

// replace keeps a symbolic link. The caller holds the lock.
func (f *File) replace(lines [][]byte) error {
	return maybe.WriteFile(disk.Canonical(f.path), bytes.Join(lines, nil), 0o600)
}
