package checkpoint

import (
	"context"
	"maps"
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

// Plan lists the changes that take some of a session's work back.
type Plan struct {
	store *Store
	// session is the id of the session whose journal gets the plan's own changes.
	session string
	// items has the paths that are to change or are left, in order.
	items []*item
}

// plan compares what the session did in a period with the files as they are. The caller holds the lock.
func (k *Keeper) plan(ctx context.Context, p period, session string) (*Plan, error) {
	t := newTimeline(p.steps)
	opts := scanOptions{scope: newScope(), followed: maps.Clone(k.followedFiles()), dry: true}
	opts.scope.complete = p.tree == ""
	for name, it := range t.items {
		opts.scope.add(name, false)
		if len(it.runs) > 0 && !it.expected().leftOut() {
			opts.followed.add(name)
		}
	}
	now, err := k.scan(ctx, opts)
	if err != nil {
		return nil, err
	}
	t.compare(now)
	if p.tree != "" {
		start, err := k.getTree(p.tree)
		if err != nil {
			return nil, err
		}
		t.addOthers(p, start, now)
	}
	t.doubtCopies()
	items := slices.DeleteFunc(t.sorted(), func(it *item) bool { return it.keepReason == 0 && it.now.equal(it.to) })
	k.leaveWhatIsOthers(p, items)
	return &Plan{store: k.Store, session: session, items: items}, nil
}

// Doubted returns the names of the files that are taken back only after [Plan.Allow], for one reason.
func (p *Plan) Doubted(doubt Doubt) (names []string) {
	for _, it := range p.listed() {
		if it.doubt == doubt && it.keepReason == 0 {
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
		if allowed[it.name()] {
			it.allowed = true
		}
	}
}

// Settle keeps each doubted path that the user has not allowed, and returns how many files are then to change.
// A doubted folder changes only if something in it does. [Keeper.Apply] does this too.
func (p *Plan) Settle() int {
	listed := map[*item]bool{}
	changing := pathSet{}
	for _, it := range p.listed() {
		listed[it] = true
		if it.keepReason == 0 && it.doubt != 0 && !it.allowed {
			it.keepReason = NotAllowed
		}
		if it.keepReason == 0 {
			changing.add(it.path)
		}
	}
	for _, it := range p.items {
		isDoubted := it.keepReason == 0 && it.doubt != 0
		if !listed[it] && isDoubted && !it.movesAway && !changing.leadsTo(it.path) {
			it.keepReason = NotAllowed
		}
	}
	return p.Files()
}
