package history

import (
	"slices"

	"github.com/pith/pith/llm"
)

// step is an entry that changed the context, with the edit of its target before it.
type step struct {
	*Entry
	previous *Entry
	// along holds the edits that were made with a delete, to the results of its calls.
	along []*step
}

// RestoreLast undoes up to count of the deletes that still stand, the latest
// first, and says what they were of. It passes over one that would part a result
// from its call, since the conversation has gone another way.
func (l *Log) RestoreLast(count int) (done []string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		deletes := l.standingDeletes()
		items := slices.DeleteFunc(l.items(), func(item Item) bool { return item.Role == llm.RoleCompactionSummary })
		var entries []Entry
		before := len(done)
		compaction := false
		for ; len(done) < count && len(deletes) > 0 && !compaction; deletes = deletes[:len(deletes)-1] {
			d := deletes[len(deletes)-1]
			compaction = d.Kind == KindCustom
			if compaction {
				done = append(done, "the compaction")
				entries = append(entries, Entry{
					Kind:             KindCompaction,
					Undo:             restored,
					SystemMessage:    l.context.system.checkpoint(),
					Summary:          d.Summary,
					FirstKeptEntryID: l.withCall(items, d.FirstKeptEntryID),
					TokensBefore:     d.TokensBefore,
				})
				continue
			}
			back := l.hiddenBy(d)
			var fits bool
			items, fits = l.putBack(items, back)
			if fits {
				done = append(done, Describe(back[0].Message))
				entries = append(entries, contextEdit(d.TargetID, back[0].Message, restored))
				for _, result := range back[1:] {
					entries = append(entries, contextEdit(result.EntryID, result.Message, ""))
				}
			}
		}
		if err := l.rewrite(nil, entries); err != nil {
			return done[:before], err
		}
		if !compaction {
			return done, nil
		}
	}
}

// withCall moves a cut back to the call, if results have since come to follow it.
func (l *Log) withCall(items []Item, firstKeptID string) string {
	at := slices.IndexFunc(items, func(item Item) bool { return l.byID[item.EntryID] >= l.byID[firstKeptID] })
	for ; at > 0 && items[at].Role == llm.RoleToolResult; at-- {
		firstKeptID = items[at-1].EntryID
	}
	return firstKeptID
}

// standingDeletes returns the deletes of the active branch, oldest first, but for
// those that were undone, or whose target has been edited or summarized since.
func (l *Log) standingDeletes() []*step {
	var deletes []*step
	var open *step // the delete whose further edits may follow
	latest := map[string]*Entry{}
	drop := func(gone func(*step) bool) { deletes = slices.DeleteFunc(deletes, gone) }
	for _, i := range l.branch(l.leaf()) {
		var e *Entry
		if n := &l.nodes[i]; n.is(KindContextEdit) || n.is(KindCustom) || n.is(KindCompaction) {
			e = l.entry(i)
		}
		if e == nil {
			open = nil
			continue
		}
		s := &step{Entry: e, previous: latest[e.TargetID]}
		with := open
		latest[e.TargetID] = e
		open = nil
		sameCompaction := func(d *step) bool {
			return d.Kind == KindCustom && d.Summary == e.Summary && d.TokensBefore == e.TokensBefore
		}
		switch {
		case e.Kind == KindCompaction:
			drop(func(d *step) bool {
				if d.Kind == KindCustom { // of two that were deleted, the newer can still follow the older
					return e.Undo != restored || sameCompaction(d) || l.byID[d.FirstKeptEntryID] < l.byID[e.FirstKeptEntryID]
				}
				return l.byID[d.TargetID] < l.byID[e.FirstKeptEntryID]
			})
		case e.Undo == deleted:
			if e.Kind == KindCustom {
				drop(sameCompaction)
			}
			deletes = append(deletes, s)
			open = s
		case e.Undo == restored:
			for at, d := range slices.Backward(deletes) {
				if d.TargetID == e.TargetID {
					deletes = slices.Delete(deletes, at, at+1)
					break
				}
			}
		case e.Kind != KindContextEdit:
		case with != nil && l.nodes[l.byID[e.TargetID]].isMessage(llm.RoleToolResult):
			with.along, open = append(with.along, s), with
		default:
			drop(func(d *step) bool { return d.TargetID == e.TargetID })
		}
	}
	return deletes
}

// hiddenBy returns a delete's message as it was before, and the results that went
// with it. It returns nothing if the message cannot be read.
func (l *Log) hiddenBy(d *step) (items []Item) {
	for _, s := range append([]*step{d}, d.along...) {
		m := l.original(s.TargetID)
		if m != nil && s.previous != nil {
			m = s.previous.edited(m)
		}
		if m == nil || s != d && !answersOneOf(m, items[0].Content.ToolCalls()) {
			break
		}
		items = append(items, Item{s.TargetID, m})
	}
	return items
}

// original returns an entry's message without edits, or nil.
func (l *Log) original(entryID string) *llm.Message {
	if i, ok := l.byID[entryID]; ok {
		if e := l.entry(int(i)); e != nil {
			return e.message()
		}
	}
	return nil
}

func answersOneOf(result *llm.Message, calls []llm.Block) bool {
	return slices.ContainsFunc(calls, func(call llm.Block) bool { return call.ID == result.ToolCallID })
}

// putBack returns items with more in their places, unless that leaves a result without its call.
func (l *Log) putBack(items, more []Item) (_ []Item, fits bool) {
	if len(more) == 0 {
		return items, false
	}
	from := len(items)
	for from > 0 {
		from--
		if l.byID[items[from].EntryID] < l.byID[more[0].EntryID] && items[from].Role != llm.RoleToolResult {
			break
		}
	}
	end := l.inFileOrder(slices.Concat(more, items[from:]))
	end = slices.CompactFunc(end, func(a, b Item) bool { return a.EntryID == b.EntryID })
	if strays(end) > strays(items[from:]) {
		return items, false
	}
	return append(items[:from], end...), true
}

// strays counts the results that answer no open call. pith leaves them out of a request, but Pi does not.
func strays(items []Item) (count int) {
	var open []llm.Block
	for _, item := range items {
		switch at := slices.IndexFunc(open, func(call llm.Block) bool { return call.ID == item.ToolCallID }); {
		case item.ExcludeFromContext:
		case item.Role != llm.RoleToolResult:
			open = item.Content.ToolCalls()
		case at < 0:
			count++
		default:
			open = slices.Delete(open, at, at+1)
		}
	}
	return count
}
