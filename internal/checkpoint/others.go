package checkpoint

import (
	"slices"

	"github.com/pith/pith/internal/base/linediff"
)

// spareOthers makes it the target of an item to lose only the session's changes, if those
// of others are in other lines. The item is then no longer in doubt. The caller holds the lock.
func (s *Store) spareOthers(it *item) {
	target, text, ok := s.withoutOurs(it)
	if !ok {
		return
	}
	if _, err := s.put([]byte(text)); err != nil {
		return
	}
	it.to = target
	it.doubt = 0
	for _, run := range it.runs {
		it.doubt = max(it.doubt, min(run.Doubt, MaybeOthers))
	}
}

// leaveWhatIsOthers keeps the files in which only the changes of others are left, since the session's were taken back.
// The caller holds the lock.
func (s *Store) leaveWhatIsOthers(p period, items []*item) {
	if p.unwatched {
		return // The other changes may be those of a call that was missed.
	}
	background := p.background()
	for _, it := range items {
		if it.doubt != BothChanged || it.keepReason != 0 || len(it.runs) == 0 || background.covers(it.path) {
			continue
		}
		if target, _, ok := s.withoutOurs(it); ok && target.equal(it.now) {
			it.keepReason = NotOurs
		}
	}
}

// withoutOurs returns the state and the text that a file has once the session's changes are taken out of it.
// It fails if it is no text file, or if the changes of others touch the session's.
func (s *Store) withoutOurs(it *item) (target state, text string, ok bool) {
	target = it.now
	text, ok = s.textOf(it.path, it.now)
	if !ok {
		return state{}, "", false
	}
	for _, run := range slices.Backward(it.runs) {
		before, hasBefore := s.textOf(it.path, run.Before)
		after, hasAfter := s.textOf(it.path, run.After)
		if !hasBefore || !hasAfter {
			return state{}, "", false
		}
		text, ok = linediff.Merge(after, before, text)
		if !ok {
			return state{}, "", false
		}
		if target.Mode == run.After.Mode {
			target.Mode = run.Before.Mode
		}
	}
	target.Hash = hashOf([]byte(text))
	return target, text, true
}
