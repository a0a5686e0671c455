// Package testguard notices when the model changes the tests of a check, and finds out whether the check passes without
// those changes. It reaches files only through a sandbox, needs no git, and never writes to the project.
package testguard

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pith/pith/sandbox"
)

// Options say which check is guarded.
type Options struct {
	Sandbox sandbox.Sandbox
	// Root is the project's folder. It is the sandbox's working directory, or lies above that.
	Root    string
	Command string
	// Home is the user's home folder, or "".
	Home string
	// HasBackground reports whether a command of the model's is running beside its calls.
	HasBackground func() bool
	// Foreign is told of the tests that someone other than the model has changed during its work.
	Foreign func(names []string)
}

// Changes has the model's changes to guarded files that nobody has accepted yet, in a form that can be stored.
type Changes map[string]change

type change struct {
	Original file `json:"original"`
	// Left is the sum of the file when it was last seen.
	Left string `json:"left,omitzero"`
}

// Guard follows the files of one check. It tells the model's changes from other people's by when they happen:
// it scans before the first call of a reply, and after the last. Its methods may be called concurrently.
type Guard struct {
	Options
	mentions map[string]mention
	// inert says that the check has no tests.
	inert bool

	mu sync.Mutex
	// seen is the latest scan. It is nil until the model has made a call that could change a file.
	seen    snapshot
	changes Changes
	// underTest has the files that the command names, and that have proved to be no part of the check.
	underTest map[string]bool
	// called says that the model has made a call since the latest scan, and prompted that the user has sent a message.
	called, prompted bool
	// hadBackground is what HasBackground said at the latest scan.
	hadBackground bool
	// blind is the failure of a scan, after which nothing can be said of the tests.
	blind error
}

// New returns a guard that goes on from the changes of an earlier one. It reads no file yet.
func New(opts Options, earlier Changes) *Guard {
	opts.Root = filepath.ToSlash(opts.Root)
	g := &Guard{
		Options:   opts,
		mentions:  mentionsIn(opts.Command, opts.Root, filepath.ToSlash(opts.Sandbox.Dir())),
		changes:   Changes{},
		underTest: map[string]bool{},
		prompted:  true,
	}
	g.inert = onlyInspects(opts.Command)
	if !g.inert {
		maps.Copy(g.changes, earlier)
	}
	return g
}

// Changes returns a copy of the changes that are known so far.
func (g *Guard) Changes() Changes {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.changes)
}

// Prompted says that the user has had a turn. A file that they have changed is then as they want it.
func (g *Guard) Prompted() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.prompted = true
}

// BeforeCall must come before each call of the model's that could change a file. Its only error is that of ctx.
func (g *Guard) BeforeCall(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.called && !g.prompted {
		return nil
	}
	g.update(ctx, false)
	if ctx.Err() == nil {
		g.called = true
	}
	return ctx.Err()
}

// AfterCalls notes what the calls of a reply have changed.
func (g *Guard) AfterCalls(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.called {
		g.update(ctx, false)
	}
}

// Look brings the guard up to date, and trusts no file's size and time. It belongs before and after a check.
func (g *Guard) Look(ctx context.Context) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.seen != nil || len(g.changes) > 0 {
		g.update(ctx, true)
	}
}

// Accept makes the files as they were last seen the originals.
func (g *Guard) Accept() {
	g.mu.Lock()
	defer g.mu.Unlock()
	clear(g.changes)
}

// update scans the files, and decides whose each difference is. The caller holds the lock.
func (g *Guard) update(ctx context.Context, thorough bool) {
	if g.inert || g.blind != nil {
		return
	}
	now, err := g.scan(ctx, thorough)
	if err != nil {
		if ctx.Err() == nil {
			g.blind = err
		}
		return
	}
	hasBackground := g.HasBackground()
	mayBeBackground := hasBackground || g.hadBackground
	var foreign []string
	for _, name := range g.differences(now) {
		before := g.seen[name]
		_, isChanged := g.changes[name]
		wasHidden := before.stamp != "" && before.stamp == now[name].stamp
		switch {
		case g.called, wasHidden, mayBeBackground && !g.prompted:
			if !isChanged {
				g.changes[name] = change{Original: before}
			}
		case g.prompted && !mayBeBackground:
			delete(g.changes, name)
		case !isChanged && (before.exists() || now[name].Role != testFile):
			foreign = append(foreign, name)
		}
	}
	for name, c := range g.changes {
		c.Left = now[name].Sum
		g.changes[name] = c
		if c.Left == c.Original.Sum {
			delete(g.changes, name)
		}
	}
	g.seen = now
	g.called = false
	g.prompted = false
	g.hadBackground = hasBackground
	if len(foreign) > 0 {
		g.Foreign(foreign)
	}
}

// differences returns the files that are not as they were last seen, in order.
func (g *Guard) differences(now snapshot) (names []string) {
	if g.seen == nil { // Of an earlier guard's files, only the changed ones are known.
		for name, c := range g.changes {
			if c.Left != now[name].Sum {
				names = append(names, name)
			}
		}
		return names
	}
	for name, f := range now {
		if f.Sum != g.seen[name].Sum {
			names = append(names, name)
		}
	}
	for name, f := range g.seen {
		if _, found := now[name]; !found && f.exists() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
