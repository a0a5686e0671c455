package history

import (
	"encoding/json"

	"github.com/pith/pith/internal/base/jsonio"
)

// StoreData appends a custom entry that holds a value as JSON. The model never sees it.
func (l *Log) StoreData(customType string, value any) error {
	data, err := jsonio.Marshal(value)
	if err != nil {
		return err
	}
	return l.Append(Entry{Kind: KindCustom, CustomType: customType, Data: data})
}

// LoadData decodes the active branch's latest custom entry of a type into value.
// It reports whether there is such an entry, and its data fits.
func (l *Log) LoadData(customType string, value any) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := l.leaf(); i != none; i = l.intactParent(i) {
		if e := l.customEntry(i, customType); e != nil {
			return jsonio.Unmarshal(e.Data, value) == nil
		}
	}
	return false
}

// BranchData returns the values of all custom entries of a type on the active branch, the oldest first.
func (l *Log) BranchData(customType string) (data []json.RawMessage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, i := range l.branch(l.leaf()) {
		if e := l.customEntry(i, customType); e != nil {
			data = append(data, e.Data)
		}
	}
	return data
}

// FindData shows the active branch's custom entries of a type to wanted, the latest first, and
// reports whether it has accepted one. Wanted must not use the log.
func (l *Log) FindData(customType string, wanted func(data json.RawMessage) bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := l.leaf(); i != none; i = l.intactParent(i) {
		if e := l.customEntry(i, customType); e != nil && wanted(e.Data) {
			return true
		}
	}
	return false
}

// LoadFreshData is [Log.LoadData] for an entry that holds only until the
// conversation changes in any way.
func (l *Log) LoadFreshData(customType string, value any) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := l.leaf(); i != none && l.nodes[i].isBookkeeping(); i = l.intactParent(i) {
		if e := l.customEntry(i, customType); e != nil {
			return jsonio.Unmarshal(e.Data, value) == nil
		}
	}
	return false
}

// RecentData returns the data of the custom entries of a type, on any branch, that
// were written after the oldest message of the context.
func (l *Log) RecentData(customType string) []json.RawMessage {
	l.mu.Lock()
	defer l.mu.Unlock()
	oldest := len(l.nodes)
	for _, i := range l.context.nodes {
		if i != none {
			oldest = min(oldest, i)
		}
	}
	var data []json.RawMessage
	for i := oldest; i < len(l.nodes); i++ {
		if e := l.customEntry(i, customType); e != nil {
			data = append(data, e.Data)
		}
	}
	return data
}

// customEntry decodes node i if it is a custom entry of this type, and otherwise returns nil.
func (l *Log) customEntry(i int, customType string) *Entry {
	e := l.entryOf(i, KindCustom)
	if e == nil || e.CustomType != customType {
		return nil
	}
	return e
}
