package permission

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/sandbox"
)

// guarded is the sandbox of one call. It holds the rules for the files that a search
// comes upon, and for a link that was made after the call was judged.
type guarded struct {
	sandbox.Sandbox
	// runsCommands says that the call's scripts are the model's, and not a tool's own.
	runsCommands bool
	// runner, if set, takes the commands.
	runner sandbox.Sandbox
	// hidesAsked keeps the files that a rule asks about out of a call, unless such a rule was why the user was asked.
	hidesAsked bool
	// target, if set, is the only file that may be written.
	target string

	mu    sync.Mutex
	judge *judge
}

func (p *Policy) guard(ctx context.Context, j *judge, runsCommands bool) *guarded {
	g := &guarded{Sandbox: j.Box, judge: j, runsCommands: runsCommands}
	if j.mode == access.Plan && runsCommands && p.ReadOnly != nil {
		g.runner, _ = p.ReadOnly(ctx) // Without such a sandbox, the commands themselves are judged.
	}
	return g
}

func (g *guarded) barsAllReading() bool {
	rules := g.judge.rules
	if slices.ContainsFunc(rules.Deny, barsAllReading) {
		return true
	}
	return g.hidesAsked && slices.ContainsFunc(rules.Ask, barsAllReading)
}

// check returns an error if a tool may not have a file. It calls locate only if a rule could apply.
func (g *guarded) check(ctx context.Context, tool string, locate func() access.File) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	j := g.judge
	if tool == access.Read && g.barsAllReading() {
		return fmt.Errorf("%w: a rule keeps files from being read", fs.ErrPermission)
	}
	if tool == access.Read && !j.barsSomeFiles() {
		return nil
	}
	j.Ctx = ctx
	file := locate()
	a := act{use: dialect.Use{Name: tool}, file: &file}
	v := j.barred(a, access.Deny)
	// If a rule asks about writing the target, the call has had its yes.
	hasTarget := tool == access.Edit && g.target != ""
	if g.hidesAsked && !hasTarget {
		v.merge(j.barred(a, access.Ask))
	}
	if hasTarget && file.Real != g.target {
		v.merge(denied("the path leads elsewhere than when the call was allowed"))
	}
	if v.Kind > access.Allow {
		return fmt.Errorf("%w: %s", fs.ErrPermission, v.Reason)
	}
	return nil
}

func (g *guarded) checkName(ctx context.Context, tool, name string) error {
	return g.check(ctx, tool, func() access.File { return g.judge.locate(name) })
}

func (g *guarded) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := g.checkName(ctx, access.Read, name); err != nil {
		return nil, err
	}
	return g.Sandbox.Open(ctx, name)
}

func (g *guarded) WriteFile(ctx context.Context, name string, data []byte) error {
	if err := g.checkName(ctx, access.Edit, name); err != nil {
		return err
	}
	return g.Sandbox.WriteFile(ctx, name, data)
}

func (g *guarded) ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	entries, err := g.Sandbox.ReadDir(ctx, name)
	dir := sync.OnceValue(func() access.File { return g.judge.locate(name) })
	isBarred := func(e fs.DirEntry) bool {
		locate := func() access.File {
			return access.File{Named: path.Join(dir().Named, e.Name()), Real: path.Join(dir().Real, e.Name())}
		}
		return g.check(ctx, access.Read, locate) != nil
	}
	return slices.DeleteFunc(entries, isBarred), err
}

func (g *guarded) Run(ctx context.Context, command sandbox.Command) (int, error) {
	script, note, err := g.prepare(ctx, command.Script)
	if err != nil {
		return 0, err
	}
	command.Script = script
	code, err := g.run(ctx, command)
	if note != "" && command.Stderr != nil {
		_, _ = io.WriteString(command.Stderr, note) // A writer that fails does not fail a command.
	}
	return code, err
}

// prepare makes the searches of the model's script leave out what is barred.
func (g *guarded) prepare(ctx context.Context, script string) (changed, note string, err error) {
	if !g.runsCommands {
		return script, "", nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.judge.Ctx = ctx
	if g.hidesAsked {
		return g.judge.withoutBarred(script, access.Deny, access.Ask)
	}
	return g.judge.withoutBarred(script, access.Deny)
}

func (g *guarded) run(ctx context.Context, command sandbox.Command) (int, error) {
	if g.runner == nil {
		return g.Sandbox.Run(ctx, command)
	}
	if g.Dir() != g.runner.Dir() {
		command.Script = "cd -- " + words.Quote(g.Dir()) + " || exit; " + command.Script
	}
	return g.runner.Run(ctx, command)
}

func (g *guarded) CreateTemp(ctx context.Context, pattern string) (io.WriteCloser, string, error) {
	w, name, err := g.Sandbox.CreateTemp(ctx, pattern)
	g.judge.policy.savedOutput.Store(filepath.ToSlash(name), true)
	return w, name, err
}
