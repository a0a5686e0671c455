// Package permission decides which of a session's tool calls run, which are put to the user and
// which are refused, by rules and modes in Claude Code's form. It reads no settings.
//
// A rule is Tool, or Tool(specifier):
//
//	Bash(git push *)   each command of a script that starts so, however it is written
//	Read(.env)         a file of that name in any folder, for the file tools and for commands that name or search it
//	Edit(/docs/**)     files from the session's working directory on; //etc/** and ~/.ssh start elsewhere
//	Agent(reviewer)    a subagent
//	deploy(env:prod*)  any tool by its name or one of its aliases, here with the value of a parameter
//	mcp__tracker       all tools of an MCP server
//
// Deny comes before Ask, and Ask before Allow. Where a rule that denies or asks may apply, as when
// a script computes its arguments, the user is asked. Rules judge what a call says that it does. They
// cannot see what a program does once it runs; only the sandbox binds that.
package permission

import (
	"context"
	"fmt"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/agent"
	engine "github.com/pith/pith/internal/permission"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Mode decides the calls of which no rule speaks. Its values are Claude Code's names.
type Mode string

// The modes. Reading in the working directory, and tools that are Harmless, need no rule in any of them.
const (
	// Bypass runs the call. It is in force if no mode is given.
	Bypass Mode = "bypassPermissions"
	// AcceptEdits lets files in the working directory be changed, and asks about all else.
	AcceptEdits Mode = "acceptEdits"
	// Manual asks.
	Manual Mode = "default"
	// DontAsk refuses the call, and also whatever a rule would ask about.
	DontAsk Mode = "dontAsk"
	// Plan lets nothing be changed, whatever the rules allow. It runs ReadOnly tools and plain
	// commands that read, refuses edits and other commands, and asks about other tools.
	Plan Mode = "plan"
)

// Options hold the rules and the mode.
type Options struct {
	// Allow, Ask and Deny have one rule in each element.
	Allow, Ask, Deny []string
	Mode             Mode
	// Dirs are further folders of the sandbox that count as part of the working directory.
	Dirs []string
	// Tools are those that rules may name besides the session's own and those of package tool: the
	// tools that only a subagent, a [pith.Turn] or a later [pith.Loadout] has, and deferred MCP tools.
	// They are not offered to the model. For a tool without aliases, its Name is enough.
	Tools []tool.Tool
}

// Extension judges each call of a session and of its children. Put it after every extension that changes calls.
//
// A call that needs asking is put to [pith.Options.Ask] and waits for the answer, also in a child; the
// turn does not pause. Without that function, the call is refused. The model is told why a call was refused.
//
// [pith.New] fails for an unknown mode or a malformed rule. A rule must also be spelt well and name a
// tool, since it would otherwise let that tool run. This can be told only when all extensions have
// brought their tools, so for such a rule each run ends with an error before its first request.
func Extension(opts Options) pith.Extension {
	return pith.Extension{
		Name: "permission",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			if err := opts.checkSyntax(s); err != nil {
				return pith.Hooks{}, err
			}
			g := &guard{opts: opts, session: s}
			return pith.Hooks{BeforeTurn: g.beforeTurn, BeforeTool: g.beforeTool, AroundTool: g.aroundTool}, nil
		},
	}
}

// guard is the extension in one session. It reads the rules when the tools are known,
// and makes the policy at the first call, so that a turn which only chats leaves the sandbox alone.
type guard struct {
	opts    Options
	session *pith.Session

	mu     sync.Mutex
	config *engine.Config
	hooks  *pith.Hooks
}

func (g *guard) beforeTurn(context.Context, llm.Model) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.readRules()
}

func (g *guard) beforeTool(ctx context.Context, call *tool.Call) error {
	hooks, err := g.policyHooks(ctx)
	if err != nil {
		return err
	}
	return hooks.BeforeTool(ctx, call)
}

func (g *guard) aroundTool(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	hooks, err := g.policyHooks(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	return hooks.AroundTool(ctx, call, run)
}

// readRules sets config, unless that has been done. The caller holds the lock.
func (g *guard) readRules() error {
	if g.config != nil {
		return nil
	}
	config, err := g.opts.config(g.session)
	if err != nil {
		return fmt.Errorf("%w: %w", agent.ErrBrokenGuard, err)
	}
	g.config = config
	return nil
}

// policyHooks returns the hooks of the policy, which it makes at its first use.
func (g *guard) policyHooks(ctx context.Context) (*pith.Hooks, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hooks != nil {
		return g.hooks, nil
	}
	if err := g.readRules(); err != nil {
		return nil, err
	}
	box := g.session.Sandbox()
	root, err := box.Resolve(ctx, box.Dir())
	if err != nil {
		return nil, fmt.Errorf("the call cannot be judged: %w", err)
	}
	config := *g.config
	config.Dir = root
	config.Root = root
	config.RootLink = box.Dir()
	policy := engine.New(config)
	policy.SetMode(g.opts.mode())
	g.hooks = new(policy.Hooks(g.session, engine.NoAdviser{}))
	return g.hooks, nil
}
