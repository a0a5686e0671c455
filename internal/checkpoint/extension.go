package checkpoint

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
)

// Keeper takes a session's checkpoints, and keeps the journal of what its calls change.
type Keeper struct {
	*Store
	// Passive makes the keeper record nothing. It can still go back to the checkpoints of earlier runs.
	Passive bool
	// Lazy puts a prompt's checkpoint off until a call could change a file, so that a run which only reads costs nothing.
	Lazy bool
	// Unwatched names the tools that change no file themselves. Some of them wait for the user, or for a subagent whose own calls are watched.
	Unwatched []string
	// Tasks returns the session's tasks that run in the background. It may be nil.
	Tasks func() []Task
	// TaskEnded, if set, is told of the end of a task that a call has left running. Run is as from [Keeper.EndRun],
	// for the changes that no run under way will report.
	TaskEnded func(run int64, left Unclaimed)
	// Remedy, if set, is a sentence that follows the notice of a failure.
	Remedy string

	session *pith.Session
	// opened is when the session was opened in this process.
	opened int64
	// predecessors has the ids of the sessions that this process had before.
	predecessors []string
	// ctx ends when the session closes, which then waits for the background work.
	ctx        context.Context
	background sync.WaitGroup
	// idle is set between runs, and hasTasks once a task has been watched.
	idle, hasTasks atomic.Bool

	mu sync.Mutex
	// latest is closed once the newest checkpoint is stored. It is nil before the first prompt.
	latest chan struct{}
	// disabled is set once the project has proved too large.
	disabled bool
	// lastTime is the latest time that now has returned.
	lastTime int64
	// putOff has the checkpoints that a lazy keeper has yet to begin.
	putOff []prompt
	// run is the time of the first step since [Keeper.EndRun], or zero if there has been none.
	run int64
	// runChanged is set if one of those steps is worth showing.
	runChanged bool

	// The store's lock guards the rest.
	// followed has the files that are kept although git ignores them, because the session's
	// calls wrote them or made git ignore them.
	followed pathSet
	// saved has the files before the latest prompt, whose content its checkpoint keeps in the store.
	saved *snapshot
	// watches has a watch for each call that is running.
	watches []*watch
	// tasks has one for each task that a call has left running.
	tasks []*taskWatch
}

// prompt is a checkpoint to be taken.
type prompt struct {
	name refName
	at   int64
}

// Extension begins a checkpoint with each prompt, and watches the calls. The request does not wait for the checkpoint; a call does.
func (k *Keeper) Extension() pith.Extension {
	return pith.Extension{
		Name: "checkpoints",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			var cancel context.CancelFunc
			k.session = s
			k.opened = k.now()
			k.ctx, cancel = context.WithCancel(context.Background())
			hooks := k.callHooks()
			hooks.BeforePrompt = k.begin
			hooks.BeforeTurn = func(context.Context, llm.Model) error {
				if k.idle.Swap(false) { // A note has begun the run, and no prompt.
					k.withTasks(k.scanTasks)
				}
				return nil
			}
			hooks.Close = func() error {
				k.withTasks(k.scanTasks)
				cancel()
				k.background.Wait()
				return nil
			}
			return hooks, nil
		},
	}
}

// SubagentExtension watches the calls of a subagent, which count as the session's own.
func (k *Keeper) SubagentExtension() pith.Extension {
	return pith.Extension{
		Name: "checkpoints",
		Setup: func(context.Context, *pith.Session) (pith.Hooks, error) {
			return k.callHooks(), nil
		},
	}
}

// now returns the time in nanoseconds. It never repeats or goes back, since it orders the journal.
func (k *Keeper) now() int64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lastTime = max(k.lastTime+1, time.Now().UnixNano())
	return k.lastTime
}

func (k *Keeper) active() bool { return !k.Passive && !k.Disabled() }

// Disabled reports whether the project has proved too large for checkpoints.
func (k *Keeper) Disabled() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.disabled
}

// begin sees to the checkpoint of a prompt.
func (k *Keeper) begin(_ context.Context, message *llm.Message) error {
	if !k.active() {
		return nil
	}
	k.idle.Store(false)
	k.withTasks(k.scanTasks)
	p := prompt{name: promptName(message.Timestamp, k.session.ID()), at: k.now()}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.Lazy {
		k.putOff = append(k.putOff, p)
	} else {
		k.takeInBackground(p)
	}
	return nil
}

// catchUp begins the checkpoints that were put off.
func (k *Keeper) catchUp() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, p := range k.putOff {
		k.takeInBackground(p)
	}
	k.putOff = nil
}

// takeInBackground takes a prompt's checkpoint after those of earlier prompts. The caller holds k.mu.
func (k *Keeper) takeInBackground(p prompt) {
	done := make(chan struct{})
	before := k.latest
	k.latest = done
	k.background.Go(func() {
		if before != nil {
			<-before
		}
		err := k.take(p.name, p.at)
		k.report(err)
		close(done)
		if err == nil {
			k.report(k.pruneAll(k.ctx, k.session.ID()))
		}
	})
}

// report tells the user of a failure, which costs only the checkpoints.
func (k *Keeper) report(err error) {
	if err == nil || k.ctx.Err() != nil {
		return
	}
	k.mu.Lock()
	if errors.Is(err, errTooLarge) {
		k.disabled = true
	}
	k.mu.Unlock()
	k.session.Notify(strings.TrimSpace("Checkpoints have failed: " + err.Error() + ". " + k.Remedy))
}

// take stores the files as they are before a prompt.
func (k *Keeper) take(name refName, at int64) error {
	unlock, err := k.lock(k.ctx)
	if err != nil {
		return err
	}
	defer unlock()
	files, err := k.scan(k.ctx, scanOptions{followed: k.followedFiles()})
	if err != nil {
		return err
	}
	tree, err := k.putTree(files)
	if err != nil {
		return err
	}
	k.saved = files
	maps.DeleteFunc(k.index.files, func(name string, _ indexEntry) bool { return !files.states[name].hasContent() })
	return errors.Join(k.saveRef(name, ref{Tree: tree, At: at}), k.saveIndex())
}

// followedFiles reads the journal at its first use, so that a restart changes nothing. The caller holds the lock.
func (k *Keeper) followedFiles() pathSet {
	if k.followed != nil {
		return k.followed
	}
	k.followed = pathSet{}
	for _, name := range k.refNames() {
		if name.series() != seriesCall || name.session() != k.session.ID() {
			continue
		}
		stored, _ := k.readRef(name) // A damaged ref has no steps.
		for _, step := range stored.Steps {
			for _, file := range step.Followed {
				k.followed.add(string(file))
			}
		}
	}
	return k.followed
}

// Await returns once the newest checkpoint is stored.
func (k *Keeper) Await(ctx context.Context) error {
	k.mu.Lock()
	latest := k.latest
	k.mu.Unlock()
	if latest == nil {
		return nil
	}
	select {
	case <-latest:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
