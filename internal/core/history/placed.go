package history

import (
	"slices"

	"github.com/pith/pith/llm"
)

// PlacedData returns the custom entries that stand among the messages of the context, if their type is wanted.
// They are listed under the message that they follow, or under nil if they precede all.
func (l *Log) PlacedData(wanted func(customType string) bool) map[*llm.Message][]*Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	messageAt := map[int]*llm.Message{}
	for i, node := range l.context.nodes {
		messageAt[node] = l.context.messages[i]
	}
	path := l.branch(l.leaf())
	var previous *llm.Message
	compactedAt, compaction := l.latest(path, KindCompaction)
	if compaction != nil {
		// The summary stands before the messages that were kept, although it was stored after them.
		previous = messageAt[path[compactedAt]]
		delete(messageAt, path[compactedAt])
		keptFrom := slices.IndexFunc(path[:compactedAt], func(i int) bool { return l.nodes[i].id == compaction.FirstKeptEntryID })
		if keptFrom < 0 {
			keptFrom = compactedAt
		}
		path = path[keptFrom:]
	}
	placed := map[*llm.Message][]*Entry{}
	for _, i := range path {
		if m := messageAt[i]; m != nil {
			previous = m
		} else if e := l.entryOf(i, KindCustom); e != nil && wanted(e.CustomType) {
			placed[previous] = append(placed[previous], e)
		}
	}
	return placed
}
