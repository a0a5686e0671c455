package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Stack holds states that were left.
type Stack string

// Undo has those that a rewind or a redo has left, and Redo those that an undo has.
const (
	Undo Stack = "undo"
	Redo Stack = "redo"
)

// Keeper takes a session's checkpoints.
type Keeper struct {
	*Store
	// Passive takes none, and can still go back to those of earlier runs.
	Passive bool
	session *pith.Session
	// life ends with the session, which waits for work.
	life context.Context
	work sync.WaitGroup

	mu sync.Mutex
	// latest closes once the newest checkpoint is stored; it is nil before the first.
	latest chan struct{}
	gaveUp bool
}

// Extension begins a checkpoint with each prompt. The request does not wait for it; a call does.
func (k *Keeper) Extension() pith.Extension {
	return pith.Extension{Name: "checkpoints", Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
		var end context.CancelFunc
		k.session = s
		k.life, end = context.WithCancel(context.Background())
		return pith.Hooks{
			BeforePrompt: k.begin,
			BeforeTool:   func(ctx context.Context, _ *tool.Call) error { return k.Await(ctx) },
			Close:        func() error { end(); k.work.Wait(); return nil },
		}, nil
	}}
}

func (k *Keeper) begin(_ context.Context, prompt *llm.Message) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.Passive || k.gaveUp {
		return nil
	}
	before, done, name := k.latest, make(chan struct{}), nameOf(prompt.Timestamp)
	k.latest = done
	k.work.Go(func() {
		if before != nil {
			<-before
		}
		err := k.take(name)
		if close(done); err == nil {
			err = k.pruneAll(k.life, k.session.ID())
		}
		if err == nil || k.life.Err() != nil {
			return
		}
		k.mu.Lock()
		k.gaveUp = errors.Is(err, errTooLarge)
		k.mu.Unlock()
		k.session.Notify("Checkpoints have failed: " + err.Error() + ". The setting checkpoints.enabled turns them off.")
	})
	return nil
}

// nameOf names a checkpoint after the time of its prompt, by which a fork of the session finds it too.
func nameOf(timestamp int64) string { return strconv.FormatInt(timestamp, 10) }

func (k *Keeper) take(name string) error {
	unlock, err := k.lock(k.life)
	if err != nil {
		return err
	}
	defer unlock()
	tree, err := k.snapshot(k.life)
	if err != nil {
		return err
	}
	return k.save(name, k.session.ID(), Ref{Tree: tree})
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

// Before returns the tree from before the prompt that has this timestamp, or "".
func (k *Keeper) Before(timestamp int64) string {
	refs := k.refs()
	at := slices.IndexFunc(refs, func(ref fs.FileInfo) bool { return strings.HasPrefix(ref.Name(), nameOf(timestamp)+".") })
	if at < 0 {
		return ""
	}
	ref, _ := readRef(filepath.Join(k.Dir, "refs", refs[at].Name()))
	return ref.Tree
}

// Push stores a state that is about to be left.
func (k *Keeper) Push(ctx context.Context, stack Stack, ref Ref) error {
	unlock, err := k.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return k.save(fmt.Sprintf("%s-%d", stack, time.Now().UnixNano()), k.session.ID(), ref)
}

// Top returns the session's latest state of a stack, and the way to take it off.
func (k *Keeper) Top(stack Stack) (ref Ref, pop func() error, ok bool) {
	top := ""
	for _, file := range k.refs() {
		if strings.HasPrefix(file.Name(), string(stack)) && belongsTo(file, k.session.ID()) {
			top = max(top, file.Name())
		}
	}
	path := filepath.Join(k.Dir, "refs", top)
	ref, ok = readRef(path)
	return ref, func() error { return os.Remove(path) }, ok
}
