// Package checkpoint notes what a session's calls change in a project, and takes
// that back. It has a store of its own and runs no git, so that neither the
// user's repository nor its configuration can be harmed or can run anything.
//
// A scan reads the state of the files. Each call is watched by a scan before it and
// one after, and the difference goes into the session's journal as a step. A [Plan]
// compares the steps since a prompt with the files as they are.
package checkpoint

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Store holds the checkpoints of one project. In its folder, objects has each
// content and each folder's listing once, under its hash, and refs has what names them.
type Store struct {
	// Dir is the store's own folder, and Root the project.
	Dir, Root string
	// Denied returns a test for the files that the model may not read, by their absolute paths. It may be nil.
	Denied func() func(path string) bool
	// Mask takes the secrets out of a text that is to be shown. It may be nil.
	Mask func(text string) string
	// Retention is how long a checkpoint is kept, and MaxBytes how large the store may grow.
	Retention time.Duration
	MaxBytes  int64

	// locked guards the rest. It is held together with the lock between processes.
	locked     sync.Mutex
	index      index
	gitIndexes map[string]gitIndex
}

// Folder returns the folder of the store for the project at root. All stores are beneath storesDir.
func Folder(storesDir, root string) string {
	return filepath.Join(storesDir, fmt.Sprintf("%.40s-%.8x", filepath.Base(root), sha256.Sum256([]byte(root))))
}

// isStoreName reports whether a name ends with a hash, as those from [Folder] do.
func isStoreName(name string) bool {
	_, hash, found := strings.Cut(name[max(0, len(name)-len("-0123456789abcdef")):], "-")
	decoded, err := hex.DecodeString(hash)
	return found && err == nil && len(decoded) == 8
}

// lock keeps other goroutines and processes out of the store.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	for _, folder := range []string{"objects", "refs"} {
		if err := os.MkdirAll(filepath.Join(s.Dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	s.locked.Lock()
	return func() {
		s.locked.Unlock()
		_ = lock.Close()
	}, nil
}

func (s *Store) objectPath(hash string) string { return filepath.Join(s.Dir, "objects", hash) }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// put stores data under its hash. It does not sync: an object that a crash has cut short is
// written again by the next put, and get refuses it until then.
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
