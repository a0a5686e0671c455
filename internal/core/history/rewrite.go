package history

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pith/pith/llm"
)

// rewrite starts a branch on which some entries have other messages, or with
// nil are left out, and adds more entries to it.
func (l *Log) rewrite(replaced map[string]*llm.Message, more []Entry) error {
	parent, entries, err := l.copyBranch(replaced, more)
	if err != nil || len(entries) == 0 {
		return err
	}
	return l.appendBelow(parent, entries)
}

// copyBranch returns the entries of the branch that [Log.rewrite] starts, and the node that it starts below.
func (l *Log) copyBranch(replaced map[string]*llm.Message, more []Entry) (parent int, entries []Entry, err error) {
	if len(replaced) == 0 {
		return l.leaf(), more, nil
	}
	path := l.branch(l.leaf())
	first := slices.IndexFunc(path, func(i int) bool {
		_, isReplaced := replaced[l.nodes[i].id]
		return isReplaced
	})
	if first < 0 {
		return none, nil, errors.New("the message is no longer on the active branch")
	}

	branch := branchCopy{newIDs: map[string]string{}, omitted: map[string]bool{}}
	for _, i := range path[first:] {
		e := l.entry(i)
		if e == nil {
			continue
		}
		replacement, isReplaced := replaced[e.ID]
		_, targetIsReplaced := replaced[e.TargetID]
		isObsolete := branch.omitted[e.TargetID] || targetIsReplaced && e.Kind == KindContextEdit
		holdsNothing := e.Message != nil && isBareFailure(e.Message)
		switch {
		case replacement != nil:
			branch.add(Entry{Kind: KindMessage, ID: e.ID, Message: replacement}, l.newID())
		case isReplaced, isObsolete, holdsNothing:
			branch.omit(e.ID)
		case l.decode(i, &e.stored):
			e.CopyOf = cmp.Or(e.CopyOf, e.ID)
			branch.add(*e, l.newID())
		}
	}
	for _, e := range more {
		branch.add(e, l.newID())
	}
	return l.intactParent(path[first]), branch.finish(), nil
}

// branchCopy collects the entries of a new branch, each under a new id.
type branchCopy struct {
	entries []Entry
	// newIDs has the new id for each old one. An omitted entry gets that of the next
	// that is added, so a compaction which kept from the one keeps from the other.
	newIDs  map[string]string
	omitted map[string]bool
	// justOmitted holds the ids that were omitted since the last entry was added.
	justOmitted []string
}

func (b *branchCopy) add(e Entry, newID string) {
	for _, oldID := range append(b.justOmitted, e.ID) {
		if oldID != "" {
			b.newIDs[oldID] = newID
		}
	}
	b.justOmitted = nil
	e.ID = newID
	b.entries = append(b.entries, e)
}

func (b *branchCopy) omit(id string) {
	b.omitted[id] = true
	b.justOmitted = append(b.justOmitted, id)
}

// finish returns the entries, with their references to each other brought up to date.
func (b *branchCopy) finish() []Entry {
	for i := range b.entries {
		e := &b.entries[i]
		e.TargetID = cmp.Or(b.newIDs[e.TargetID], e.TargetID)
		e.FirstKeptEntryID = cmp.Or(b.newIDs[e.FirstKeptEntryID], e.FirstKeptEntryID)
	}
	return b.entries
}
