package pith

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Extension adds a feature to a session.
type Extension struct {
	// Name stands in messages about the extension.
	Name string
	// Setup runs once, in [New], and must not start a run. An error fails New:
	// a session does not start without a guard that it was given. Its ways to
	// the project are [Session.Sandbox] and [Session.Instructions].
	Setup func(ctx context.Context, s *Session) (Hooks, error)
}

// Hooks are what an extension brings. All are optional. Those of different
// extensions run in the order of [Options.Extensions].
type Hooks struct {
	// Tools replace those in [Options.Tools] that have the same name.
	Tools []tool.Tool
	// Commands returns those that there are now. It may be called concurrently.
	Commands func() []Command

	// BeforePrompt sees each of the user's messages before it is recorded, and may
	// change its Content. An error drops it, and ends a run that has nothing else to do.
	BeforePrompt func(ctx context.Context, prompt *llm.Message) error
	// BeforeTurn comes before each request, when [Session.SetLoadout] is still in time for it. An error ends the run.
	BeforeTurn func(ctx context.Context, model llm.Model) error
	// AroundRequest makes each request of a run, by calling send. If it changes the
	// request, it must set its Memo to nil. The history keeps the reply that it returns.
	AroundRequest func(ctx context.Context, req *llm.Request, send Send) (*llm.Message, error)
	// RouteTool sees a call first, as the model wrote it. It may change the Name and
	// the Arguments, which all later hooks and events then see, and may return the tool
	// for the call, which need not have been offered. The history is not changed.
	RouteTool func(ctx context.Context, call *tool.Call) (*tool.Tool, error)
	// BeforeTool may change a call's Sandbox and Env, and its Arguments, which are
	// then checked again. An error or a panic refuses the call, and the model is told why.
	// It runs once the reply's earlier calls have ended, unless the turn could pause: with
	// a PermitTool, [Options.Approve] or a tool without Run, it sees all calls before any runs.
	BeforeTool func(ctx context.Context, call *tool.Call) error
	// PermitTool refuses in the same way. It runs after every BeforeTool, and so
	// sees the arguments with which the call will run. [ErrAsk] pauses the turn; the
	// call then comes by both hooks again when it is resumed.
	PermitTool func(ctx context.Context, call tool.Call) error
	// AroundTool makes each call that was permitted, by calling run once. It may
	// change the call's Sandbox and Env, or refuse by returning an error instead.
	// The first extension's is the outermost.
	AroundTool func(ctx context.Context, call tool.Call, run RunTool) (tool.Result, error)
	// AfterTool may change a result before it is capped and recorded. An error withholds
	// the result. It and AroundTool run concurrently for calls that run side by side.
	AfterTool func(ctx context.Context, call tool.Call, result *tool.Result) error
	// AfterCalls sees the results of one reply. An error ends the run once they are recorded.
	AfterCalls func(ctx context.Context, results []*llm.Message) error
	// BeforeStop sees the reply with which the run would end. A [Note] that wakes keeps it going.
	BeforeStop func(ctx context.Context, reply *llm.Message) error
	// BeforeCompact may change the Focus, or give the Summary. An error cancels the compaction.
	BeforeCompact func(ctx context.Context, plan *CompactionPlan) error
	// RunShell may run a command of [Session.Shell] itself. If it returns no exit code and no error, it has not.
	RunShell func(ctx context.Context, command string, opts ShellOptions) (exitCode *int, err error)

	// OnEvent is as [Options.OnEvent].
	OnEvent func(llm.Event)
	// Close runs when the session closes, after its last run.
	Close func() error
}

// Send makes a request, as [llm.Provider.Stream] does.
type Send func(ctx context.Context, req *llm.Request) (*llm.Message, error)

// RunTool makes a call, as [tool.Tool.Run] does.
type RunTool = func(ctx context.Context, call tool.Call) (tool.Result, error)

// Commands returns the commands of the session's extensions.
func (s *Session) Commands() (commands []Command) {
	for i, hooks := range s.hooks {
		if hooks.Commands == nil {
			continue
		}
		for _, command := range hooks.Commands() {
			command.Extension = s.opts.Extensions[i].Name
			commands = append(commands, command)
		}
	}
	return commands
}

// Offered returns the tools of the history's latest request. An extension that
// offers the same again keeps the server's cache.
func (s *Session) Offered() []llm.ToolSpec { return s.log.System().Tools() }

// install sets the extensions up. Their tools are sorted, so that the prompt
// does not depend on the order in which they became ready.
func (s *Session) install(ctx context.Context, extensions []Extension) error {
	var added []tool.Tool
	for _, extension := range extensions {
		hooks, err := extension.Setup(ctx, s)
		if err != nil {
			return fmt.Errorf("extension %s: %w", extension.Name, err)
		}
		added = append(added, hooks.Tools...)
		s.hooks = append(s.hooks, hooks)
		if hooks.RouteTool != nil {
			s.road.Route = append(s.road.Route, hooks.RouteTool)
		}
		if hooks.BeforeTool != nil {
			s.road.Before = append(s.road.Before, hooks.BeforeTool)
		}
		if hooks.PermitTool != nil {
			s.road.Permit = append(s.road.Permit, hooks.PermitTool)
		}
		if hooks.AroundTool != nil {
			s.road.Around = append(s.road.Around, hooks.AroundTool)
		}
		if hooks.AfterTool != nil {
			s.road.After = append(s.road.After, hooks.AfterTool)
		}
		if hooks.OnEvent != nil {
			s.events.listen(containListener(hooks.OnEvent, func(err error) {
				s.Notify(fmt.Sprintf("Extension %s gets no more events: %v", extension.Name, err))
			}))
		}
	}
	slices.SortStableFunc(added, func(a, b tool.Tool) int { return cmp.Compare(a.Name, b.Name) })
	for i, t := range added {
		if i > 0 && added[i-1].Name == t.Name {
			return fmt.Errorf("two extensions bring a tool named %q", t.Name)
		}
	}
	s.extensionTools = added
	return nil
}

// guardsCanPause reports whether anything could hold a call with [ErrAsk].
func (s *Session) guardsCanPause() bool {
	hasPermit := func(hooks Hooks) bool { return hooks.PermitTool != nil }
	return s.opts.Approve != nil || slices.ContainsFunc(s.hooks, hasPermit)
}

// containListener drops a listener that panics.
func containListener(listener func(llm.Event), report func(error)) func(llm.Event) {
	broken := false
	return func(e llm.Event) {
		if broken {
			return
		}
		if err := agent.Contain(func() error {
			listener(e)
			return nil
		}); err != nil {
			broken = true
			report(err)
		}
	}
}
