// Package checkpoint notes a folder's files before each prompt of a session, and takes back
// what the session's calls have changed since, those of its children included.
//
// It has a store of its own and runs no git. It works on the files of this machine, so the
// session's sandbox must have the folder under the same path. It keeps no copy of what git
// ignores, of files that look secret, or of files over 2 MB, and never removes or replaces those.
// A file that the session has not changed stays as it is. If the folder is inside a repository,
// that repository's ignore rules are read too.
package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/subagent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

const (
	defaultRetention = 30 * 24 * time.Hour
	defaultMaxBytes  = 2 << 30
)

var (
	// ErrNoCheckpoint is the error for a prompt that is not on the session's active branch, or has no checkpoint.
	ErrNoCheckpoint = engine.ErrNoCheckpoint
	// ErrNothingToUndo is the error of [Keeper.Undo] if every restore of the session has been undone, or there was none.
	ErrNothingToUndo = errors.New("there is nothing to undo")
)

// Options say what is kept, and where. Root and StoreDir are required.
type Options struct {
	// Root is the folder whose files are kept.
	Root string
	// StoreDir gets a folder named checkpoints, with a store for each Root. Sessions and processes
	// may share it. If it is inside Root, all that it holds is left out of the checkpoints.
	StoreDir string
	// Exclude, if set, reports whether a file or folder must not be copied. It gets an absolute
	// path without links, and may be called concurrently.
	Exclude func(path string) bool

	// Retention is how long checkpoints are kept; the default is 30 days. MaxBytes is the size beyond
	// which a store loses its oldest ones; the default is 2 GB. Both hold for every store in StoreDir.
	Retention time.Duration
	MaxBytes  int64
}

// Checkpoint stands for the files as they were before a prompt.
type Checkpoint struct {
	// EntryID is the prompt's in the session. [Keeper.Restore] and [pith.Session.MoveTo] take it.
	EntryID string
	// Prompt is its text, as it was first sent, and Time is when that was.
	Prompt string
	Time   time.Time
}

// Keeper keeps the checkpoints of one session. A later session on the same history
// finds them through a new Keeper with the same options. Its methods may be called concurrently.
type Keeper struct {
	engine *engine.Keeper

	// mu guards session, and is held while files are restored.
	mu      sync.Mutex
	session *pith.Session
}

// New returns a keeper. It writes nothing until its session has a prompt.
func New(opts Options) (*Keeper, error) {
	if opts.Root == "" || opts.StoreDir == "" {
		return nil, errors.New("checkpoints need Options.Root and Options.StoreDir")
	}
	if opts.Retention < 0 || opts.MaxBytes < 0 {
		return nil, errors.New("checkpoints cannot have a negative Retention or MaxBytes")
	}
	root, err := resolve(opts.Root)
	if err != nil {
		return nil, err
	}
	storeDir, err := resolve(opts.StoreDir)
	if err != nil {
		return nil, err
	}
	if storeDir == root {
		return nil, fmt.Errorf("the checkpoints of %s would hold themselves; choose another StoreDir", root)
	}
	store := &engine.Store{
		Dir:       engine.Folder(filepath.Join(storeDir, "checkpoints"), root),
		Root:      root,
		Retention: cmp.Or(opts.Retention, defaultRetention),
		MaxBytes:  cmp.Or(opts.MaxBytes, defaultMaxBytes),
	}
	if opts.Exclude != nil {
		store.Denied = func() func(string) bool { return opts.Exclude }
	}
	return &Keeper{engine: &engine.Keeper{Store: store, Unwatched: []string{subagent.ToolName}}}, nil
}

// resolve returns the absolute path of a folder that need not exist yet, with links followed.
func resolve(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return sandbox.NewHost(sandbox.HostOptions{Dir: absolute}).Resolve(context.Background(), absolute)
}

// Extension takes a checkpoint with each prompt, and watches the calls of tools that are not
// ReadOnly. It serves one session. If a checkpoint fails, the run goes on, with a [llm.Notice].
func (k *Keeper) Extension() pith.Extension {
	inner := k.engine.Extension()
	return pith.Extension{
		Name: inner.Name,
		Setup: func(ctx context.Context, s *pith.Session) (pith.Hooks, error) {
			k.mu.Lock()
			defer k.mu.Unlock()
			if k.session != nil {
				return pith.Hooks{}, errors.New("its Keeper already has a session; make one for each")
			}
			k.session = s
			return inner.Setup(ctx, s)
		},
	}
}

// List returns the checkpoints of the prompts on the session's active branch, oldest first.
func (k *Keeper) List(ctx context.Context) ([]Checkpoint, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	prompts, err := k.prompts(ctx)
	if err != nil {
		return nil, err
	}
	kept := k.engine.WithCheckpoint(timestampsOf(prompts))
	return slices.DeleteFunc(prompts, func(c Checkpoint) bool { return !slices.Contains(kept, c.Time.UnixMilli()) }), nil
}

// prompts returns all on the active branch, once the latest has its checkpoint. The caller holds the lock.
func (k *Keeper) prompts(ctx context.Context) ([]Checkpoint, error) {
	if k.session == nil {
		return nil, errors.New("the Keeper has no session; put its Extension into pith.Options.Extensions")
	}
	nodes, err := k.session.Tree()
	if err != nil {
		return nil, err
	}
	var prompts []Checkpoint
	for _, node := range nodes {
		if !node.Active || node.Message == nil || node.Message.Role != llm.RoleUser {
			continue
		}
		prompts = append(prompts, Checkpoint{
			EntryID: node.ID,
			Prompt:  node.Message.Content.Text(),
			Time:    time.UnixMilli(node.Message.Timestamp),
		})
	}
	return prompts, k.engine.Await(ctx)
}

func timestampsOf(prompts []Checkpoint) (timestamps []int64) {
	for _, prompt := range prompts {
		timestamps = append(timestamps, prompt.Time.UnixMilli())
	}
	return timestamps
}
