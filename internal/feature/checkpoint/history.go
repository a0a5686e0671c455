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
	// uncertain is set if the path has ever held what may not be the session's.
	uncertain bool
	// copied is set if the path may have got such content from another.
	copied bool
	// earlierDoubt is that of the rewind which an undo takes back. It returns with the file, so that the next rewind asks again.
	earlierDoubt Doubt

	// now is the state when the plan was made, and to is the one to reach.
	now, to state
	doubt   Doubt
	allowed bool
	// source is where the file or folder is that must be moved here, and movesAway is set on that item.
	source    *item
	movesAway bool
	// left, if set, says why the path stays as it is. Done is set once it has been changed.
	left Reason
	done bool
}

func (it *item) add(c change) {
	it.uncertain = it.uncertain || c.Doubt != 0
	if len(it.runs) > 0 {
		last := it.runs[len(it.runs)-1]
		switch {
		case last.After.same(c.Before):
			c.Before = last.Before
			c.Doubt = max(c.Doubt, last.Doubt)
			it.runs = it.runs[:len(it.runs)-1]
		case last.Before.same(c.Before): // someone has taken the last run back
			it.runs = it.runs[:len(it.runs)-1]
		}
	}
	if !c.Before.same(c.After) {
		it.runs = append(it.runs, c)
	}
	it.uncertain = it.uncertain || len(it.runs) > 1
}

// expected returns the state in which the session left the path.
func (it *item) expected() state { return it.runs[len(it.runs)-1].After }

// history is the steps of a period, sorted by path.
type history struct {
	items map[string]*item
	// commands has the changes of each step that may have taken content from one file to another.
	commands [][]itemChange
}

type itemChange struct {
	change
	item *item
}

func historyOf(steps []step) *history {
	h := &history{items: map[string]*item{}}
	for _, s := range steps {
		h.followMoves(s)
		var changes []itemChange
		for _, c := range s.Changes {
			it := h.item(string(c.Path))
			it.add(c)
			changes = append(changes, itemChange{c, it})
		}
		if s.Command {
			h.commands = append(h.commands, changes)
		}
	}
	return h
}

func (h *history) item(name string) *item {
	if h.items[name] == nil {
		h.items[name] = &item{path: name}
	}
	return h.items[name]
}

func (h *history) sorted() []*item {
	return slices.SortedFunc(maps.Values(h.items), func(a, b *item) int { return strings.Compare(a.path, b.path) })
}

// followMoves gives new paths to the items in the left-out folders that a step renames.
func (h *history) followMoves(s step) {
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
		for name, it := range h.items {
			if rest, ok := strings.CutPrefix(name, string(c.Path)+"/"); ok {
				delete(h.items, name)
				it.path = destination + "/" + rest
				moved[it.path] = it
			}
		}
	}
	maps.Copy(h.items, moved)
}

// doubtCopies marks the files that may be all that is left of content which the plan does not surely bring back.
func (h *history) doubtCopies() {
	// Of a file that is left out, only the identity and the size are known.
	identities := map[identity]bool{}
	sizes := map[int64]bool{}
	removedLater := false
	for _, changes := range slices.Backward(h.commands) {
		removedHere := false
		for _, c := range changes {
			if it := c.item; it.left == NoCopy && it.to.leftOut() && c.Before.leftOut() {
				// A folder that the session has only made anew, as builds do, does not count as removed.
				removedHere = removedHere || !c.After.exists() && (!it.now.exists() || it.doubt == BothChanged)
				identities[c.Before.ID] = true
				if !c.Before.isFolder() && c.Before.Size > 0 {
					sizes[c.Before.Size] = true
				}
			}
		}
		for _, c := range changes {
			copied := c.After.hasContent() && (removedHere || sizes[c.After.Size])
			if copied || removedLater && c.makesFile() || identities[c.After.ID] {
				c.item.doubtAsCopy()
			}
		}
		removedLater = removedLater || removedHere
	}
	for h.doubtMoves() {
	}
}

func (c itemChange) makesFile() bool { return !c.Before.exists() && c.After.hasContent() }

// doubtMoves follows the content of uncertain paths to other files. It reports whether it has found any more.
func (h *history) doubtMoves() (more bool) {
	// holders has the uncertain paths that have lost each content, by its hash.
	holders := map[string][]*item{}
	for _, changes := range h.commands {
		for _, c := range changes {
			if c.item.uncertain && c.Before.hasContent() && c.Before.Size > 0 {
				holders[c.Before.Hash] = append(holders[c.Before.Hash], c.item)
			}
		}
	}
	for _, changes := range h.commands {
		written := map[string]bool{}
		for _, c := range changes {
			written[c.After.Hash] = true
		}
		// A file that went without a trace may have been renamed and changed in one command.
		untraced := slices.ContainsFunc(changes, func(c itemChange) bool {
			return c.item.uncertain && c.Before.hasContent() && !c.After.exists() && !written[c.Before.Hash]
		})
		for _, c := range changes {
			fromAnother := slices.ContainsFunc(holders[c.After.Hash], func(holder *item) bool { return holder != c.item })
			if !c.item.copied && (fromAnother || untraced && c.makesFile()) {
				c.item.doubtAsCopy()
				more = true
			}
		}
	}
	return more
}

func (it *item) doubtAsCopy() {
	it.uncertain = true
	it.copied = true
	if it.doubt == 0 && it.now.hasContent() && it.source == nil {
		it.doubt = OnlyCopy
	}
}
