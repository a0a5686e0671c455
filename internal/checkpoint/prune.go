package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// pruneEvery is the least time between two prunings of a store.
const pruneEvery = time.Hour

// pruneAll prunes the store of each project that is due. The live session's checkpoints do not expire.
func (s *Store) pruneAll(ctx context.Context, live string) error {
	return eachStore(filepath.Dir(s.Dir), func(other *Store) error {
		stamp := filepath.Join(other.Dir, "pruned")
		if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < pruneEvery {
			return nil
		}
		other.MaxBytes = s.MaxBytes
		err := other.prune(ctx, live, func(ref fs.FileInfo) bool {
			return time.Since(ref.ModTime()) > s.Retention && !belongsTo(ref, live)
		})
		return errors.Join(err, os.WriteFile(stamp, []byte{'\n'}, 0o600))
	})
}

// Forget removes a session's checkpoints from the stores beneath storesDir. If session is "",
// it removes those of every session.
func Forget(ctx context.Context, storesDir, session string) error {
	return eachStore(storesDir, func(s *Store) error {
		shouldRemove := func(ref fs.FileInfo) bool { return session == "" || belongsTo(ref, session) }
		if session != "" && !slices.ContainsFunc(s.refs(), shouldRemove) {
			return nil
		}
		s.MaxBytes = 1 << 62
		return s.prune(ctx, "", shouldRemove)
	})
}

// eachStore leaves out any folder that is not named as a store, since the program that chose storesDir may keep other things there.
func eachStore(storesDir string, f func(*Store) error) (err error) {
	folders, _ := os.ReadDir(storesDir) // There may be none yet.
	for _, folder := range folders {
		if folder.IsDir() && isStoreName(folder.Name()) {
			err = errors.Join(err, f(&Store{Dir: filepath.Join(storesDir, folder.Name())}))
		}
	}
	return err
}

func belongsTo(ref fs.FileInfo, session string) bool { return refName(ref.Name()).session() == session }

// refs returns the files in refs, the newest first.
func (s *Store) refs() (refs []fs.FileInfo) {
	entries, _ := os.ReadDir(filepath.Join(s.Dir, "refs")) // There may be none yet.
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			refs = append(refs, info)
		}
	}
	slices.SortFunc(refs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return refs
}

// prune removes the refs that shouldRemove selects and the oldest ones beyond MaxBytes, and
// then the objects that no remaining ref needs.
func (s *Store) prune(ctx context.Context, live string, shouldRemove func(ref fs.FileInfo) bool) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	m := marker{Store: s, needed: map[string]bool{}, entered: map[string]bool{}}
	for i, ref := range s.refs() {
		name := refName(ref.Name())
		stored, ok := s.readRef(name)
		isLatestLive := i == 0 && belongsTo(ref, live)
		overLimit := m.size > s.MaxBytes && !isLatestLive
		if !ok || shouldRemove(ref) || overLimit {
			err = errors.Join(err, s.removeRef(name))
		} else {
			m.markRef(ctx, stored)
		}
	}
	objects, readErr := os.ReadDir(filepath.Join(s.Dir, "objects"))
	objects = slices.DeleteFunc(objects, func(object fs.DirEntry) bool { return m.needed[object.Name()] })
	err = errors.Join(err, readErr, ctx.Err())
	if err != nil || len(objects) == 0 {
		return err
	}
	if err := os.RemoveAll(s.indexPath()); err != nil { // The index may name objects that are about to go.
		return err
	}
	for _, object := range objects {
		err = errors.Join(err, os.Remove(s.objectPath(object.Name())))
	}
	return err
}

// marker finds the objects that refs need, and adds up their size.
type marker struct {
	*Store
	needed, entered map[string]bool
	size            int64
}

func (m *marker) need(hash string) {
	if hash != "" && !m.needed[hash] {
		m.needed[hash] = true
		if info, err := os.Stat(m.objectPath(hash)); err == nil {
			m.size += info.Size()
		}
	}
}

func (m *marker) markRef(ctx context.Context, r ref) {
	m.mark(ctx, r.Tree)
	for _, hash := range r.Holds {
		m.need(hash)
	}
	for _, step := range r.Steps {
		for _, c := range step.Changes {
			m.need(c.Before.Hash)
			m.need(c.After.Hash)
		}
	}
}

func (m *marker) mark(ctx context.Context, tree string) {
	if tree == "" || m.entered[tree] || ctx.Err() != nil {
		return
	}
	m.entered[tree] = true
	m.need(tree)
	entries, _ := m.listing(tree) // What is beneath a damaged listing cannot be restored anyway.
	for _, e := range entries {
		if e.Kind == kindFolder {
			m.mark(ctx, e.Hash)
		} else {
			m.need(e.Hash)
		}
	}
}
