package checkpoint

import (
	"os"
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonio"
)

// index saves reading each file again. It names only objects that are in the
// store: a pruning that removes objects removes the index's file first.
type index struct {
	files map[string]indexEntry
	// stored is the status that the index's file had when this process last read or wrote it.
	stored status
	// unsaved is set while files differs from that file.
	unsaved bool
}

// indexEntry is the hash that a file had when it last had this status. [status.key] gives the Status.
type indexEntry struct {
	Status [4]int64 `json:"s"`
	Hash   string   `json:"h"`
}

func (s status) key() [4]int64 { return [4]int64{s.size, s.written, s.changed, s.inode} }

func (s *Store) indexPath() string { return filepath.Join(s.Dir, "index") }

// loadIndex reads the index, unless the one in memory is still good. The caller holds the lock.
func (s *Store) loadIndex() {
	stored, err := statusOf(s.indexPath())
	if err == nil && stored == s.index.stored {
		return
	}
	s.index = index{stored: stored}
	data, err := os.ReadFile(s.indexPath())
	if err != nil || jsonio.Unmarshal(data, &s.index.files) != nil || s.index.files == nil {
		s.index = index{files: map[string]indexEntry{}, unsaved: true}
	}
}

// saveIndex writes the index if it has changed. The caller holds the lock.
func (s *Store) saveIndex() (err error) {
	if !s.index.unsaved {
		return nil
	}
	if err := os.WriteFile(s.indexPath(), jsonio.MustMarshal(s.index.files), 0o600); err != nil {
		return err
	}
	s.index.unsaved = false
	s.index.stored, err = statusOf(s.indexPath())
	return err
}
