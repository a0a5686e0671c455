package history

import "encoding/json"

// AddNote is now [Log.StoreData].
//
//go:fix inline
func (l *Log) AddNote(customType string, value any) error { return l.StoreData(customType, value) }

// Note is now [Log.LoadData].
//
//go:fix inline
func (l *Log) Note(customType string, value any) bool { return l.LoadData(customType, value) }

// FreshNote is now [Log.LoadFreshData].
//
//go:fix inline
func (l *Log) FreshNote(customType string, value any) bool { return l.LoadFreshData(customType, value) }

// RecentNotes is now [Log.RecentData].
//
//go:fix inline
func (l *Log) RecentNotes(customType string) []json.RawMessage { return l.RecentData(customType) }
