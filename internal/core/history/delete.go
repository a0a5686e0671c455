package history

import (
	"cmp"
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

// DeleteLast hides up to count of the newest units of the context, and says what
// they were. The units are each tool result, then each call, and then the message
// that made them; a compaction is one too, and deleting it brings back what it summarized.
func (l *Log) DeleteLast(count int) (done []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		items := l.inFileOrder(l.items())
		var entries []Entry
		for ; len(done) < count && len(items) > 0; items = items[:len(items)-1] {
			last := items[len(items)-1]
			if last.Role == llm.RoleCompactionSummary {
				break
			}
			for rest := last.Message; rest != nil && len(done) < count; {
				var what string
				what, rest = withoutLastUnit(rest)
				done = append(done, what)
				entries = append(entries, contextEdit(last.EntryID, rest, deleted))
			}
		}
		if err := l.rewrite(nil, entries); err != nil {
			return done[:len(done)-len(entries)], err
		}
		if len(done) == count || len(items) == 0 {
			return done, nil
		}
		e := l.entry(int(l.byID[items[len(items)-1].EntryID]))
		keepsake := Entry{
			Kind:             KindCustom,
			CustomType:       deletedCompaction,
			Undo:             deleted,
			Summary:          e.Summary,
			FirstKeptEntryID: e.FirstKeptEntryID,
			TokensBefore:     e.TokensBefore,
		}
		if err := l.rewrite(map[string]*llm.Message{e.ID: nil}, []Entry{keepsake}); err != nil {
			return done, err
		}
		done = append(done, "the compaction")
	}
}

// inFileOrder sorts items, which puts a summary after what its compaction kept.
func (l *Log) inFileOrder(items []Item) []Item {
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(l.byID[a.EntryID], l.byID[b.EntryID]) })
	return items
}

// withoutLastUnit names a message's last call, or else the message, and returns
// what is left without it, or nil.
func withoutLastUnit(m *llm.Message) (what string, rest *llm.Message) {
	for i, b := range slices.Backward(m.Content) {
		if b.Type == llm.BlockToolCall {
			rest = (&llm.Message{Role: m.Role, Content: slices.Delete(slices.Clone(m.Content), i, i+1)})
			if rest.Blank() {
				rest = nil
			}
			return "the call to " + b.Name, rest
		}
	}
	return Describe(m), nil
}

// Delete hides one message, and with it the results of its calls.
func (l *Log) Delete(entryID string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	items := l.items()
	at := slices.IndexFunc(items, func(item Item) bool { return item.EntryID == entryID })
	if at < 0 {
		return fmt.Errorf("message %s is no longer in the context", entryID)
	}
	entries := []Entry{contextEdit(entryID, nil, deleted)}
	for _, result := range resultsOf(items, at) {
		entries = append(entries, contextEdit(result.EntryID, nil, "")) // one restore brings back all
	}
	return l.appendBelow(l.leaf(), entries)
}

// Describe names a message by its kind and its first words.
func Describe(m *llm.Message) string {
	kind := map[llm.Role]string{
		llm.RoleUser:       "your message",
		llm.RoleAssistant:  "the reply",
		llm.RoleToolResult: "the result of " + m.ToolName,
		llm.RoleBash:       "your command",
		llm.RoleCustom:     "the note",
	}[m.Role]
	opening := []rune(Preview(cmp.Or(describe(m), m.Content.Thinking())))
	const most = 40
	if len(opening) > most {
		opening = append(opening[:most], '…')
	}
	return fmt.Sprintf("%s “%s”", cmp.Or(kind, "the summary"), string(opening))
}
