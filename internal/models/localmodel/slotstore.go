package localmodel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/base/jsonio"
)

// slotStore is the folder of saved slots, which all servers share. A slot is a file that llama-server
// wrote, with a description beside it. Only a file that is whole and on the disk gets its name.
type slotStore struct {
	// root is pith's folder.
	root string
}

const (
	slotSuffix        = ".bin"
	descriptionSuffix = ".json"
	// partSuffix marks the file that a server is writing. The rest of its name is the name of the server's folder.
	partSuffix = ".part"

	// diskReserve is the free space that saved slots leave to the user's work.
	diskReserve = 1 << 30
)

// savedSlot describes a file in the store.
type savedSlot struct {
	conversation
	// Kind is the same for all servers that can read the file.
	Kind   string `json:"kind"`
	Tokens int    `json:"tokens"`
	Size   int64  `json:"size"`

	// used is when the file was last written or restored.
	used time.Time
}

func (s savedSlot) name() string { return s.Name + "-" + s.Kind }

func (s slotStore) dir() string { return filepath.Join(s.root, "slots") }

func (s slotStore) path(name string) string { return filepath.Join(s.dir(), name) }

// list returns the slots that are whole, the least recently used first.
func (s slotStore) list() []savedSlot {
	// Without the folder there are no saved slots.
	entries, _ := os.ReadDir(s.dir())
	var slots []savedSlot
	for _, entry := range entries {
		if name, found := strings.CutSuffix(entry.Name(), descriptionSuffix); found {
			if slot, whole := s.find(name); whole {
				slots = append(slots, slot)
			}
		}
	}
	slices.SortFunc(slots, func(a, b savedSlot) int { return a.used.Compare(b.used) })
	return slots
}

// find returns a slot if its file is as it was written.
func (s slotStore) find(name string) (savedSlot, bool) {
	var slot savedSlot
	if readJSON(s.path(name+descriptionSuffix), &slot) != nil || slot.name() != name {
		return savedSlot{}, false
	}
	info, err := os.Stat(s.path(name + slotSuffix))
	if err != nil || info.Size() != slot.Size {
		return savedSlot{}, false
	}
	slot.used = info.ModTime()
	return slot, true
}

// touch marks a slot as just used, so that it is removed last.
func (s slotStore) touch(slot savedSlot) {
	now := time.Now()
	// If this fails, the slot is at worst removed too early.
	_ = os.Chtimes(s.path(slot.name()+slotSuffix), now, now)
}

// remove deletes a slot. Whatever cannot be deleted now is tried again by [slotStore.sweep].
func (s slotStore) remove(slot savedSlot) {
	_ = os.Remove(s.path(slot.name() + descriptionSuffix))
	_ = os.Remove(s.path(slot.name() + slotSuffix))
}

// begin creates the file that a server is to write, since the server would make it readable for all.
func (s slotStore) begin(part string) error {
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.path(part), nil, 0o600)
}

// commit gives a file that a server has written its name.
func (s slotStore) commit(ctx context.Context, part string, slot savedSlot) error {
	// The server checks no sums, so a file with holes after a loss of power would make the model write nonsense.
	file, err := os.OpenFile(s.path(part), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if info.Size() != slot.Size {
		return fmt.Errorf("only %d of %d bytes were written", info.Size(), slot.Size)
	}
	return s.locked(ctx, func() error {
		if err := os.Rename(s.path(part), s.path(slot.name()+slotSuffix)); err != nil {
			return err
		}
		return writeAtomic(s.path(slot.name()+descriptionSuffix), jsonio.MustMarshal(slot))
	})
}

// locked keeps a sweep from seeing a slot whose description is not written yet.
func (s slotStore) locked(ctx context.Context, change func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	lock := flock.New(s.dir() + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return change()
}

// sweep removes the slots of sessions that are gone, and what an interrupted save has left.
func (s slotStore) sweep(ctx context.Context) error {
	if _, err := os.Stat(s.dir()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.locked(ctx, func() error {
		entries, err := os.ReadDir(s.dir())
		for _, entry := range entries {
			if s.isGarbage(entry.Name()) {
				err = errors.Join(err, os.Remove(s.path(entry.Name())))
			}
		}
		return err
	})
}

func (s slotStore) isGarbage(file string) bool {
	suffix := filepath.Ext(file)
	name := strings.TrimSuffix(file, suffix)
	switch suffix {
	case partSuffix:
		return !serverDir(filepath.Join(s.root, "servers", name)).hasKeeper()
	case slotSuffix, descriptionSuffix:
		slot, whole := s.find(name)
		return !whole || slot.deleted()
	default:
		return suffix == ".tmp"
	}
}

// trim removes the least recently used slots until the rest take at most limit bytes.
func (s slotStore) trim(limit int64) {
	slots := s.list()
	total := totalSize(slots)
	for _, slot := range slots {
		if total <= limit {
			return
		}
		s.remove(slot)
		total -= slot.Size
	}
}

// makeRoom removes the least recently used slots until size bytes can be written, given how many
// are free, and reports whether they can. It removes none if even all would not be enough.
func (s slotStore) makeRoom(size, free int64) bool {
	missing := size + diskReserve - free
	if missing <= 0 {
		return true
	}
	total := totalSize(s.list())
	if total < missing {
		return false
	}
	s.trim(total - missing)
	return true
}

func totalSize(slots []savedSlot) int64 {
	var total int64
	for _, slot := range slots {
		total += slot.Size
	}
	return total
}

// ForgetDeletedSessions removes the saved slots of the sessions whose files are gone.
func (r *Runner) ForgetDeletedSessions(ctx context.Context) error {
	return slotStore{r.Dir}.sweep(ctx)
}
