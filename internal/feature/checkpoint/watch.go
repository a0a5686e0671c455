package checkpoint

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/tool"
)

// brief is the longest call that is taken to have made all the changes of its time. No system
// tells an ordinary user which process changed a file, so after a longer one the user is asked.
const brief = time.Second

// watch is a call between its two scans.
type watch struct {
	// pending, if set, stands for the call in the journal until it has ended.
	pending refName
	reach   *reach
	opts    scanOptions
	before  *snapshot
	// began is the start by the clock of the file system, which lags behind that of the process.
	began   int64
	started time.Time
	// goesOn is set if the call left work running in the background.
	goesOn bool
}

// callHooks returns the hooks for the calls of one agent.
func (k *Keeper) callHooks() pith.Hooks {
	// written has the files that were just written, by the ids of their calls.
	var written sync.Map
	return pith.Hooks{
		AroundTool: func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
			if call.ReadOnly || slices.Contains(k.Unwatched, call.Name) {
				return run(ctx, call)
			}
			if err := k.Await(ctx); err != nil {
				return tool.Result{}, err
			}
			w := k.startWatch(reachOf(ctx, call, k.Root))
			if w == nil {
				return run(ctx, call)
			}
			tasks := k.Tasks()
			defer func() {
				w.goesOn = w.reach.detaches || slices.ContainsFunc(k.Tasks(), func(id string) bool { return !slices.Contains(tasks, id) })
				if after := k.endWatch(w); after != nil && w.reach.file != "" && w.opts.reach.complete {
					written.Store(call.ID, &watch{
						reach:   &reach{file: w.reach.file},
						opts:    w.opts,
						before:  after,
						started: time.Now(),
					})
				}
			}()
			return run(ctx, call)
		},
		// The user's hooks have run by now, and one of them may have formatted the file. That is part of the call.
		AfterTool: func(_ context.Context, call tool.Call, _ *tool.Result) error {
			if w, ok := written.LoadAndDelete(call.ID); ok {
				k.endWatch(w.(*watch))
			}
			return nil
		},
	}
}

// startWatch scans the files before a call. It returns nil if there is nothing to watch, or no way to.
func (k *Keeper) startWatch(r *reach) *watch {
	if !k.active() || r.complete && len(r.named) == 0 {
		return nil
	}
	unlock, err := k.lock(k.life)
	if err != nil {
		k.report(err)
		return nil
	}
	defer unlock()
	w := &watch{pending: seriesName(seriesCall, k.now(), k.session.ID()), reach: r}
	w.opts = scanOptions{reach: r, followed: maps.Clone(k.followedFiles())}
	if namesIgnoreFile(r) { // the whole project is scanned, to learn which files the new rules hide
		wider := *r
		wider.complete = false
		w.opts.reach = &wider
	}
	w.before, err = k.scan(k.life, w.opts)
	pending := ref{Steps: []step{{Unwatched: true}}}
	if err == nil {
		pending.Holds = k.unsavedIn(w.before)
	}
	if err := errors.Join(err, k.saveRef(w.pending, pending)); err != nil {
		k.report(err)
		return nil
	}
	stored, _ := statusOf(k.refPath(w.pending)) // without it, every file counts as new
	w.began = stored.written
	w.started = time.Now()
	k.watches = append(k.watches, w)
	return w
}

func namesIgnoreFile(r *reach) bool {
	for name := range r.named {
		if path.Base(name) == ".gitignore" || path.Base(name) == "exclude" {
			return true
		}
	}
	return false
}

// unsavedIn returns the hashes of the files that have changed since the latest prompt.
func (k *Keeper) unsavedIn(files *snapshot) (hashes []string) {
	for name, found := range files.states {
		if found.hasContent() && (k.saved == nil || k.saved.states[name].Hash != found.Hash) {
			hashes = append(hashes, found.Hash)
		}
	}
	return hashes
}

// endWatch scans the files after a call, also one that was aborted, and puts its step in the journal. It returns nil if that fails.
func (k *Keeper) endWatch(w *watch) *snapshot {
	took := time.Since(w.started)
	unlock, err := k.lock(k.life)
	if err != nil {
		k.report(err)
		return nil
	}
	defer unlock()
	k.watches = slices.DeleteFunc(k.watches, func(other *watch) bool { return other == w })
	w.opts.earlier = w.before
	after, err := k.scan(k.life, w.opts)
	if err != nil {
		k.report(err)
		return nil
	}
	done := w.step(after, took)
	for _, name := range done.Followed {
		k.followedFiles().add(string(name))
	}
	for _, other := range k.watches {
		other.exclude(done)
	}
	// The step gets the time of its end, so that it follows those of the subagents' calls that ended meanwhile.
	if len(done.Changes)+len(done.Later)+len(done.Followed) > 0 {
		err = k.saveRef(seriesName(seriesCall, k.now(), k.session.ID()), ref{Steps: []step{done}})
	}
	if err == nil && w.pending != "" {
		err = k.removeRef(w.pending)
	}
	k.report(err)
	return after
}

// exclude takes the step of a call that ran at the same time out of this one.
func (w *watch) exclude(other step) {
	for _, c := range other.Changes {
		switch name := string(c.Path); {
		case !c.After.exists():
			delete(w.before.states, name)
		case w.before.knows(name):
			w.before.states[name] = c.After
		}
	}
}

// step returns those differences between the two scans that the call may have made.
func (w *watch) step(after *snapshot, took time.Duration) step {
	done := step{Command: w.reach.file == ""}
	var present map[identity]bool
	for _, name := range differences(w.before, after) {
		c := change{Path: []byte(name), Before: w.before.states[name], After: after.states[name]}
		// A call also makes and removes the folders on the way to what it names.
		named := w.reach.covers(name) || w.reach.leadsInto(name) && c.Before.exists() != c.After.exists()
		switch {
		case !named && w.reach.complete:
			continue
		case !named && took > brief:
			c.Doubt = MaybeOthers
		case done.Command && c.After.hasContent() && w.predates(c.After):
			if present == nil {
				present = w.before.identities()
			}
			if !present[c.After.ID] {
				c.Doubt = OnlyCopy
			}
		}
		done.Changes = append(done.Changes, c)
	}
	for _, name := range after.newlyIgnored {
		if name != w.reach.file || !w.before.states[name].same(after.states[name]) {
			done.Followed = append(done.Followed, []byte(name))
		}
	}
	if w.goesOn {
		for _, name := range slices.Sorted(maps.Keys(w.reach.named)) {
			done.Later = append(done.Later, []byte(name))
		}
	}
	return done
}

// predates reports whether a file is older than the call, which has then moved it and not made it.
// From another file system, mv makes a new file and gives it the old time of writing.
func (w *watch) predates(file state) bool {
	return file.ID.Born < w.began || w.reach.moves && file.Written < w.began
}

func (s *snapshot) identities() map[identity]bool {
	all := make(map[identity]bool, len(s.states))
	for _, found := range s.states {
		all[found.ID] = true
	}
	return all
}

// differences returns the paths that have another state after than before, in order.
func differences(before, after *snapshot) (names []string) {
	for name, found := range after.states {
		if !found.same(before.states[name]) {
			names = append(names, name)
		}
	}
	for name := range before.states {
		if !after.states[name].exists() {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return before.hides(name) || after.hides(name) })
	slices.Sort(names)
	return names
}
