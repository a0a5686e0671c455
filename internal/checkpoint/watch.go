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
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/tool"
)

// briefCall is the longest call that is assumed to have made every change during its run. No system
// tells an ordinary user which process changed a file, so after a longer one the user is asked.
const briefCall = time.Second

// watch is a call between its two scans.
type watch struct {
	// pending, if set, stands for the call in the journal until it has ended.
	pending refName
	scope   *scope
	opts    scanOptions
	before  *snapshot
	// began is the call's start by the clock of the file system, which lags behind that of the process.
	began   int64
	started time.Time
	// leftRunning is set if the call left work running in the background.
	leftRunning bool
	// tasks are those that began during the call.
	tasks []Task
}

// callWatcher watches the calls of one agent.
type callWatcher struct {
	*Keeper
	// written has a [*watch] for each file that was just written, by the id of its call.
	written sync.Map
}

// callHooks returns the hooks for the calls of one agent.
func (k *Keeper) callHooks() pith.Hooks {
	c := &callWatcher{Keeper: k}
	return pith.Hooks{AroundTool: c.around, AfterTool: c.after}
}

func (c *callWatcher) around(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	if call.ReadOnly || slices.Contains(c.Unwatched, call.Name) {
		return run(ctx, call)
	}
	callScope := scopeOf(ctx, call, c.Root)
	if changesNoFile := callScope.complete && len(callScope.named) == 0; changesNoFile {
		return run(ctx, call)
	}
	w, err := c.prepare(ctx, callScope)
	if err != nil {
		return tool.Result{}, err
	}
	if w != nil {
		tasksBefore := c.runningTasks()
		defer c.finish(call.ID, w, tasksBefore)
	}
	return run(ctx, call)
}

// prepare waits until the files are stored as they are before a call, and returns its watch, if it has one.
func (c *callWatcher) prepare(ctx context.Context, callScope *scope) (*watch, error) {
	defer callctx.Wait(ctx, "Taking a checkpoint")()
	c.catchUp()
	if err := c.Await(ctx); err != nil {
		return nil, err
	}
	return c.startWatch(callScope), nil
}

// finish ends the watch of a call. The file of a write or an edit stays watched until [callWatcher.after].
func (c *callWatcher) finish(callID string, w *watch, tasksBefore []Task) {
	w.tasks = slices.DeleteFunc(c.runningTasks(), func(task Task) bool {
		return slices.ContainsFunc(tasksBefore, func(earlier Task) bool { return earlier.ID == task.ID })
	})
	w.leftRunning = w.scope.detaches || len(w.tasks) > 0
	after := c.endWatch(w)
	if after != nil && w.scope.file != "" && w.opts.scope.complete {
		c.written.Store(callID, &watch{
			scope:   &scope{file: w.scope.file},
			opts:    w.opts,
			before:  after,
			started: time.Now(),
		})
	}
}

// after comes when the user's hooks have run. One of them may have formatted the file, which is part of the call.
func (c *callWatcher) after(_ context.Context, call tool.Call, _ *tool.Result) error {
	if w, ok := c.written.LoadAndDelete(call.ID); ok {
		c.endWatch(w.(*watch))
	}
	return nil
}

func (k *Keeper) runningTasks() []Task {
	if k.Tasks == nil {
		return nil
	}
	return k.Tasks()
}

// startWatch scans the files before a call. It returns nil if there is no way to watch them.
func (k *Keeper) startWatch(callScope *scope) *watch {
	if !k.active() {
		return nil
	}
	unlock, err := k.lock(k.ctx)
	if err != nil {
		k.report(err)
		return nil
	}
	defer unlock()
	k.scanTasks()
	w := &watch{pending: seriesName(seriesCall, k.now(), k.session.ID()), scope: callScope}
	w.opts = scanOptions{scope: callScope, followed: maps.Clone(k.followedFiles())}
	if namesIgnoreFile(callScope) { // The whole project is scanned, to learn which files the new rules hide.
		wider := *callScope
		wider.complete = false
		w.opts.scope = &wider
	}
	w.before, err = k.scan(k.ctx, w.opts)
	pending := ref{Steps: []step{{Unwatched: true}}}
	if err == nil {
		pending.Holds = k.unsavedIn(w.before)
	}
	if err := errors.Join(err, k.saveRef(w.pending, pending)); err != nil {
		k.report(err)
		return nil
	}
	stored, _ := statusOf(k.refPath(w.pending)) // If this fails, every file counts as new.
	w.began = stored.written
	w.started = time.Now()
	k.watches = append(k.watches, w)
	return w
}

func namesIgnoreFile(callScope *scope) bool {
	for name := range callScope.named {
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
	unlock, err := k.lock(k.ctx)
	if err != nil {
		k.report(err)
		return nil
	}
	defer unlock()
	k.watches = slices.DeleteFunc(k.watches, func(other *watch) bool { return other == w })
	w.opts.earlier = w.before
	after, err := k.scan(k.ctx, w.opts)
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
	k.excludeFromTasks(done)
	// The step gets the time of its end, so that it follows those of the subagents' calls that ended meanwhile.
	if len(done.Changes)+len(done.Later)+len(done.Followed) > 0 {
		at := k.now()
		err = k.saveRef(seriesName(seriesCall, at, k.session.ID()), ref{Steps: []step{done}, Run: k.joinRun(done, at)})
	}
	if err == nil && w.pending != "" {
		err = k.removeRef(w.pending)
	}
	k.report(err)
	for _, task := range w.tasks {
		if task.Done != nil {
			k.report(k.watchTask(task, w, after))
		}
	}
	return after
}

// exclude takes the step of a call that ran at the same time out of this one.
func (w *watch) exclude(other step) {
	for _, c := range other.Changes {
		name := string(c.Path)
		switch {
		case !c.After.exists():
			delete(w.before.states, name)
		case w.before.knows(name):
			w.before.states[name] = c.After
		}
	}
}

// step returns those differences between the two scans that the call may have made.
func (w *watch) step(after *snapshot, took time.Duration) step {
	done := step{Command: w.scope.file == ""}
	var present map[identity]bool
	for _, name := range differences(w.before, after) {
		c := change{Path: []byte(name), Before: w.before.states[name], After: after.states[name]}
		// A call also makes and removes the folders on the way to what it names.
		isParentFolder := w.scope.leadsInto(name) && c.Before.exists() != c.After.exists()
		named := w.scope.covers(name) || isParentFolder
		switch {
		case !named && w.scope.complete:
			continue
		case !named && took > briefCall:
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
		if name != w.scope.file || !w.before.states[name].equal(after.states[name]) {
			done.Followed = append(done.Followed, []byte(name))
		}
	}
	if w.leftRunning {
		for _, name := range slices.Sorted(maps.Keys(w.scope.named)) {
			done.Later = append(done.Later, []byte(name))
		}
	}
	return done
}

// predates reports whether a file is older than the call, which has then moved it and not made it.
// From another file system, mv makes a new file and gives it the old time of writing.
func (w *watch) predates(file state) bool {
	return file.ID.Born < w.began || (w.scope.moves && file.Written < w.began)
}
