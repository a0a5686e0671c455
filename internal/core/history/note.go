package history

import (
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
)

// AddNote stores data in a custom entry.
func (l *Log) AddNote(customType string, data any) error {
	encoded, err := jsonio.Marshal(data)
	if err != nil {
		return err
	}
	return l.Append(Entry{Kind: KindCustom, CustomType: customType, Data: encoded})
}

// Note decodes the data of the active branch's latest custom entry of a type, if it has one.
func (l *Log) Note(customType string, data any) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := l.leaf(); i != none; i = l.intactParent(i) {
		if e := l.entryOf(i, KindCustom); e != nil && e.CustomType == customType {
			return jsonio.Unmarshal(e.Data, data) == nil
		}
	}
	return false
}

// FreshNote is [Log.Note] for an entry that holds only until the conversation
// changes in any way.
func (l *Log) FreshNote(customType string, data any) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := l.leaf(); i != none; i = l.intactParent(i) {
		n := &l.nodes[i]
		if !slices.ContainsFunc([]Kind{KindCustom, KindSessionInfo, KindLabel, KindModelChange, KindThinkingChange}, n.is) {
			break
		}
		if e := l.entryOf(i, KindCustom); e != nil && e.CustomType == customType {
			return jsonio.Unmarshal(e.Data, data) == nil
		}
	}
	return false
}
