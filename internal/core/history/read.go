package history

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// maxLine bounds an entry. None that is longer is written or decoded.
const maxLine = 256 << 20

// raw returns the line of node i in the current format, or nil if it cannot be read.
func (l *Log) raw(i int) []byte {
	n := &l.nodes[i]
	if n.damaged {
		return nil
	}
	data := make([]byte, n.size)
	if _, err := l.source().ReadAt(data, n.offset); err != nil {
		l.markDamaged(n)
		return nil
	}
	if l.header.Version < Version {
		return l.upgrade(i, data)
	}
	return data
}

// upgrade brings a line of version 1 or 2 to version 3. The file stays as it is.
func (l *Log) upgrade(i int, data []byte) []byte {
	var entry, message jsonio.Object
	if jsonio.Unmarshal(data, &entry) != nil {
		return data
	}
	n := l.nodes[i]
	if entry.Get("id") == nil {
		entry.Set("id", jsonio.MustMarshal(n.id))
		entry.Set("parentId", jsonio.MustMarshal(nullable(l.idOf(l.intactParent(i)))))
	}
	if index, err := strconv.Atoi(string(entry.Get("firstKeptEntryIndex"))); err == nil {
		entry.Delete("firstKeptEntryIndex")
		entry.Set("firstKeptEntryId", jsonio.MustMarshal(legacyID(index)))
	}
	if l.nodes[i].isMessage("hookMessage") && jsonio.Unmarshal(entry.Get("message"), &message) == nil {
		message.Set("role", jsonio.MustMarshal(llm.RoleCustom))
		entry.Set("message", jsonio.MustMarshal(message))
	}
	return jsonio.MustMarshal(entry)
}

// decode reads node i into v. A line that does not fit is marked as damaged.
func (l *Log) decode(i int, v any) bool {
	data := l.raw(i)
	if data != nil && jsonio.Unmarshal(data, v) != nil {
		l.markDamaged(&l.nodes[i])
	}
	return !l.nodes[i].damaged
}

// entry decodes node i, or returns nil.
func (l *Log) entry(i int) *Entry {
	var e Entry
	if !l.decode(i, &e) {
		return nil
	}
	if l.nodes[i].is(KindMessage) && e.Message == nil {
		l.markDamaged(&l.nodes[i])
		return nil
	}
	return &e
}

// find returns the node of the entry with this id, unless there is none that can be read.
func (l *Log) find(entryID string) (i int, ok bool) {
	found, ok := l.byID[entryID]
	if !ok || l.entry(int(found)) == nil {
		return none, false
	}
	return int(found), true
}

// Has reports whether any branch has an entry with this id.
func (l *Log) Has(entryID string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, ok := l.find(entryID)
	return ok
}

// entryOf is entry, for node i only if it is of this kind.
func (l *Log) entryOf(i int, kind Kind) *Entry {
	if !l.nodes[i].is(kind) {
		return nil
	}
	return l.entry(i)
}

func (l *Log) intactParent(i int) int {
	parent := int(l.nodes[i].parent)
	for parent != none && l.nodes[parent].damaged {
		parent = int(l.nodes[parent].parent)
	}
	return parent
}

// branch returns the nodes from the root down to tip.
func (l *Log) branch(tip int) []int {
	var path []int
	for i := tip; i != none; i = int(l.nodes[i].parent) {
		path = append(path, i)
	}
	slices.Reverse(path)
	return path
}

// Record is an entry as it is stored, with what pith does not know of it.
type Record struct {
	ID string
	// ParentID is empty for a root.
	ParentID string
	JSON     json.RawMessage
}

// Records returns the entries of all branches in the order of the file: those
// after the entry since, or all if since is empty. It also returns the leaf's id.
func (l *Log) Records(since string) (records []Record, leafID string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := 0
	if since != "" {
		i, ok := l.byID[since]
		if !ok {
			return nil, "", fmt.Errorf("the session has no entry %q", since)
		}
		start = int(i) + 1
	}
	for i := start; i < len(l.nodes); i++ {
		var data json.RawMessage
		if l.decode(i, &data) {
			records = append(records, Record{l.nodes[i].id, l.idOf(l.intactParent(i)), data})
		}
	}
	return records, l.idOf(l.leaf()), nil
}

// Labels returns the label entries in force, by the id of the entry they mark.
func (l *Log) Labels() map[string]*Entry {
	labels := map[string]*Entry{}
	for _, e := range l.entriesWhere(func(n *node) bool { return n.is(KindLabel) }) {
		labels[e.TargetID] = e
		if e.Label == "" {
			delete(labels, e.TargetID)
		}
	}
	return labels
}

// UserMessages returns the user's messages on all branches, oldest first.
func (l *Log) UserMessages() []*Entry {
	return l.entriesWhere(func(n *node) bool { return n.isMessage(llm.RoleUser) })
}

func (l *Log) entriesWhere(wanted func(*node) bool) []*Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	var entries []*Entry
	for i := range l.nodes {
		if wanted(&l.nodes[i]) {
			if e := l.entry(i); e != nil {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// Name returns the session's display name, if it has one.
func (l *Log) Name() string {
	if infos := l.entriesWhere(func(n *node) bool { return n.is(KindSessionInfo) }); len(infos) > 0 {
		return infos[len(infos)-1].Name
	}
	return ""
}
