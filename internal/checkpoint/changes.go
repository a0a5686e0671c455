package checkpoint

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/permission/access"
)

// Span says which of a session's work is meant.
type Span struct {
	// Session is set for all of it. Otherwise it is the latest run that changed a file.
	Session bool
	// Prompts and Created are as for [Keeper.PlanRewind]. A fork finds its parent's work by them.
	Prompts []int64
	Created time.Time
}

// Changes is what is left of some of a session's work, in the files as they are now.
type Changes struct {
	// Files are in the order of their paths.
	Files []File
	// Incomplete is set if pith has missed the end of a call, whose changes are then not among the Files.
	Incomplete bool

	plan *Plan
}

// joinRun returns the run to which a step at this time belongs.
func (k *Keeper) joinRun(s step, at int64) int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.run == 0 {
		k.run = at
	}
	k.runChanged = k.runChanged || s.isWorthShowing()
	return k.run
}

// EndRun makes later steps part of the next run. It reports whether the one that ends has changed a file.
func (k *Keeper) EndRun() (changed bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	changed = k.runChanged
	k.run = 0
	k.runChanged = false
	return changed
}

// Changes compares the steps of a span with the files as they are. It may be called during a run.
func (k *Keeper) Changes(ctx context.Context, span Span) (*Changes, error) {
	unlock, err := k.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	names := k.refNames()
	ancestors := map[string]bool{}
	for _, timestamp := range span.Prompts {
		ancestors[k.checkpointOf(timestamp, names).session()] = true
	}
	names = k.journal(names, ancestors, span.Created)
	if !span.Session {
		names = k.fromLastRun(names)
	}

	c := new(Changes)
	var steps, rewinds []step
	for _, name := range names {
		stored, ok := k.readRef(name)
		isRunning := slices.ContainsFunc(k.watches, func(w *watch) bool { return w.pending == name })
		if !ok || (!isRunning && slices.ContainsFunc(stored.Steps, func(s step) bool { return s.Unwatched })) {
			c.Incomplete = true
		}
		// The rewind of a run may go further back, and must not show up as that run's work.
		if name.series() == seriesRewind && !span.Session {
			rewinds = append(rewinds, stored.Steps...)
		} else {
			steps = append(steps, stored.Steps...)
		}
	}
	c.plan, err = k.plan(ctx, period{steps: steps}, k.session.ID())
	if err != nil {
		return nil, err
	}
	rewound := newTimeline(rewinds)
	c.plan.items = slices.DeleteFunc(c.plan.items, func(it *item) bool { return len(rewound.item(it.path).runs) > 0 })
	c.Files, err = k.filesOf(ctx, c.plan)
	return c, err
}

// fromLastRun returns the end of a journal, from the first step of the latest run that has changed a file.
func (k *Keeper) fromLastRun(names []refName) []refName {
	for _, name := range slices.Backward(names) {
		stored, _ := k.readRef(name) // A damaged ref has no steps.
		if name.series() == seriesCall && slices.ContainsFunc(stored.Steps, step.isWorthShowing) {
			return slices.DeleteFunc(names, func(other refName) bool {
				_, at := other.split()
				return at < stored.Run
			})
		}
	}
	return names
}

func (s step) isWorthShowing() bool {
	return slices.ContainsFunc(s.Changes, func(c change) bool { return isWorthShowing(string(c.Path), c.Before, c.After) })
}

// isWorthShowing leaves out folders, and what builds and tests write. Of what is ignored, a loss or a change to a secret matters.
func isWorthShowing(name string, before, after state) bool {
	for _, s := range []state{before, after} {
		if s.hasContent() || s.Kind == kindSkipped {
			return true
		}
	}
	isIgnored := before.Kind == kindIgnored || after.Kind == kindIgnored
	return isIgnored && (!after.exists() || access.LooksSecret(path.Base(name)))
}

// filesOf describes the changes that a plan would take back. The caller holds the lock.
func (k *Keeper) filesOf(ctx context.Context, p *Plan) (files []File, err error) {
	for _, it := range p.listed() {
		if len(it.runs) == 0 {
			continue
		}
		if it.doubt == BothChanged && it.keepReason == 0 {
			k.spareOthers(it)
		}
		file := fileOf(it)
		differs := !file.before.equal(file.after)
		if it.source != nil || (differs && isWorthShowing(it.path, file.before, it.expected())) {
			files = append(files, file)
		}
	}
	files = joinRenames(files)
	isDenied := func(string) bool { return false }
	if k.Denied != nil {
		isDenied = k.Denied()
	}
	for i, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if isDenied(filepath.Join(k.Root, file.Path)) {
			files[i].hidden = hiddenSecret
		} else {
			k.compareContent(&files[i])
		}
	}
	return files, nil
}

// fileOf returns the change that the session has made to an item.
func fileOf(it *item) File {
	file := File{Path: it.path, name: it.name(), before: it.to, after: it.now, items: []*item{it}}
	switch {
	case it.source != nil:
		file.Path = it.source.path
		file.name = it.source.name()
		file.From = it.path
		file.after = it.source.now
		file.items = append(file.items, it.source)
	case it.doubt == BothChanged, it.expected().leftOut():
		file.after = it.expected()
	}
	file.doubt = it.doubt
	return file
}

// spareOthers makes it the target of an item to lose only the session's changes, if those
// of others are in other lines. The item is then no longer in doubt. The caller holds the lock.
func (s *Store) spareOthers(it *item) {
	target := it.now
	text, ok := s.textOf(it.path, it.now)
	if !ok {
		return
	}
	var doubt Doubt
	for _, run := range slices.Backward(it.runs) {
		before, hasBefore := s.textOf(it.path, run.Before)
		after, hasAfter := s.textOf(it.path, run.After)
		if !hasBefore || !hasAfter {
			return
		}
		text, ok = linediff.Merge(after, before, text)
		if !ok {
			return
		}
		if target.Mode == run.After.Mode {
			target.Mode = run.Before.Mode
		}
		doubt = max(doubt, min(run.Doubt, MaybeOthers))
	}
	hash, err := s.put([]byte(text))
	if err == nil {
		target.Hash = hash
		it.to = target
		it.doubt = doubt
	}
}

// joinRenames makes one file of a removed one and a new one that began with its content, or is the same file on the disk.
func joinRenames(files []File) []File {
	byHash := map[string]*File{}
	byIdentity := map[identity]*File{}
	for i, file := range slices.Backward(files) {
		if file.before.Kind == kindFile && !file.after.exists() {
			last := file.items[0].last
			byIdentity[last.ID] = &files[i]
			if last.Size > 0 {
				byHash[last.Hash] = &files[i]
			}
		}
	}
	joined := map[string]bool{}
	for i, file := range files {
		if file.before.exists() || file.after.Kind != kindFile {
			continue
		}
		first := file.items[0].first
		for _, old := range []*File{byIdentity[first.ID], byHash[first.Hash]} {
			if old != nil && !joined[old.Path] {
				joined[old.Path] = true
				files[i].From = old.Path
				files[i].before = old.before
				files[i].doubt = max(file.doubt, old.doubt)
				files[i].items = slices.Concat(file.items, old.items)
				break
			}
		}
	}
	return slices.DeleteFunc(files, func(file File) bool { return joined[file.Path] })
}

// TakeBack returns the plan that takes back the changes to some of the files, with the folders that came or went with them.
func (c *Changes) TakeBack(files []File) *Plan {
	chosen := map[*item]bool{}
	above := pathSet{}
	for _, file := range files {
		for _, it := range file.items {
			chosen[it] = true
			above.add(it.path)
		}
	}
	p := &Plan{store: c.plan.store, session: c.plan.session}
	for _, it := range c.plan.items {
		cameOrWent := it.now.exists() != it.to.exists() && (it.now.Kind == kindFolder || it.to.Kind == kindFolder)
		if chosen[it] || (cameOrWent && above.leadsTo(it.path)) {
			p.items = append(p.items, it)
		}
	}
	return p
}
