package checkpoint

import (
	"context"
	"errors"
	"slices"
	"time"
)

// ErrNoCheckpoint is the error for a prompt whose checkpoint was never taken, or has been pruned.
var ErrNoCheckpoint = errors.New("that prompt has no checkpoint")

// period is the time that a plan takes back.
type period struct {
	steps []step
	// tree, if set, has the files as they were at the start.
	tree string
	// unwatched is set if calls ran in the period whose changes were not recorded.
	unwatched bool
}

// background returns the paths that the period's commands may have changed after they went to the background.
func (p period) background() *scope {
	paths := newScope()
	for _, s := range p.steps {
		for _, name := range s.Later {
			paths.add(string(name), true)
		}
	}
	return paths
}

// PlanRewind plans the return to before the first of some prompts, which are given by their timestamps and
// run up to the latest. Created is the session's creation time: a fork owns what its parent did until then, and no more.
func (k *Keeper) PlanRewind(ctx context.Context, prompts []int64, created time.Time) (*Plan, error) {
	unlock, err := k.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	k.scanTasks()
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
		if checkpoint.At == 0 { // An old checkpoint is followed by no steps.
			p.unwatched = true
		}
	}
	for _, name := range k.journal(names, ancestors, created) {
		if _, at := name.split(); at < since {
			continue
		}
		stored, ok := k.readRef(name)
		p.steps = append(p.steps, stored.Steps...)
		if !ok || slices.ContainsFunc(stored.Steps, func(s step) bool { return s.Unwatched }) {
			p.unwatched = true
		}
	}
	return k.plan(ctx, p, k.session.ID())
}

// journal returns those of the names that have the session's steps, and the steps of its ancestors until it was created.
func (k *Keeper) journal(names []refName, ancestors map[string]bool, created time.Time) (own []refName) {
	for _, name := range names {
		series, at := name.split()
		inherited := ancestors[name.session()] && at < created.Add(time.Millisecond).UnixNano()
		hasSteps := series == seriesCall || series == seriesRewind
		if hasSteps && (name.session() == k.session.ID() || inherited) {
			own = append(own, name)
		}
	}
	return own
}

// WithCheckpoint returns those timestamps of prompts that have a checkpoint.
func (k *Keeper) WithCheckpoint(prompts []int64) []int64 {
	names := k.refNames()
	return slices.DeleteFunc(slices.Clone(prompts), func(timestamp int64) bool {
		return !slices.Contains(names, k.checkpointOf(timestamp, names))
	})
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

// NoFiles returns the plan that changes no file.
func (k *Keeper) NoFiles() *Plan { return &Plan{store: k.Store, session: k.session.ID()} }

// Apply carries out a plan, and puts a record of it on a stack. Entry, if set, is where the conversation stands.
// It starts only if it has all that it needs, and goes on past a file that fails.
func (k *Keeper) Apply(ctx context.Context, p *Plan, stack Stack, entry string) error {
	return k.apply(ctx, p, stack, ref{Entry: entry})
}

// SetAside is [Keeper.Apply] for a rewind after which the same work is done again. Its undo also takes back what
// the session has done since, so that it brings back the first version of the work and not a mix of the two.
func (k *Keeper) SetAside(ctx context.Context, p *Plan, entry string) error {
	return k.apply(ctx, p, Undo, ref{Entry: entry, SetAside: true})
}

// apply adds the steps to stored, which becomes the record.
func (k *Keeper) apply(ctx context.Context, p *Plan, stack Stack, stored ref) error {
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
	stored.Steps = []step{intended}
	if err := k.saveRef(record, stored); err != nil {
		return err
	}
	err = a.run()
	k.excludeFromTasks(a.steps...)
	stored.Steps = a.steps
	return errors.Join(err,
		k.saveRef(record, stored),
		k.saveRef(seriesName(seriesRewind, at, p.session), ref{Steps: a.steps}))
}
