package history

import (
	"fmt"
	"slices"

	"github.com/pith/pith/llm"
)

// The values of [Entry.Undo].
const (
	deleted  = "deleted"
	restored = "restored"
)

// deletedCompaction is a custom entry with the fields of the compaction that it keeps for a restore.
const deletedCompaction = "pith.deletedCompaction"

// compactionName describes a compaction among the units that were deleted or restored.
const compactionName = "the compaction"

// DeleteLast hides up to count of the newest units of the context, and says what
// they were. The units are each tool result, then each call, and then the message
// that made them; a compaction is one too, and deleting it brings back what it summarized.
func (l *Log) DeleteLast(count int) (done []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		edits, names, compactionID := l.planDeletes(count - len(done))
		if err := l.rewrite(nil, edits); err != nil {
			return done, err
		}
		done = append(done, names...)
		if compactionID == "" {
			return done, nil
		}
		if err := l.deleteCompaction(compactionID); err != nil {
			return done, err
		}
		done = append(done, compactionName)
	}
}

// planDeletes returns the edits that hide up to count of the newest units, and the name of
// each. If a compaction comes before the count is reached, it stops and returns its id.
func (l *Log) planDeletes(count int) (edits []Entry, names []string, compactionID string) {
	for _, item := range slices.Backward(l.inFileOrder(l.items())) {
		if len(edits) >= count {
			break
		}
		if item.Role == llm.RoleCompactionSummary {
			return edits, names, item.EntryID
		}
		for rest := item.Message; rest != nil && len(edits) < count; {
			var name string
			name, rest = withoutLastUnit(rest)
			names = append(names, name)
			edits = append(edits, contextEdit(item.EntryID, rest, deleted))
		}
	}
	return edits, names, ""
}

// deleteCompaction starts a branch without a compaction, and keeps its fields there for a restore.
func (l *Log) deleteCompaction(entryID string) error {
	compaction := l.entry(int(l.byID[entryID]))
	backup := Entry{
		Kind:             KindCustom,
		CustomType:       deletedCompaction,
		Undo:             deleted,
		Summary:          compaction.Summary,
		FirstKeptEntryID: compaction.FirstKeptEntryID,
		TokensBefore:     compaction.TokensBefore,
	}
	return l.rewrite(map[string]*llm.Message{entryID: nil}, []Entry{backup})
}

// withoutLastUnit names a message's last call, or else the message, and returns
// what is left without it, or nil.
func withoutLastUnit(m *llm.Message) (name string, rest *llm.Message) {
	for i, b := range slices.Backward(m.Content) {
		if b.Type != llm.BlockToolCall {
			continue
		}
		rest = &llm.Message{Role: m.Role, Content: slices.Delete(slices.Clone(m.Content), i, i+1)}
		if rest.Blank() {
			rest = nil
		}
		return "the call to " + b.Name, rest
	}
	return Describe(m), nil
}

// Delete hides one message, and with it the results of its calls.
func (l *Log) Delete(entryID string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	items := l.items()
	at := indexOfItem(items, entryID)
	if at < 0 {
		return fmt.Errorf("message %s is no longer in the context", entryID)
	}
	entries := []Entry{contextEdit(entryID, nil, deleted)}
	for _, result := range resultsOf(items, at) {
		// These edits are not marked as deletes, so that one restore brings back all.
		entries = append(entries, contextEdit(result.EntryID, nil, ""))
	}
	return l.appendBelow(l.leaf(), entries)
}
