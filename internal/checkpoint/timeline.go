package checkpoint

import (
	"maps"
	"slices"
	"strings"
)

// item is one path in a plan.
type item struct {
	path string
	// runs has the session's changes to the path, joined wherever nobody else came between.
	// A run that ends as it began is dropped.
	runs []change
	// first is the first content that the session has put here, and last the last that it has replaced or removed.
	first, last state
	// uncertain is set if the path has ever held what may not be the session's.
	uncertain bool
	// copied is set if the path may have got such content from another.
	copied bool
	// undoneDoubt is the doubt recorded by the rewind that an undo takes back. It is recorded
	// again with the file, so that the next rewind asks again.
	undoneDoubt Doubt

	// now is the state when the plan was made, and to is the one to reach.
	now, to state
	doubt   Doubt
	allowed bool
	// source is the item of the file or folder that must be moved here. That item has movesAway set.
	source    *item
	movesAway bool
	// keepReason, if set, says why the path stays as it is.
	keepReason Reason
	// done is set once the path has been changed.
	done bool
}

func (it *item) add(c change) {
	if !it.first.hasContent() {
		it.first = c.After
	}
	if c.Before.hasContent() {
		it.last = c.Before
	}
	if c.Doubt != 0 {
		it.uncertain = true
	}
	if len(it.runs) > 0 {
		last := it.runs[len(it.runs)-1]
		switch {
		case last.After.equal(c.Before):
			c.Before = last.Before
			c.Doubt = max(c.Doubt, last.Doubt)
			it.runs = it.runs[:len(it.runs)-1]
		case last.Before.equal(c.Before): // Someone has taken the last run back.
			it.runs = it.runs[:len(it.runs)-1]
		}
	}
	if !c.Before.equal(c.After) {
		it.runs = append(it.runs, c)
	}
	if len(it.runs) > 1 {
		it.uncertain = true
	}
}

// expected returns the state in which the session left the path.
func (it *item) expected() state { return it.runs[len(it.runs)-1].After }

// timeline holds the changes of a period, grouped by path.
type timeline struct {
	items map[string]*item
	// commands has the changes of each step that may have taken content from one file to another.
	commands [][]itemChange
}

type itemChange struct {
	change
	item *item
}

func newTimeline(steps []step) *timeline {
	t := &timeline{items: map[string]*item{}}
	for _, s := range steps {
		t.followMoves(s)
		var changes []itemChange
		for _, c := range s.Changes {
			it := t.item(string(c.Path))
			it.add(c)
			changes = append(changes, itemChange{c, it})
		}
		if s.Command {
			t.commands = append(t.commands, changes)
		}
	}
	return t
}

func (t *timeline) item(name string) *item {
	if t.items[name] == nil {
		t.items[name] = &item{path: name}
	}
	return t.items[name]
}

func (t *timeline) sorted() []*item {
	return slices.SortedFunc(maps.Values(t.items), func(a, b *item) int { return strings.Compare(a.path, b.path) })
}

// followMoves gives new paths to the items in the left-out folders that a step renames.
func (t *timeline) followMoves(s step) {
	arrivals := map[identity]string{}
	for _, c := range s.Changes {
		if c.After.leftOut() && c.After.isFolder() {
			arrivals[c.After.ID] = string(c.Path)
		}
	}
	if len(arrivals) == 0 {
		return
	}
	moved := map[string]*item{}
	for _, c := range s.Changes {
		destination, ok := arrivals[c.Before.ID]
		if !ok || !c.Before.leftOut() {
			continue
		}
		for name, it := range t.items {
			if rest, ok := strings.CutPrefix(name, string(c.Path)+"/"); ok {
				delete(t.items, name)
				it.path = destination + "/" + rest
				moved[it.path] = it
			}
		}
	}
	maps.Copy(t.items, moved)
}
