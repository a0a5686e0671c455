package checkpoint

import "slices"

// doubtCopies marks the files that may be the only copy of content which the plan does not surely bring back.
func (t *timeline) doubtCopies() {
	// Of a file that is left out, only the identity and the size are known.
	identities := map[identity]bool{}
	sizes := map[int64]bool{}
	removedLater := false
	for _, changes := range slices.Backward(t.commands) {
		removedHere := false
		for _, c := range changes {
			if !c.touchesUnrestorable() {
				continue
			}
			// A folder that the session has only made anew, as builds do, does not count as removed.
			if !c.After.exists() && (!c.item.now.exists() || c.item.doubt == BothChanged) {
				removedHere = true
			}
			identities[c.Before.ID] = true
			if !c.Before.isFolder() && c.Before.Size > 0 {
				sizes[c.Before.Size] = true
			}
		}
		for _, c := range changes {
			copied := c.After.hasContent() && (removedHere || sizes[c.After.Size])
			madeBeforeRemoval := removedLater && c.makesFile()
			renamed := identities[c.After.ID]
			if copied || madeBeforeRemoval || renamed {
				c.item.doubtAsCopy()
			}
		}
		removedLater = removedLater || removedHere
	}
	for t.doubtMoves() {
		// Each pass follows the content one file further.
	}
}

// touchesUnrestorable reports whether the change is to something that is left out, and that the plan cannot bring back.
func (c itemChange) touchesUnrestorable() bool {
	return c.item.keepReason == NoCopy && c.item.to.leftOut() && c.Before.leftOut()
}

func (c itemChange) makesFile() bool { return !c.Before.exists() && c.After.hasContent() }

// doubtMoves follows the content of uncertain paths to other files. It reports whether it has found any more.
func (t *timeline) doubtMoves() (more bool) {
	// holders has the uncertain paths that have lost each content, by its hash.
	holders := map[string][]*item{}
	for _, changes := range t.commands {
		for _, c := range changes {
			if c.item.uncertain && c.Before.hasContent() && c.Before.Size > 0 {
				holders[c.Before.Hash] = append(holders[c.Before.Hash], c.item)
			}
		}
	}
	for _, changes := range t.commands {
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
			mayBeCopy := fromAnother || (untraced && c.makesFile())
			if mayBeCopy && !c.item.copied {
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
