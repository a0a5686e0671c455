package checkpoint

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/pith/pith/internal/permission/access"
)

// Span says which of a session's work is meant.
type Span struct {
	// Session is set for all of it. Otherwise it is the latest run that left a change.
	Session bool
	// Run, if set, is the run that is meant instead. It is from [Keeper.EndRun].
	Run int64
	// Quick limits how much content is compared. See [File.Skipped].
	Quick bool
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
	// Unclaimed is not among the Files either, nor is what the LostTasks changed after pith had stopped watching them.
	Unclaimed Unclaimed
	LostTasks []string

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

// EndRun makes later steps part of the next run. It returns the one that ends, or zero if no step of that has changed a file.
func (k *Keeper) EndRun() (run int64) {
	k.pauseTasks()
	return k.takeRun()
}

func (k *Keeper) takeRun() (run int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.runChanged {
		run = k.run
	}
	k.run = 0
	k.runChanged = false
	return run
}

// Changes compares the steps of a span with the files as they are. It may be called during a run.
func (k *Keeper) Changes(ctx context.Context, span Span) (*Changes, error) {
	unlock, err := k.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if span.Run == 0 { // A run that is given has just had its last scan.
		k.scanTasks()
	}
	names := k.refNames()
	ancestors := map[string]bool{}
	for _, timestamp := range span.Prompts {
		ancestors[k.checkpointOf(timestamp, names).session()] = true
	}
	names = k.journal(names, ancestors, span.Created)
	if !span.Session {
		start := span.Run
		if start == 0 {
			start = k.lastRun(names)
		}
		names = slices.DeleteFunc(names, func(name refName) bool {
			_, at := name.split()
			return at < start
		})
	}

	c := new(Changes)
	var steps, rewinds []step
	ofTasks := map[refName]ref{}
	for _, name := range names {
		stored, ok := k.readRef(name)
		if stored.Task != "" {
			ofTasks[name] = stored
		}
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
	k.addTasks(c, ofTasks)
	c.plan, err = k.plan(ctx, period{steps: steps}, k.session.ID())
	if err != nil {
		return nil, err
	}
	rewound := newTimeline(rewinds)
	c.plan.items = slices.DeleteFunc(c.plan.items, func(it *item) bool { return len(rewound.item(it.path).runs) > 0 })
	c.Files, err = k.filesOf(ctx, c.plan, span.Quick)
	return c, err
}

// lastRun returns the latest run in a journal whose steps leave a change. If there is none, it returns zero.
func (k *Keeper) lastRun(names []refName) (run int64) {
	var steps []step
	for _, name := range slices.Backward(names) {
		if name.series() != seriesCall {
			continue
		}
		stored, _ := k.readRef(name) // A damaged ref has no steps.
		if !slices.ContainsFunc(stored.Steps, step.hasChanges) {
			continue
		}
		if stored.Run != run {
			if leaveChange(steps) {
				return run
			}
			run = stored.Run
			steps = nil
		}
		steps = slices.Concat(stored.Steps, steps)
	}
	if leaveChange(steps) {
		return run
	}
	return 0
}

// leaveChange reports whether some steps together change a file. They do not if they only make one and remove it again.
func leaveChange(steps []step) bool {
	for name, it := range newTimeline(steps).items {
		if slices.ContainsFunc(it.runs, func(c change) bool { return isWorthShowing(name, c.Before, c.After) }) {
			return true
		}
	}
	return false
}

func (s step) hasChanges() bool { return len(s.Changes) > 0 }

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
func (k *Keeper) filesOf(ctx context.Context, p *Plan, quick bool) (files []File, err error) {
	for _, it := range p.listed() {
		if len(it.runs) == 0 || it.keepReason == NotOurs {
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
	contents := comparer{store: k.Store, mask: k.Mask, quick: quick}
	for i, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if isDenied(filepath.Join(k.Root, file.Path)) {
			files[i].hidden = hiddenSecret
		} else {
			contents.compare(&files[i])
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
