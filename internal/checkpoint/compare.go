package checkpoint

import "path"

// compare decides what becomes of each path that the session has changed.
func (t *timeline) compare(now *snapshot) {
	sources := map[identity]*item{}
	for _, it := range t.sorted() {
		it.now = now.states[it.path]
		if t.wasInReplacedFolder(it) {
			it.now = state{}
		}
		it.to = it.now
		if len(it.runs) == 0 {
			continue
		}
		it.to = it.runs[0].Before
		it.doubt = it.runs[len(it.runs)-1].Doubt
		if len(it.runs) > 1 || !it.now.equal(it.expected()) {
			it.doubt = BothChanged
			it.uncertain = true
		}
		if it.isArrival() {
			sources[it.now.ID] = it
		}
	}
	t.pairMoves(sources)
	for _, it := range t.items {
		it.checkRestorable(now)
	}
}

// pairMoves finds the left-out files and folders that can be restored by moving them back.
// Sources has the items that the session has moved to a new path, by their identity.
func (t *timeline) pairMoves(sources map[identity]*item) {
	for _, it := range t.sorted() {
		source := sources[it.to.ID]
		if source != nil && it.to.leftOut() && it.doubt != BothChanged {
			it.source = source
			source.movesAway = true
			source.now.Kind = source.expected().Kind
			delete(sources, it.to.ID)
		}
	}
}

// checkRestorable keeps the path as it is if changing it would need, or destroy, something of which the store has no copy.
func (it *item) checkRestorable(now *snapshot) {
	if it.source != nil && it.now.isFolder() && !it.movesAway {
		it.now.Kind = kindFolder // An ignored folder in the way of a move can go if it is empty.
	}
	if it.now.equal(it.to) {
		return
	}
	targetHasNoCopy := it.to.leftOut() && it.source == nil
	wouldLoseContent := it.holdsLeftOut() && !it.movesAway
	switch {
	case !now.knows(it.path), targetHasNoCopy, wouldLoseContent:
		it.keepReason = NoCopy
		it.uncertain = true
	case it.doubt == BothChanged && it.now.isFolder() && it.to.isFolder() && !it.movesAway:
		it.to = it.now // The folder is there, and its mode is someone else's choice.
	}
}

// isArrival reports whether the session has put here something that is left out, and it is still here.
func (it *item) isArrival() bool {
	return len(it.runs) > 0 && it.expected().leftOut() && it.now.ID == it.expected().ID && it.now.ID != it.to.ID
}

// holdsLeftOut reports whether the path holds something that is left out, or that was left
// out before the session renamed it to this path.
func (it *item) holdsLeftOut() bool {
	if it.source != nil && it.now.Kind == kindFolder {
		return false
	}
	return it.now.leftOut() || it.isArrival()
}

// wasInReplacedFolder reports whether the item was removed with its folder, whose place another folder has taken.
func (t *timeline) wasInReplacedFolder(it *item) bool {
	for parent := range parents(it.path) {
		above := t.items[parent]
		if above != nil && above.isArrival() && above.to.Kind == kindFolder {
			return len(it.runs) > 0 && !it.expected().exists()
		}
	}
	return false
}

// addOthers adds the paths that differ from the start of the period without a step that says why.
func (t *timeline) addOthers(p period, start, now *snapshot) {
	background := p.background()
	// A listing does not identify what it leaves out, so that can only be seen to have gone.
	lost := false
	for name, before := range start.states {
		isGone := !now.states[name].exists() && now.knows(name)
		if p.unwatched && before.leftOut() && isGone && t.items[name] == nil {
			t.items[name] = &item{path: name, to: before, keepReason: NoCopy}
			lost = true
		}
	}
	for _, name := range differences(start, now) {
		before := start.states[name]
		after := now.states[name]
		bothKnown := !before.leftOut() && !after.leftOut() && now.knows(name)
		if !bothKnown || path.Base(name) == gitName || t.isInMovedFolder(name) {
			continue
		}
		it := t.item(name)
		it.now = after
		explainedBySteps := len(it.runs) > 0 && (!p.unwatched || it.to.equal(before))
		switch {
		case it.keepReason != 0, it.movesAway, explainedBySteps:
			// The item is already decided.
		case p.unwatched || background.covers(name):
			it.to = before
			it.doubt = max(it.doubt, MaybeOthers)
			if lost && !before.exists() {
				it.doubt = max(it.doubt, OnlyCopy)
			}
		default:
			it.to = before
			it.keepReason = NotOurs
		}
	}
}

func (t *timeline) isInMovedFolder(name string) bool {
	for parent := range parents(name) {
		if it := t.items[parent]; it != nil && it.movesAway {
			return true
		}
	}
	return false
}
