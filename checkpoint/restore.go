package checkpoint

import (
	"context"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	engine "github.com/pith/pith/internal/checkpoint"
)

// RestoreOptions adjust [Keeper.Restore] and [Keeper.Undo].
type RestoreOptions struct {
	// Confirm is asked about each file whose return could lose someone's work: one that somebody
	// else has changed too, or may have, or one that may be the only copy of its content. The name
	// is as in a [Report]. Without a yes, the file stays. Confirm must not call the [Keeper].
	Confirm func(name string) bool
}

// Report names files by their paths from [Options.Root], for a person to read: a folder
// ends with a slash, and a name with a comma, a quote or a control character is quoted.
type Report struct {
	// Restored and Removed have been taken back. Moved has entries such as "dataset/ to data/".
	Restored, Removed, Moved []string
	// Unconfirmed have stayed for want of a yes from [RestoreOptions.Confirm].
	Unconfirmed []string
	// Left differ from the checkpoint and stay: they are somebody else's changes, or have no copy.
	Left []string
}

// Restore takes back what the session has changed in the files since just before a prompt,
// and tells the model so. If some files fail, it returns the report of the others with the
// error. During a run, it returns [pith.ErrBusy].
//
// The conversation stays as it is. To take that back too, call [pith.Session.MoveTo] afterwards.
func (k *Keeper) Restore(ctx context.Context, entryID string, opts RestoreOptions) (Report, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	prompts, err := k.promptsWhenIdle(ctx)
	if err != nil {
		return Report{}, err
	}
	first := slices.IndexFunc(prompts, func(c Checkpoint) bool { return c.EntryID == entryID })
	if first < 0 {
		return Report{}, ErrNoCheckpoint
	}
	plan, err := k.engine.PlanRewind(ctx, timestampsOf(prompts[first:]), creationTime(k.session))
	if err != nil {
		return Report{}, err
	}
	return k.apply(ctx, plan, engine.Undo, opts)
}

// Undo takes back the session's latest [Keeper.Restore] that has not been undone. It works as that does.
func (k *Keeper) Undo(ctx context.Context, opts RestoreOptions) (Report, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, err := k.promptsWhenIdle(ctx); err != nil {
		return Report{}, err
	}
	record, found := k.engine.Top(engine.Undo)
	if !found || record.Foreign {
		return Report{}, ErrNothingToUndo
	}
	plan, err := k.engine.PlanReturn(ctx, record)
	if err != nil {
		return Report{}, err
	}
	report, err := k.apply(ctx, plan, engine.Redo, opts)
	if err != nil {
		return report, err
	}
	return report, k.engine.Pop(record)
}

// promptsWhenIdle is [Keeper.prompts] for a session that must not be running.
func (k *Keeper) promptsWhenIdle(ctx context.Context) ([]Checkpoint, error) {
	if k.session != nil && k.session.Running() != nil {
		return nil, pith.ErrBusy
	}
	return k.prompts(ctx)
}

// creationTime returns when the session's history was begun, or forked.
func creationTime(s *pith.Session) time.Time {
	var header struct {
		Timestamp time.Time `json:"timestamp"`
	}
	_ = jsonio.Unmarshal(s.HeaderJSON(), &header) // Without the time, a fork owns none of its parent's changes.
	return header.Timestamp
}

// apply carries out a plan, and puts its record on a stack.
func (k *Keeper) apply(ctx context.Context, plan *engine.Plan, stack engine.Stack, opts RestoreOptions) (Report, error) {
	var confirmed []string
	for _, doubt := range []engine.Doubt{engine.BothChanged, engine.MaybeOthers, engine.OnlyCopy} {
		for _, name := range plan.Doubted(doubt) {
			if opts.Confirm != nil && opts.Confirm(name) {
				confirmed = append(confirmed, name)
			}
		}
	}
	plan.Allow(confirmed...)
	err := k.engine.Apply(ctx, plan, stack, "")
	done := plan.Report()
	if done.Changed() > 0 {
		k.session.Tell(plan.Note())
	}
	left := slices.Concat(done.Left[engine.NotOurs], done.Left[engine.ChangedMeanwhile], done.Left[engine.NoCopy])
	slices.Sort(left)
	return Report{
		Restored:    done.Restored,
		Removed:     done.Removed,
		Moved:       done.Moved,
		Unconfirmed: done.Left[engine.NotAllowed],
		Left:        left,
	}, err
}
