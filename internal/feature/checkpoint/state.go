package checkpoint

import (
	"io/fs"
	"iter"
	"strings"
)

// The kinds of state. What is left out has no copy in the store, so a rewind never removes or replaces it.
const (
	kindAbsent  = ""
	kindFile    = "file"
	kindLink    = "link"
	kindFolder  = "folder"
	kindIgnored = "ignored"
	kindSkipped = "skipped"
)

// state is what is at a path. The zero state is that nothing is.
type state struct {
	Kind string `json:"kind"`
	// Mode is zero for a folder in an old checkpoint, which did not note it.
	Mode fs.FileMode `json:"mode,omitzero"`
	// Hash names the content of a file, the target of a link, or in a listing a folder's own listing.
	Hash string   `json:"hash,omitzero"`
	ID   identity `json:"id,omitzero"`
	// Size and Written tell whether a file that is left out has changed.
	Size    int64 `json:"size,omitzero"`
	Written int64 `json:"written,omitzero"`
}

// identity stays with a file or folder when it is renamed. The inode alone would not do, since it is reused at once.
type identity struct {
	Inode int64 `json:"inode"`
	Born  int64 `json:"born"`
}

func (s state) exists() bool     { return s.Kind != kindAbsent }
func (s state) leftOut() bool    { return s.Kind == kindIgnored || s.Kind == kindSkipped }
func (s state) hasContent() bool { return s.Kind == kindFile || s.Kind == kindLink }
func (s state) isFolder() bool   { return s.Kind == kindFolder || s.Mode.IsDir() }

// same reports whether two states hold the same, as far as is known.
func (s state) same(other state) bool {
	switch {
	case s.leftOut() || other.leftOut():
		return s.ID == other.ID && s.exists() == other.exists() && (s.isFolder() || s.Size == other.Size && s.Written == other.Written)
	case s.Kind != other.Kind:
		return false
	case s.Kind == kindFolder:
		return s.Mode == other.Mode || s.Mode == 0 || other.Mode == 0
	}
	return s.Hash == other.Hash && (s.Kind == kindLink || s.Mode == other.Mode)
}

// status is what the system says of a file without reading it. Times are in nanoseconds.
type status struct {
	size, inode int64
	// born is the time of the last write on a system that does not know when a file was made.
	written, changed, born int64
	mode                   fs.FileMode
}

// as returns the state that has this status, without its hash.
func (s status) as(kind string) state {
	return state{Kind: kind, Mode: s.mode, ID: identity{s.inode, s.born}, Size: s.size, Written: s.written}
}

// parents yields the folders above a path of the project, the nearest first and without the top.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			slash := strings.LastIndexByte(name, '/')
			if slash <= 0 {
				return
			}
			name = name[:slash]
			if !yield(name) {
				return
			}
		}
	}
}

// pathSet holds paths of the project as true, and the folders above them as false.
type pathSet map[string]bool

func (set pathSet) add(name string) {
	set[name] = true
	for parent := range parents(name) {
		if set.leadsTo(parent) {
			return
		}
		set[parent] = false
	}
}

// leadsTo reports whether the path, or one beneath it, is in the set.
func (set pathSet) leadsTo(name string) bool {
	_, found := set[name]
	return found
}
