package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Item is a message of the context, with edits applied, and its entry.
type Item struct {
	EntryID string
	*llm.Message
}

// isNotice reports whether a reply holds nothing but an error or an abort.
func isNotice(m *llm.Message) bool { return m.Role == llm.RoleAssistant && m.Failed() && m.Blank() }

// Items returns the context, oldest first, without system messages and notices.
func (l *Log) Items() []Item {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.items()
}

func (l *Log) items() []Item {
	var items []Item
	for i, m := range l.context.messages {
		if m.Role != llm.RoleSystem && !isNotice(m) {
			items = append(items, Item{l.nodes[l.context.nodes[i]].id, m})
		}
	}
	return items
}

// Last returns the newest message that is not the user's private business, if there is one.
func (l *Log) Last() (Item, bool) {
	for _, item := range slices.Backward(l.Items()) {
		if !item.ExcludeFromContext {
			return item, true
		}
	}
	return Item{}, false
}

// Continuable reports whether this is a reply that the model can go on from, rather than one whose calls are to be run.
func (item Item) Continuable() bool {
	return item.Role == llm.RoleAssistant && (item.Failed() || len(item.Content.ToolCalls()) == 0)
}

// resultsOf returns the results of the calls that an item makes.
func resultsOf(items []Item, at int) (results []Item) {
	for _, item := range items[at+1:] {
		if item.Role == llm.RoleToolResult && items[at].Role == llm.RoleAssistant {
			results = append(results, item)
		} else if !item.ExcludeFromContext {
			break
		}
	}
	return results
}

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
		at := slices.IndexFunc(items, func(item Item) bool { return item.EntryID == change.EntryID })
		if at < 0 {
			return fmt.Errorf("message %s is no longer in the context", change.EntryID)
		}
		old := items[at]
		if old.Role != change.Message.Role || old.Failed() || old.Role == llm.RoleAssistant && at == len(items)-1 {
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

// Replace puts a reply in the place of one in the context, which stays as an
// earlier version. Notices after it are dropped.
func (l *Log) Replace(entryID string, reply *llm.Message) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rewrite(map[string]*llm.Message{entryID: reply}, nil)
}

// rewrite starts a branch on which some entries have other messages, or with
// nil are left out, and adds more entries to it.
func (l *Log) rewrite(replaced map[string]*llm.Message, more []Entry) error {
	parent, entries, err := l.copyBranch(replaced, more)
	if err != nil || len(entries) == 0 {
		return err
	}
	return l.appendBelow(parent, entries)
}

// copyBranch returns the entries of such a branch, and the node that it starts below.
func (l *Log) copyBranch(replaced map[string]*llm.Message, more []Entry) (parent int, entries []Entry, err error) {
	if len(replaced) == 0 {
		return l.leaf(), more, nil
	}
	path := l.branch(l.leaf())
	first := slices.IndexFunc(path, func(i int) bool {
		_, ok := replaced[l.nodes[i].id]
		return ok
	})
	if first < 0 {
		return none, nil, errors.New("the message is no longer on the active branch")
	}
	renamed := map[string]string{}
	gone := map[string]bool{}
	var skipped []string
	add := func(e Entry) {
		id := l.newID()
		for _, old := range append(skipped, e.ID) { // a compaction that kept from a skipped entry keeps from the next
			renamed[old] = id
		}
		e.ID = id
		skipped = nil
		entries = append(entries, e)
	}
	for _, i := range path[first:] {
		e := l.entry(i)
		if e == nil {
			continue
		}
		m, isReplaced := replaced[e.ID]
		_, editsReplaced := replaced[e.TargetID]
		switch {
		case m != nil:
			add(Entry{Kind: KindMessage, ID: e.ID, Message: m})
		case isReplaced, gone[e.TargetID], editsReplaced && e.Kind == KindContextEdit, e.Message != nil && isNotice(e.Message):
			skipped = append(skipped, e.ID)
			gone[e.ID] = true
		case l.decode(i, &e.stored):
			e.CopyOf = cmp.Or(e.CopyOf, e.ID)
			add(*e)
		}
	}
	for _, e := range more {
		add(e)
	}
	delete(renamed, "")
	for i := range entries {
		e := &entries[i]
		e.TargetID = cmp.Or(renamed[e.TargetID], e.TargetID)
		e.FirstKeptEntryID = cmp.Or(renamed[e.FirstKeptEntryID], e.FirstKeptEntryID)
	}
	return l.intactParent(path[first]), entries, nil
}

// Versions returns all that has stood in the place of a reply, oldest first,
// and which of them the reply is.
func (l *Log) Versions(entryID string) (versions []Item, current int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	node, ok := l.find(entryID)
	if !ok || !l.nodes[node].isMessage(llm.RoleAssistant) {
		return nil, 0
	}
	for i := range l.nodes {
		if l.nodes[i].parent != l.nodes[node].parent || !l.nodes[i].isMessage(llm.RoleAssistant) {
			continue
		}
		e := l.entry(i)
		if e == nil || isNotice(e.Message) {
			continue
		}
		at := slices.IndexFunc(versions, func(v Item) bool { return v.EntryID == cmp.Or(e.CopyOf, e.ID) })
		if at < 0 {
			at = len(versions)
			versions = append(versions, Item{cmp.Or(e.CopyOf, e.ID), e.Message})
		}
		if i == node {
			current = at
		}
	}
	return versions, current
}

// Revert puts one of a reply's [Log.Versions] in its place.
func (l *Log) Revert(entryID string, version Item) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	parent, entries, err := l.copyBranch(map[string]*llm.Message{entryID: version.Message}, nil)
	if err != nil {
		return err
	}
	entries[0].CopyOf = version.EntryID
	return l.appendBelow(parent, entries)
}

// Before returns the context up to a message, for a request that replaces it.
func (l *Log) Before(entryID string) []*llm.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.context.nodes, int(l.byID[entryID]))
	if at < 0 {
		at = len(l.context.messages)
	}
	return l.before(at)
}
