// Package permission decides which calls run, which are put to the user and which
// are refused, by rules and modes in the form of Claude Code's.
//
// A call stands for one or more uses, in the terms of package dialect. A judge takes each use apart
// into acts, such as the commands and files of a script, and merges their verdicts. A call that may
// run gets a guarded sandbox, which holds it to the rules for the files that it only comes upon.
package permission

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// stricter returns the stricter of two modes. An empty one counts as the loosest.
func stricter(a, b access.Mode) access.Mode {
	modes := access.Modes()
	return modes[max(slices.Index(modes, a), slices.Index(modes, b), 0)]
}

// Config holds the rules, and what gives them their meaning. Its functions may be nil.
type Config struct {
	access.Rules
	// Dir is the working directory in the sandbox, and Root the project around it.
	// HostRoot is the project where its rules were read.
	Dir, Root, HostRoot string
	// RootLink, if set, is another path to Root, by which the sandbox names it.
	RootLink string
	// Dirs count as part of the project. Own ones are free of any protection too, and Readable ones only for reading.
	Dirs, Own, Readable []string
	// Dialect gives calls the names and the inputs that rules and hooks are written for.
	Dialect *dialect.Dialect
	MCP     dialect.MCPTool
	// Tools are those of extensions, and Servers the names of the MCP servers, as for [access.Rules.WithTools].
	Tools, Servers []string
	// SkipSecrets says that nobody calls [Policy.Secrets], so that the denied files need not be read.
	SkipSecrets bool
	// Grants reports whether using a skill lifts any restriction or runs anything.
	Grants func(skill string) bool
	// Remember stores allow rules that the user has chosen in a dialog.
	Remember func(rules ...string) error
	// ReadOnly returns where commands can change nothing, for plan mode, or says why there is no such place.
	ReadOnly func(context.Context) (sandbox.Sandbox, error)
}

// Policy holds the rules and the mode of one agent. Its methods may be called concurrently.
type Policy struct {
	*shared
	parent *Policy
	// agent and mode narrow a subagent's rights. The mode is never Plan: readOnly stands for that.
	agent    access.Limit
	mode     access.Mode
	readOnly bool
	// worktree, if set, is a folder whose files are judged as those of the project.
	worktree string
	// commands are the lists of the commands and skills that were used since the last prompt.
	commands []access.Limit
}

// shared is what an agent has in common with its subagents.
type shared struct {
	Config
	// asking is held during a dialog, whose answer may settle the next one.
	asking chan struct{}
	// savedOutput holds the paths at which tools have saved output.
	savedOutput sync.Map
	denied      deniedSecrets

	mu       sync.Mutex
	base     access.Mode
	planning bool
}

// New returns the policy of a session.
func New(config Config) *Policy {
	config.Dir = filepath.ToSlash(config.Dir)
	config.Root = filepath.ToSlash(config.Root)
	return &Policy{
		shared:   &shared{Config: config, base: access.Open, asking: make(chan struct{}, 1)},
		worktree: filepath.ToSlash(config.RootLink),
	}
}

// Child returns the policy of a subagent, which allows nothing that p does not. Mode
// and worktree may be "". The files of a worktree are judged as the project's.
func (p *Policy) Child(limit access.Limit, mode access.Mode, worktree string) *Policy {
	child := &Policy{
		shared:   p.shared,
		parent:   p,
		agent:    p.asMeant(limit),
		mode:     p.mode,
		readOnly: p.readOnly || mode == access.Plan,
		worktree: cmp.Or(worktree, p.worktree),
	}
	if mode != access.Plan {
		child.mode = stricter(p.mode, mode)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	child.commands = slices.Clone(p.commands) // The subagent may outlast the prompt.
	return child
}

// Uses returns what a call does, in the terms of rules and hooks.
func (p *Policy) Uses(ctx context.Context, call tool.Call) []dialect.Use {
	return p.Dialect.Uses(ctx, call, p.MCP)
}

// Mode returns the mode in force.
func (p *Policy) Mode() access.Mode {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.planning || p.readOnly {
		return access.Plan
	}
	return stricter(p.base, p.mode)
}

// ReadsOnly reports whether the agent is in plan mode for good.
func (p *Policy) ReadsOnly() bool { return p.readOnly }

// Base returns the mode that is in force outside plan mode.
func (p *Policy) Base() access.Mode {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.base
}

// SetMode changes the mode of the session. Plan keeps the one before as [Policy.Base].
func (p *Policy) SetMode(mode access.Mode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.planning = mode == access.Plan
	if !p.planning {
		p.base = mode
	}
}

// InForce returns the rules, with those that were remembered since the start.
func (p *Policy) InForce() access.Rules {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.Rules
}

// Restrict puts the lists of a command in force, until [Policy.Release].
func (p *Policy) Restrict(limit access.Limit) {
	if limit.Allowed == nil && limit.Disallowed == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commands = append(slices.Clip(p.commands), p.asMeant(limit))
}

// Release ends what [Policy.Restrict] began.
func (p *Policy) Release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commands = nil
}

// Hides reports whether no call to a tool could run, so that it need not be offered.
func (p *Policy) Hides(name string) bool {
	bars := func(r access.Rule) bool { return !r.Scoped() && r.Except == nil && r.Names(name) }
	lists := func(r access.Rule) bool { return r.Names(name) || (servesMCP(name) && isForMCP(r)) }
	if slices.ContainsFunc(p.Deny, bars) {
		return true
	}
	for ancestor := p; ancestor != nil; ancestor = ancestor.parent {
		limit := ancestor.agent
		unlisted := limit.Allowed != nil && !slices.ContainsFunc(limit.Allowed, lists)
		if unlisted || slices.ContainsFunc(limit.Disallowed, bars) {
			return true
		}
	}
	return false
}

func (p *Policy) placeIn(ctx context.Context, box sandbox.Sandbox) *place {
	return &place{
		Place:    access.Place{Ctx: ctx, Box: box, Dir: p.Dir, Root: p.Root, HostRoot: filepath.ToSlash(p.HostRoot)},
		worktree: p.worktree,
	}
}

func (s *shared) isSavedOutput(path string) bool {
	_, ok := s.savedOutput.Load(path)
	return ok
}

// asMeant applies [access.Rules.WithTools] to what a command or an agent disallows.
func (p *Policy) asMeant(limit access.Limit) access.Limit {
	rules, _ := access.Rules{Deny: limit.Disallowed}.WithTools(p.Tools, p.Servers) // The user has had the notices at the start.
	limit.Disallowed = rules.Deny
	return limit
}
