package history

import (
	"encoding/json"
	"fmt"

	"github.com/pith/pith/llm"
)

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
			records = append(records, Record{ID: l.nodes[i].id, ParentID: l.idOf(l.intactParent(i)), JSON: data})
		}
	}
	return records, l.idOf(l.leaf()), nil
}

// Has reports whether any branch has an entry with this id.
func (l *Log) Has(entryID string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, e := l.find(entryID)
	return e != nil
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

// Name returns the session's display name, if it has one.
func (l *Log) Name() string {
	infos := l.entriesWhere(func(n *node) bool { return n.is(KindSessionInfo) })
	if len(infos) == 0 {
		return ""
	}
	return infos[len(infos)-1].Name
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
