package checkpoint

import (
	"cmp"
	"context"
	"slices"
)

// Stack names a list of operations that can be taken back.
type Stack string

// Undo has the rewinds and redos, and Redo the undos.
const (
	Undo Stack = "undo"
	Redo Stack = "redo"
)

// Record is a rewind, an undo or a redo on a [Stack].
type Record struct {
	// Entry, if set, is where the conversation stood before it.
	Entry string
	// Foreign is set if that conversation is another session's.
	Foreign bool
	name    refName
	stored  ref
}

// Top returns the latest record of a stack.
func (k *Keeper) Top(stack Stack) (Record, bool) {
	names := k.refNames()
	for _, session := range []string{k.session.ID(), k.lastToRewind(names)} {
		for _, name := range slices.Backward(names) {
			if name.series() != string(stack) || name.session() != session {
				continue
			}
			if stored, ok := k.readRef(name); ok {
				return Record{Entry: stored.Entry, Foreign: session != k.session.ID(), name: name, stored: stored}, true
			}
		}
	}
	return Record{}, false
}

// lastToRewind returns the session whose records stand in when this one has none, so that an undo works after /new or
// a restart. Of those that had rewound when this one was opened, it is the latest of this process, or else the latest
// of all. What a second pith rewinds later is its own.
func (k *Keeper) lastToRewind(names []refName) string {
	latest := ""
	for _, name := range slices.Backward(names) {
		series, at := name.split()
		if at > k.opened || series == "" || series == seriesCall {
			continue
		}
		if name.session() == k.session.ID() || slices.Contains(k.predecessors, name.session()) {
			return name.session()
		}
		latest = cmp.Or(latest, name.session())
	}
	return latest
}

// Succeed makes k the successor of the keeper that this process used before, so that
// k can undo that one's rewinds.
func (k *Keeper) Succeed(previous *Keeper) {
	if previous != nil && previous.session != nil {
		k.predecessors = append(slices.Clone(previous.predecessors), previous.session.ID())
	}
}

// Pop takes a record off its stack.
func (k *Keeper) Pop(r Record) error { return k.removeRef(r.name) }

// PlanReturn works out how to take back what a record changed.
func (k *Keeper) PlanReturn(ctx context.Context, r Record) (*Plan, error) {
	unlock, err := k.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	k.scanTasks()
	doubts := map[string]Doubt{}
	for _, s := range r.stored.Steps {
		for i, c := range s.Changes {
			doubts[string(c.Path)] = c.Doubt
			s.Changes[i].Doubt = 0 // What the rewind itself did is certain.
		}
	}
	steps := r.stored.Steps
	if r.stored.SetAside {
		steps = slices.Concat(steps, k.stepsAfter(r.name))
	}
	// An old record has all the files as they were, and no steps.
	p, err := k.plan(ctx, period{
		steps:     steps,
		tree:      r.stored.Tree,
		unwatched: r.stored.Tree != "",
	}, r.name.session())
	if err != nil {
		return nil, err
	}
	for _, it := range p.items {
		it.undoneDoubt = doubts[it.path]
	}
	return p, nil
}

// stepsAfter returns what the session of a record has changed since, by its calls and its rewinds.
func (k *Keeper) stepsAfter(record refName) (steps []step) {
	_, since := record.split()
	for _, name := range k.refNames() {
		series, at := name.split()
		hasSteps := series == seriesCall || series == seriesRewind
		if hasSteps && at > since && name.session() == record.session() {
			stored, _ := k.readRef(name) // A damaged ref has no steps.
			steps = append(steps, stored.Steps...)
		}
	}
	return steps
}
