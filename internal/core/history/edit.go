package history

import (
	"fmt"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Change gives a message another role or content. Without an EntryID it adds one.
type Change struct {
	EntryID string
	Message *llm.Message
}

// Edit makes all of the changes, or none. Later messages stay.
//
// New content is a context edit, as in Pi. Such an edit cannot change a role or
// make a failed reply count, and the newest reply keeps its old version, so
// those start a branch.
func (l *Log) Edit(changes []Change) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	items := l.items()
	replaced := map[string]*llm.Message{}
	var entries, added []Entry
	for _, change := range changes {
		if change.EntryID == "" {
			added = append(added, MessageEntry(change.Message))
			continue
		}
		at := indexOfItem(items, change.EntryID)
		if at < 0 {
			return fmt.Errorf("message %s is no longer in the context", change.EntryID)
		}
		old := items[at]
		isNewestReply := old.Role == llm.RoleAssistant && at == len(items)-1
		if old.Role != change.Message.Role || old.Failed() || isNewestReply {
			replaced[old.EntryID] = change.Message
		} else {
			entries = append(entries, contextEdit(old.EntryID, change.Message, ""))
		}
		// Pi would send a result whose call is gone.
		for _, result := range resultsOf(items, at) {
			if !answersOneOf(result.Message, change.Message.Content.ToolCalls()) {
				entries = append(entries, contextEdit(result.EntryID, nil, ""))
			}
		}
	}
	return l.rewrite(replaced, append(entries, added...))
}

// contextEdit gives an entry the content of m, or with nil deletes it.
func contextEdit(targetID string, m *llm.Message, undo string) Entry {
	e := Entry{Kind: KindContextEdit, TargetID: targetID, Replacement: []byte("null"), Undo: undo}
	if m != nil {
		e.Replacement = jsonio.MustMarshal(map[string]llm.Content{"content": m.Content})
	}
	return e
}
