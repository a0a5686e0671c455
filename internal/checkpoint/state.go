package checkpoint

import "io/fs"

// These are the kinds of state. An ignored or skipped path is "left out": it has no copy in
// the store, so a rewind never removes or replaces it.
const (
	kindAbsent  = ""
	kindFile    = "file"
	kindLink    = "link"
	kindFolder  = "folder"
	kindIgnored = "ignored"
	kindSkipped = "skipped"
)

// state describes what is at a path. The zero value means that nothing is there.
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

// equal reports whether two states have the same content and mode, as far as is known.
func (s state) equal(other state) bool {
	switch {
	case s.leftOut() || other.leftOut():
		unchanged := s.isFolder() || (s.Size == other.Size && s.Written == other.Written)
		return s.ID == other.ID && s.exists() == other.exists() && unchanged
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
	// written and changed are the times of the last write and of the last change of status.
	written, changed int64
	// born is when the file was created, or else written on a system that does not know that.
	born int64
	mode fs.FileMode
}

// toState returns the state that has this status, without its hash.
func (s status) toState(kind string) state {
	return state{
		Kind:    kind,
		Mode:    s.mode,
		ID:      identity{Inode: s.inode, Born: s.born},
		Size:    s.size,
		Written: s.written,
	}
}
