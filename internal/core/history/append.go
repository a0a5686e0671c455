package history

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"unique"

	"github.com/pith/pith/llm"
)

// Append adds entries below the leaf, all or none. When it returns they are
// on disk, unless the session has no content yet.
func (l *Log) Append(entries ...Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.appendBelow(l.leaf(), entries)
}

// appendBelow adds entries as a chain below a node, which starts a branch unless that is the leaf.
func (l *Log) appendBelow(parent int, entries []Entry) error {
	startsBranch := parent != l.leaf()
	data, nodes, err := l.encodeChain(parent, entries)
	if err != nil {
		return err
	}
	hasContent := slices.ContainsFunc(nodes, func(n node) bool { return n.isContent() })
	if err := l.write(data, hasContent); err != nil {
		return fmt.Errorf("cannot save the session: %w", err)
	}
	l.size += int64(len(data))
	l.lines += len(entries)
	l.torn = false

	needsRebuild := startsBranch
	for i, n := range nodes {
		l.nodes = append(l.nodes, n)
		l.indexIDs()
		if n.is(KindCompaction) || n.is(KindContextEdit) {
			needsRebuild = true
		}
		if !needsRebuild {
			l.context.add(&entries[i], len(l.nodes)-1, true)
		}
	}
	if needsRebuild {
		l.rebuild()
	}
	return nil
}

// encodeChain gives each entry its id, parent and time. It returns their lines, and the
// nodes that they will have once those are at the end of the session.
func (l *Log) encodeChain(parent int, entries []Entry) (data []byte, nodes []node, err error) {
	if l.torn {
		data = append(data, '\n')
	}
	nodes = make([]node, len(entries))
	parentID := l.idOf(parent)
	for i := range entries {
		e := &entries[i]
		e.ID = cmp.Or(e.ID, l.newID())
		e.ParentID = nullable(parentID)
		e.Timestamp = timestamp()
		encoded, err := e.encode()
		if err != nil {
			return nil, nil, fmt.Errorf("cannot store a %s entry: %w", e.Kind, err)
		}
		var role llm.Role
		if e.Message != nil {
			role = e.Message.Role
		}
		nodes[i] = node{
			id:         e.ID,
			kind:       unique.Make(e.Kind),
			role:       unique.Make(role),
			parent:     int32(parent),
			offset:     l.size + int64(len(data)),
			size:       len(encoded),
			lineNumber: int32(l.lines + 1 + i),
		}
		data = slices.Grow(data, len(encoded)+1)
		data = append(data, encoded...)
		data = append(data, '\n')
		parent = len(l.nodes) + i
		parentID = e.ID
	}
	return data, nodes, nil
}

func (l *Log) newID() string {
	for {
		id := fmt.Sprintf("%08x", rand.Uint32())
		if _, taken := l.byID[id]; !taken {
			return id
		}
	}
}

// write adds data to the session, and makes its file if this is the first content.
func (l *Log) write(data []byte, hasContent bool) error {
	if l.closed {
		return os.ErrClosed
	}
	if l.file != nil {
		return appendDurably(l.file, l.size, data)
	}
	if l.path == "" || !hasContent {
		l.unsaved = append(l.unsaved, data...)
		return nil
	}
	file, err := create(l.path)
	if err != nil {
		return err
	}
	if err := appendDurably(file, 0, slices.Concat(l.unsaved, data)); err != nil {
		return errors.Join(err, release(file))
	}
	l.file = file
	l.unsaved = nil
	return nil
}

// create makes and locks a session file, private to the user.
func create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// appendDurably adds data to a file of the given size, or leaves it as it was.
// The check catches writers that take no lock, such as Pi and text editors.
func appendDurably(file *os.File, size int64, data []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	atPath, err := os.Stat(file.Name())
	isUntouched := err == nil && os.SameFile(info, atPath) && info.Size() == size
	if !isUntouched {
		return fmt.Errorf("another program changed or removed %s; open the session again to go on", file.Name())
	}
	_, err = file.Write(data)
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		_ = file.Truncate(size) // If a torn line stays, the next reader skips it.
	}
	return err
}
