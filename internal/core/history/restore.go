package history

import (
	"slices"

	"github.com/pith/pith/llm"
)

// change is a context edit, or the backup of a deleted compaction.
type change struct {
	*Entry
	// previous is the edit of the same target before this one, if any.
	previous *Entry
	// results holds the edits that were made with a delete, to the results of its calls.
	results []*change
}

func (c *change) isOfCompaction() bool { return c.Kind == KindCustom }

// isOf reports whether c is the delete of a compaction with the same content as e.
func (c *change) isOf(e *Entry) bool {
	return c.isOfCompaction() && c.Summary == e.Summary && c.TokensBefore == e.TokensBefore
}

// RestoreLast undoes up to count of the deletes that still stand, the latest
// first, and says what they were of. It passes over one that would part a result
// from its call, since the conversation has gone another way.
func (l *Log) RestoreLast(count int) (done []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		entries, names, endsInCompaction := l.planRestores(count - len(done))
		if err := l.rewrite(nil, entries); err != nil {
			return done, err
		}
		done = append(done, names...)
		if !endsInCompaction {
			return done, nil
		}
	}
}

// planRestores returns the entries that undo up to count deletes, and the name of each
// delete. It stops after a compaction, since that changes which deletes still stand.
func (l *Log) planRestores(count int) (entries []Entry, names []string, endsInCompaction bool) {
	deletes := l.standingDeletes()
	items := slices.DeleteFunc(l.items(), func(item Item) bool { return item.Role == llm.RoleCompactionSummary })
	for _, d := range slices.Backward(deletes) {
		if len(names) >= count {
			break
		}
		if d.isOfCompaction() {
			compaction := Entry{
				Kind:             KindCompaction,
				Undo:             restored,
				SystemMessage:    l.context.system.checkpoint(),
				Summary:          d.Summary,
				FirstKeptEntryID: l.cutBeforeCall(items, d.FirstKeptEntryID),
				TokensBefore:     d.TokensBefore,
			}
			return append(entries, compaction), append(names, compactionName), true
		}
		hidden := l.hiddenBy(d)
		var fits bool
		items, fits = l.putBack(items, hidden)
		if !fits {
			continue
		}
		names = append(names, Describe(hidden[0].Message))
		entries = append(entries, contextEdit(d.TargetID, hidden[0].Message, restored))
		for _, result := range hidden[1:] {
			entries = append(entries, contextEdit(result.EntryID, result.Message, ""))
		}
	}
	return entries, names, false
}

// isBefore reports whether the entry with the id a was written before that with the id b.
func (l *Log) isBefore(a, b string) bool { return l.byID[a] < l.byID[b] }

// cutBeforeCall moves a cut back to the call, if results have since come to follow it.
func (l *Log) cutBeforeCall(items []Item, firstKeptID string) string {
	at := slices.IndexFunc(items, func(item Item) bool { return !l.isBefore(item.EntryID, firstKeptID) })
	for ; at > 0 && items[at].Role == llm.RoleToolResult; at-- {
		firstKeptID = items[at-1].EntryID
	}
	return firstKeptID
}

// standingDeletes returns the deletes of the active branch, oldest first, but for
// those that were undone, or whose target has been edited or summarized since.
func (l *Log) standingDeletes() []*change {
	var deletes []*change
	// openDelete is the delete just before, which the edits of its results may follow.
	var openDelete *change
	latestEdit := map[string]*Entry{}
	for _, i := range l.branch(l.leaf()) {
		precedingDelete := openDelete
		openDelete = nil
		n := &l.nodes[i]
		if !n.is(KindContextEdit) && !n.is(KindCustom) && !n.is(KindCompaction) {
			continue
		}
		e := l.entry(i)
		if e == nil {
			continue
		}
		c := &change{Entry: e, previous: latestEdit[e.TargetID]}
		latestEdit[e.TargetID] = e

		switch {
		case e.Kind == KindCompaction:
			deletes = slices.DeleteFunc(deletes, func(d *change) bool { return l.supersedes(e, d) })
		case e.Undo == deleted:
			if c.isOfCompaction() {
				deletes = slices.DeleteFunc(deletes, func(d *change) bool { return d.isOf(e) })
			}
			deletes = append(deletes, c)
			openDelete = c
		case e.Undo == restored:
			deletes = withoutLatest(deletes, e.TargetID)
		case e.Kind == KindCustom:
			// An extension's data changes nothing.
		case precedingDelete != nil && l.nodes[l.byID[e.TargetID]].isMessage(llm.RoleToolResult):
			precedingDelete.results = append(precedingDelete.results, c)
			openDelete = precedingDelete
		default:
			deletes = slices.DeleteFunc(deletes, func(d *change) bool { return d.TargetID == e.TargetID })
		}
	}
	return deletes
}

// supersedes reports whether a compaction makes it impossible to undo an earlier delete.
func (l *Log) supersedes(compaction *Entry, d *change) bool {
	if !d.isOfCompaction() {
		return l.isBefore(d.TargetID, compaction.FirstKeptEntryID)
	}
	if compaction.Undo != restored || d.isOf(compaction) {
		return true
	}
	// Of two compactions that were deleted, the newer can still follow the older.
	return l.isBefore(d.FirstKeptEntryID, compaction.FirstKeptEntryID)
}

// withoutLatest removes the latest of the deletes that have this target.
func withoutLatest(deletes []*change, targetID string) []*change {
	for at, d := range slices.Backward(deletes) {
		if d.TargetID == targetID {
			return slices.Delete(deletes, at, at+1)
		}
	}
	return deletes
}

// hiddenBy returns a delete's message as it was before, and the results that went
// with it. It returns nothing if the message cannot be read.
func (l *Log) hiddenBy(d *change) []Item {
	message := l.messageBefore(d)
	if message == nil {
		return nil
	}
	items := []Item{{EntryID: d.TargetID, Message: message}}
	for _, edit := range d.results {
		result := l.messageBefore(edit)
		if result == nil || !answersOneOf(result, message.Content.ToolCalls()) {
			break
		}
		items = append(items, Item{EntryID: edit.TargetID, Message: result})
	}
	return items
}

// messageBefore returns the target of a change as it was before, or nil.
func (l *Log) messageBefore(c *change) *llm.Message {
	m := l.original(c.TargetID)
	if m == nil || c.previous == nil {
		return m
	}
	return c.previous.edited(m)
}

// putBack returns items with more in their places, unless that leaves a result without its call.
func (l *Log) putBack(items, more []Item) (_ []Item, fits bool) {
	if len(more) == 0 {
		return items, false
	}
	// Only the end can change, from the last message before the new ones that is no result.
	from := len(items)
	for from > 0 {
		from--
		if l.isBefore(items[from].EntryID, more[0].EntryID) && items[from].Role != llm.RoleToolResult {
			break
		}
	}
	end := l.inFileOrder(slices.Concat(more, items[from:]))
	end = slices.CompactFunc(end, func(a, b Item) bool { return a.EntryID == b.EntryID })
	if countOrphans(end) > countOrphans(items[from:]) {
		return items, false
	}
	return append(items[:from], end...), true
}

// countOrphans counts the results that answer no open call. pith leaves them out of a request, but Pi does not.
func countOrphans(items []Item) (count int) {
	var openCalls []llm.Block
	for _, item := range items {
		if item.ExcludeFromContext {
			continue
		}
		if item.Role != llm.RoleToolResult {
			openCalls = item.Content.ToolCalls()
			continue
		}
		at := slices.IndexFunc(openCalls, func(call llm.Block) bool { return call.ID == item.ToolCallID })
		if at < 0 {
			count++
		} else {
			openCalls = slices.Delete(openCalls, at, at+1)
		}
	}
	return count
}
