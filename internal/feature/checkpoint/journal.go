package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// ErrNoCheckpoint is the error for a prompt whose checkpoint was never taken, or has been pruned.
var ErrNoCheckpoint = errors.New("that prompt has no checkpoint: it is from a one-shot run, or too old. /tree takes only the conversation back")

// period is the time that a plan takes back.
type period struct {
	steps []step
	// tree, if set, has the files as they were at the start.
	tree string
	// unwatched is set if calls ran in it that have no step.
	unwatched bool
}

// PlanRewind works out the way back to before the first of some prompts, which are given by their timestamps and
// run up to the latest. Created is when the session was: a fork owns what its parent did until then, and no more.
func (k *Keeper) PlanRewind(ctx context.Context, prompts []int64, created time.Time) (*Plan, error) {
	unlock, err := k.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	names := k.refNames()
	var p period
	var since int64
	ancestors := map[string]bool{}
	for i, timestamp := range prompts {
		name := k.checkpointOf(timestamp, names)
		checkpoint, ok := k.readRef(name)
		if i == 0 {
			if !ok {
				return nil, ErrNoCheckpoint
			}
			p.tree = checkpoint.Tree
			since = max(checkpoint.At, time.UnixMilli(timestamp).UnixNano())
		}
		ancestors[name.session()] = true
		p.unwatched = p.unwatched || checkpoint.At == 0
	}
	for _, name := range names {
		series, at := name.split()
		own := name.session() == k.session.ID() || ancestors[name.session()] && at < created.Add(time.Millisecond).UnixNano()
		if !own || at < since || series != seriesCall && series != seriesRewind {
			continue
		}
		stored, ok := k.readRef(name)
		p.steps = append(p.steps, stored.Steps...)
		p.unwatched = p.unwatched || !ok || slices.ContainsFunc(stored.Steps, func(s step) bool { return s.Unwatched })
	}
	return k.plan(ctx, p, k.session.ID())
}

// checkpointOf returns the name of a prompt's checkpoint. It is another session's if this one is a fork.
func (k *Keeper) checkpointOf(timestamp int64, names []refName) refName {
	own := promptName(timestamp, k.session.ID())
	if slices.Contains(names, own) {
		return own
	}
	for _, name := range names {
		if series, at := name.split(); series == "" && at == timestamp {
			return name
		}
	}
	return own
}

// Stack holds what can be taken back.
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
			if series, _ := name.split(); series != string(stack) || name.session() != session {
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
		if series, at := name.split(); at > k.opened || series == "" || series == seriesCall {
			continue
		}
		if name.session() == k.session.ID() || slices.Contains(k.predecessors, name.session()) {
			return name.session()
		}
		latest = cmp.Or(latest, name.session())
	}
	return latest
}

// Succeed tells the keeper which one this process had before it.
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
	doubts := map[string]Doubt{}
	for _, s := range r.stored.Steps {
		for i, c := range s.Changes {
			doubts[string(c.Path)] = c.Doubt
			s.Changes[i].Doubt = 0 // it is certain what the rewind itself did
		}
	}
	// An old record has all the files as they were, and no steps.
	p, err := k.plan(ctx, period{
		steps:     r.stored.Steps,
		tree:      r.stored.Tree,
		unwatched: r.stored.Tree != "",
	}, r.name.session())
	if err != nil {
		return nil, err
	}
	for _, it := range p.items {
		it.earlierDoubt = doubts[it.path]
	}
	return p, nil
}

// NoFiles returns the plan that changes no file.
func (k *Keeper) NoFiles() *Plan { return &Plan{store: k.Store, session: k.session.ID()} }

// Apply carries out a plan, and puts a record of it on a stack. Entry, if set, is where the conversation stands.
// It starts only if it has all that it needs, and goes on past a file that fails.
func (k *Keeper) Apply(ctx context.Context, p *Plan, stack Stack, entry string) error {
	unlock, err := k.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	a, err := newApplier(p)
	if err != nil {
		return err
	}
	defer a.root.Close()
	intended, err := a.prepare()
	if err != nil {
		return err
	}
	// The record comes first, so that an undo also works if pith is killed half way.
	at := k.now()
	record := seriesName(string(stack), at, p.session)
	if err := k.saveRef(record, ref{Entry: entry, Steps: []step{intended}}); err != nil {
		return err
	}
	err = a.run()
	return errors.Join(err,
		k.saveRef(record, ref{Entry: entry, Steps: a.steps}),
		k.saveRef(seriesName(seriesRewind, at, p.session), ref{Steps: a.steps}))
}
