package history

import (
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
	n := &l.nodes[i]
	if entry.Get("id") == nil {
		entry.Set("id", jsonio.MustMarshal(n.id))
		entry.Set("parentId", jsonio.MustMarshal(nullable(l.idOf(l.intactParent(i)))))
	}
	if index, err := strconv.Atoi(string(entry.Get("firstKeptEntryIndex"))); err == nil {
		entry.Delete("firstKeptEntryIndex")
		entry.Set("firstKeptEntryId", jsonio.MustMarshal(legacyID(index)))
	}
	if n.isMessage("hookMessage") && jsonio.Unmarshal(entry.Get("message"), &message) == nil {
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

// find returns the entry with this id and its node, or nil if there is none that can be read.
func (l *Log) find(entryID string) (int, *Entry) {
	i, ok := l.byID[entryID]
	if !ok {
		return none, nil
	}
	return int(i), l.entry(int(i))
}

// entryOf is entry, for node i only if it is of this kind.
func (l *Log) entryOf(i int, kind Kind) *Entry {
	if !l.nodes[i].is(kind) {
		return nil
	}
	return l.entry(i)
}

// original returns an entry's message without edits, or nil.
func (l *Log) original(entryID string) *llm.Message {
	_, e := l.find(entryID)
	if e == nil {
		return nil
	}
	return e.message()
}
