package checkpoint

import (
	"context"
	"maps"
	"path"
	"slices"
)

// Doubt is why a file is taken back only if the user agrees. The numbers are stored.
type Doubt int

const (
	// MaybeOthers is for a change that someone else may have made.
	MaybeOthers Doubt = iota + 1
	// OnlyCopy is for a file whose content a command may have taken from one that will not come back.
	OnlyCopy
	// BothChanged is for a file that both the session and someone else have changed.
	BothChanged
)

// Reason is why a file stays as it is.
type Reason int

const (
	// NotOurs is for a file that changed while no call of the session could have changed it.
	NotOurs Reason = iota + 1
	// NoCopy is for a file that is ignored, secret or large, before or after.
	NoCopy
	// NotAllowed is for a file with a [Doubt], to which the user has not agreed.
	NotAllowed
	// ChangedMeanwhile is for a file that changed after the plan was made, or whose place is taken.
	ChangedMeanwhile
)

// Plan is the way from the files as they are to those without some changes of the session's.
type Plan struct {
	store *Store
	// session is the one whose journal gets the plan's own changes.
	session string
	// items has the paths that are to change or are left, in order.
	items []*item
}

// plan compares what the session did in a period with the files as they are. The caller holds the lock.
func (k *Keeper) plan(ctx context.Context, p period, session string) (*Plan, error) {
	h := historyOf(p.steps)
	opts := scanOptions{reach: newReach(), followed: maps.Clone(k.followedFiles()), dry: true}
	opts.reach.complete = p.tree == ""
	for name, it := range h.items {
		opts.reach.add(name, false)
		if len(it.runs) > 0 && !it.expected().leftOut() {
			opts.followed.add(name)
		}
	}
	now, err := k.scan(ctx, opts)
	if err != nil {
		return nil, err
	}
	h.compare(now)
	if p.tree != "" {
		start, err := k.getTree(p.tree)
		if err != nil {
			return nil, err
		}
		h.addOthers(p, start, now)
	}
	h.doubtCopies()
	items := slices.DeleteFunc(h.sorted(), func(it *item) bool { return it.left == 0 && it.now.same(it.to) })
	return &Plan{store: k.Store, session: session, items: items}, nil
}

// compare decides what becomes of each path that the session has changed.
func (h *history) compare(now *snapshot) {
	sources := map[identity]*item{}
	for _, it := range h.sorted() {
		it.now = now.states[it.path]
		if h.isInBorrowedPlace(it) {
			it.now = state{}
		}
		it.to = it.now
		if len(it.runs) == 0 {
			continue
		}
		it.to = it.runs[0].Before
		it.doubt = it.runs[len(it.runs)-1].Doubt
		if len(it.runs) > 1 || !it.now.same(it.expected()) {
			it.doubt = BothChanged
			it.uncertain = true
		}
		if it.isArrival() {
			sources[it.now.ID] = it
		}
	}
	for _, it := range h.sorted() {
		if source := sources[it.to.ID]; source != nil && it.to.leftOut() && it.doubt != BothChanged {
			it.source = source
			source.movesAway = true
			source.now.Kind = source.expected().Kind
			delete(sources, it.to.ID)
		}
	}
	for _, it := range h.items {
		if it.source != nil && it.now.isFolder() && !it.movesAway {
			it.now.Kind = kindFolder // an ignored folder in the way of a move can go if it is empty
		}
		switch {
		case it.now.same(it.to):
		case !now.knows(it.path), it.to.leftOut() && it.source == nil, it.holdsLeftOut() && !it.movesAway:
			it.left = NoCopy
			it.uncertain = true
		case it.doubt == BothChanged && it.now.isFolder() && it.to.isFolder() && !it.movesAway:
			it.to = it.now // the folder is there, and its mode is someone else's choice
		}
	}
}

// isArrival reports whether the session has put here something that is left out, and it is still here.
func (it *item) isArrival() bool {
	return len(it.runs) > 0 && it.expected().leftOut() && it.now.ID == it.expected().ID && it.now.ID != it.to.ID
}

// holdsLeftOut reports whether the path has what is left out, or had it when the session put it there under a name that hides that.
func (it *item) holdsLeftOut() bool {
	if it.source != nil && it.now.Kind == kindFolder {
		return false
	}
	return it.now.leftOut() || it.isArrival()
}

// isInBorrowedPlace reports whether the item was removed with its folder, whose place another folder has taken.
func (h *history) isInBorrowedPlace(it *item) bool {
	for parent := range parents(it.path) {
		if above := h.items[parent]; above != nil && above.isArrival() && above.to.Kind == kindFolder {
			return len(it.runs) > 0 && !it.expected().exists()
		}
	}
	return false
}

// addOthers adds the paths that differ from the start of the period without a step that says why.
func (h *history) addOthers(p period, start, now *snapshot) {
	background := newReach()
	for _, s := range p.steps {
		for _, name := range s.Later {
			background.add(string(name), true)
		}
	}
	// A listing does not identify what it leaves out, so that can only be seen to have gone.
	lost := false
	for name, before := range start.states {
		if p.unwatched && before.leftOut() && !now.states[name].exists() && now.knows(name) && h.items[name] == nil {
			h.items[name] = &item{path: name, to: before, left: NoCopy}
			lost = true
		}
	}
	for _, name := range differences(start, now) {
		before := start.states[name]
		after := now.states[name]
		if before.leftOut() || after.leftOut() || !now.knows(name) || path.Base(name) == gitName || h.isInMovedFolder(name) {
			continue
		}
		it := h.item(name)
		it.now = after
		planned := len(it.runs) > 0
		switch {
		case it.left != 0, it.movesAway, planned && (!p.unwatched || it.to.same(before)):
		case p.unwatched || background.covers(name):
			it.to = before
			it.doubt = max(it.doubt, MaybeOthers)
			if lost && !before.exists() {
				it.doubt = max(it.doubt, OnlyCopy)
			}
		default:
			it.to = before
			it.left = NotOurs
		}
	}
}

func (h *history) isInMovedFolder(name string) bool {
	for parent := range parents(name) {
		if it := h.items[parent]; it != nil && it.movesAway {
			return true
		}
	}
	return false
}

// Doubted returns the names of the files that are taken back only after [Plan.Allow], for one reason.
func (p *Plan) Doubted(doubt Doubt) (names []string) {
	for _, it := range p.listed() {
		if it.doubt == doubt && it.left == 0 {
			names = append(names, it.name())
		}
	}
	return names
}

// Allow lets the plan change the files with these names, which are from [Plan.Doubted].
func (p *Plan) Allow(names ...string) {
	allowed := map[string]bool{}
	for _, name := range names {
		allowed[name] = true
	}
	for _, it := range p.items {
		it.allowed = it.allowed || allowed[it.name()]
	}
}

// settle leaves each doubted path that is not allowed. A doubted folder follows what is in it.
func (p *Plan) settle() {
	listed := map[*item]bool{}
	going := pathSet{}
	for _, it := range p.listed() {
		listed[it] = true
		if it.left == 0 && it.doubt != 0 && !it.allowed {
			it.left = NotAllowed
		}
		if it.left == 0 {
			going.add(it.path)
		}
	}
	for _, it := range p.items {
		if !listed[it] && it.left == 0 && it.doubt != 0 && !it.movesAway && !going.leadsTo(it.path) {
			it.left = NotAllowed
		}
	}
}
