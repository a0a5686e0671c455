package history

import (
	"cmp"

	"github.com/pith/pith/llm"
)

// Replace puts a reply in the place of one in the context, which stays as an
// earlier version. Failed replies after it that hold nothing are dropped.
func (l *Log) Replace(entryID string, reply *llm.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rewrite(map[string]*llm.Message{entryID: reply}, nil)
}

// Versions returns all that has stood in the place of a reply, oldest first,
// and which of them the reply is.
func (l *Log) Versions(entryID string) (versions []Item, current int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	node, reply := l.find(entryID)
	if reply == nil || !l.nodes[node].isMessage(llm.RoleAssistant) {
		return nil, 0
	}
	for i := range l.nodes {
		if l.nodes[i].parent != l.nodes[node].parent || !l.nodes[i].isMessage(llm.RoleAssistant) {
			continue
		}
		e := l.entry(i)
		if e == nil || isBareFailure(e.Message) {
			continue
		}
		originalID := cmp.Or(e.CopyOf, e.ID)
		at := indexOfItem(versions, originalID)
		if at < 0 {
			at = len(versions)
			versions = append(versions, Item{EntryID: originalID, Message: e.Message})
		}
		if i == node {
			current = at
		}
	}
	return versions, current
}

// Revert puts one of a reply's [Log.Versions] in its place.
func (l *Log) Revert(entryID string, version Item) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	parent, entries, err := l.copyBranch(map[string]*llm.Message{entryID: version.Message}, nil)
	if err != nil {
		return err
	}
	entries[0].CopyOf = version.EntryID
	return l.appendBelow(parent, entries)
}
