package history

import "encoding/json"

// RecentNotes returns the data of the custom entries of a type, on any branch, that
// were written after the oldest message of the context.
func (l *Log) RecentNotes(customType string) []json.RawMessage {
	l.mu.Lock()
	defer l.mu.Unlock()
	oldest := len(l.nodes)
	for _, node := range l.context.nodes {
		if node != none {
			oldest = min(oldest, node)
		}
	}
	var notes []json.RawMessage
	for i := oldest; i < len(l.nodes); i++ {
		if e := l.entryOf(i, KindCustom); e != nil && e.CustomType == customType {
			notes = append(notes, e.Data)
		}
	}
	return notes
}
