// Package checkpoint keeps the state of a project's files before each prompt, and
// brings it back. It has a store of its own and runs no git, so that neither the
// user's repository nor its configuration plays a part.
package checkpoint

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/jsonio"
)

// Store holds the checkpoints of one project. In its folder, objects has each
// content and each folder's listing once, under its hash, and refs names the top listings.
type Store struct {
	// Dir is the store's own folder, and Root the project.
	Dir, Root string
	// Denied returns a test for the files that the model may not read, by their absolute paths.
	Denied func() func(path string) bool
	// Retention is how long a checkpoint is kept, and MaxBytes how large the store may grow.
	Retention time.Duration
	MaxBytes  int64
}

// Folder returns that of a project's store, beneath the one for all.
func Folder(all, root string) string {
	return filepath.Join(all, fmt.Sprintf("%.40s-%.8x", filepath.Base(root), sha256.Sum256([]byte(root))))
}

// The kinds of entry. What is left out is listed, so that a rewind leaves it alone.
const (
	kindFile    = "file"
	kindLink    = "link"
	kindFolder  = "folder"
	kindIgnored = "ignored"
	kindSkipped = "skipped"
)

// entry is a line of a folder's listing. Name is bytes, since it need not be UTF-8.
type entry struct {
	Name []byte      `json:"name"`
	Kind string      `json:"kind"`
	Mode fs.FileMode `json:"mode,omitzero"`
	Hash string      `json:"hash,omitzero"`
}

func (e entry) leftOut() bool { return e.Kind == kindIgnored || e.Kind == kindSkipped }

// lock keeps other processes out of the store.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	if err := errors.Join(os.MkdirAll(filepath.Join(s.Dir, "objects"), 0o700), os.MkdirAll(filepath.Join(s.Dir, "refs"), 0o700)); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func (s *Store) objectPath(hash string) string { return filepath.Join(s.Dir, "objects", hash) }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// put does not sync. What a crash has cut short is written again, and is never restored.
func (s *Store) put(data []byte) (hash string, err error) {
	hash = hashOf(data)
	if info, err := os.Stat(s.objectPath(hash)); err == nil && info.Size() == int64(len(data)) {
		return hash, nil
	}
	return hash, os.WriteFile(s.objectPath(hash), data, 0o600)
}

func (s *Store) get(hash string) ([]byte, error) {
	data, err := os.ReadFile(s.objectPath(filepath.Base(hash)))
	if err == nil && hashOf(data) != hash {
		err = errors.New(s.objectPath(hash) + " has changed")
	}
	if err != nil {
		return nil, fmt.Errorf("the checkpoint is damaged: %w", err)
	}
	return data, nil
}

// list returns no entries for the hash "".
func (s *Store) list(hash string) (entries []entry, err error) {
	if hash == "" {
		return nil, nil
	}
	data, err := s.get(hash)
	if err == nil {
		err = jsonio.Unmarshal(data, &entries)
	}
	return entries, err
}

// Ref is a checkpoint. Its file is named NAME.SESSION.
type Ref struct {
	// Tree is the hash of the top listing, or "" if the files are no part of it.
	Tree string `json:"tree,omitzero"`
	// Entry, if set, is where the conversation stood.
	Entry string `json:"entry,omitzero"`
}

func (s *Store) refPath(name, session string) string {
	return filepath.Join(s.Dir, "refs", name+"."+filepath.Base(session))
}

func (s *Store) save(name, session string, ref Ref) error {
	return os.WriteFile(s.refPath(name, session), jsonio.MustMarshal(ref), 0o600)
}

func readRef(path string) (ref Ref, ok bool) {
	data, err := os.ReadFile(path)
	ok = err == nil && jsonio.Unmarshal(data, &ref) == nil
	return ref, ok
}

// status is a file's size, the times of its last write and its last change, and its inode.
type status [4]int64

// known is what a file held when it last had this status.
type known struct {
	Status status `json:"s"`
	Hash   string `json:"h"`
}

// readIndex returns what saves reading each file again. Without it, that is done.
func (s *Store) readIndex() (index map[string]known) {
	data, err := os.ReadFile(filepath.Join(s.Dir, "index"))
	if err != nil || jsonio.Unmarshal(data, &index) != nil {
		return nil
	}
	return index
}

func (s *Store) writeIndex(index map[string]known) error {
	return os.WriteFile(filepath.Join(s.Dir, "index"), jsonio.MustMarshal(index), 0o600)
}
