package checkpoint

import (
	"io/fs"
	"path"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
)

// entry is a line of a folder's listing. Name is bytes, since it need not be UTF-8.
type entry struct {
	Name []byte      `json:"name"`
	Kind string      `json:"kind"`
	Mode fs.FileMode `json:"mode,omitzero"`
	Hash string      `json:"hash,omitzero"`
}

// putTree stores a listing for each folder of a snapshot, and returns the hash of the top one.
func (s *Store) putTree(files *snapshot) (string, error) {
	children := map[string][]string{}
	for name := range files.states {
		children[path.Dir(name)] = append(children[path.Dir(name)], name)
	}
	return s.putListing(files, children, ".")
}

func (s *Store) putListing(files *snapshot, children map[string][]string, dir string) (_ string, err error) {
	slices.Sort(children[dir])
	var listing []entry
	for _, name := range children[dir] {
		found := files.states[name]
		e := entry{Name: []byte(path.Base(name)), Kind: found.Kind, Mode: found.Mode, Hash: found.Hash}
		if files.unread[name] {
			e.Kind = kindSkipped
		}
		if e.Kind == kindFolder {
			e.Hash, err = s.putListing(files, children, name)
			if err != nil {
				return "", err
			}
		}
		listing = append(listing, e)
	}
	return s.put(jsonio.MustMarshal(listing))
}

func (s *Store) listing(hash string) (entries []entry, err error) {
	data, err := s.get(hash)
	if err == nil {
		err = jsonio.Unmarshal(data, &entries)
	}
	return entries, err
}

// getTree returns the snapshot whose top listing has this hash. Its states have no identity.
func (s *Store) getTree(hash string) (*snapshot, error) {
	files := &snapshot{states: map[string]state{}, unread: map[string]bool{}}
	return files, s.getListing(files, ".", hash)
}

func (s *Store) getListing(files *snapshot, dir, hash string) error {
	entries, err := s.listing(hash)
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := path.Join(dir, string(e.Name))
		found := state{Kind: e.Kind, Mode: e.Mode, Hash: e.Hash}
		if found.leftOut() && (e.Mode == 0 || e.Mode.IsDir()) { // An old listing does not say whether it was a folder.
			files.unread[name] = true
		}
		if e.Kind == kindFolder {
			found.Hash = ""
			if err := s.getListing(files, name, e.Hash); err != nil {
				return err
			}
		}
		files.states[name] = found
	}
	return nil
}
