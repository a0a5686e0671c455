package pith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Extension adds a feature to a session.
type Extension struct {
	// Name identifies the extension in errors and notices.
	Name string
	// Setup runs once, in [New]. An error fails New: a session does not start
	// without a guard that it was given. Its ways to the project are [Session.Sandbox]
	// and [Session.Instructions]. Not all hooks are in place yet, so methods that would
	// start a run or a child, send a request, run a command or close the session fail.
	Setup func(ctx context.Context, s *Session) (Hooks, error)
}

// Hooks are what an extension brings. All are optional. Those of different
// extensions run in the order of [Options.Extensions].
type Hooks struct {
	// Tools replace those in [Options.Tools] that have the same name.
	Tools []tool.Tool
	// Commands returns the commands that the extension has now. It may be called concurrently.
	Commands func() []Command

	// BeforePrompt sees each of the user's messages before it is recorded, and may
	// change its Content. An error drops it, and ends a run that has nothing else to do.
	BeforePrompt func(ctx context.Context, prompt *llm.Message) error
	// BeforeTurn comes before each request, when [Session.SetLoadout] is still in time for it. An error ends the run.
	BeforeTurn func(ctx context.Context, model llm.Model) error
	// AroundRequest makes every request of the session, by calling send; the request's
	// Purpose says what it is for. It may be called concurrently. To change the request, it
	// replaces the fields and sets Memo to nil, but leaves the messages themselves as they
	// are. The same change to each purpose keeps the server's cache. If it calls
	// [Session.Complete], it must not do so for [llm.PurposeSide]. The reply that it returns counts.
	AroundRequest func(ctx context.Context, req *llm.Request, send Send) (*llm.Message, error)
	// RouteTool sees a call first, as the model wrote it. It may change the Name and
	// the Arguments, which all later hooks and events then see, and may return the tool
	// for the call, which need not have been offered. The history is not changed.
	RouteTool func(ctx context.Context, call *tool.Call) (*tool.Tool, error)
	// HasTool reports whether RouteTool can bring a tool of this name, so that [AskFor] can
	// check its names. If RouteTool is set without it, AskFor catches only names in the wrong case.
	HasTool func(ctx context.Context, name string) bool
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
	// Close runs when the session closes, after its last run. It can still call
	// [Session.StoreData], [Session.RecordUsage], [Session.Complete] and [Session.Ask].
	Close func() error
}

// Send makes a request, as [llm.Provider.Stream] does.
type Send func(ctx context.Context, req *llm.Request) (*llm.Message, error)

// RunTool makes a call, as [tool.Tool.Run] does.
type RunTool = func(ctx context.Context, call tool.Call) (tool.Result, error)

// Commands returns the commands of the session's extensions.
func (s *Session) Commands() (commands []Command) {
	s.mu.Lock()
	installed := s.hooks // It grows while extensions are set up.
	s.mu.Unlock()
	for _, hooks := range installed {
		if hooks.Commands != nil {
			commands = append(commands, hooks.Commands()...)
		}
	}
	return commands
}

// setUpExtensions installs the extensions in their order, and makes the session ready.
func (s *Session) setUpExtensions(ctx context.Context) error {
	for _, extension := range s.opts.Extensions {
		if err := s.install(ctx, extension); err != nil {
			return fmt.Errorf("extension %s: %w", extension.Name, err)
		}
	}
	s.buildPipeline()
	s.mu.Lock() // An extension may be at work already.
	defer s.mu.Unlock()
	if err := s.addExtensionTools(); err != nil {
		return err
	}
	s.ready = true
	return nil
}

func (s *Session) install(ctx context.Context, extension Extension) error {
	if extension.Setup == nil {
		return errors.New("it has no Setup function")
	}
	var hooks Hooks
	err := agent.Contain(func() (err error) {
		outside := &agent.Outside{Pipeline: &s.pipeline, ToolContext: s.toolContext}
		hooks, err = extension.Setup(agent.WithOutside(ctx, outside), s)
		return err
	})
	if err != nil {
		return err
	}
	if hooks.OnEvent != nil {
		s.events.listen(containListener(hooks.OnEvent, func(err error) {
			text := fmt.Sprintf("Extension %s gets no more events: %v", extension.Name, err)
			s.events.post(llm.Event{Type: llm.Notice, Text: text, Err: err})
		}))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(s.hooks, hooks)
	return nil
}

// addExtensionTools adds the extensions' tools to the defaults. They are sorted, so that
// the prompt does not depend on the order in which they became ready. The caller holds s.mu.
func (s *Session) addExtensionTools() error {
	for _, hooks := range s.hooks {
		s.extensionTools = append(s.extensionTools, hooks.Tools...)
	}
	slices.SortStableFunc(s.extensionTools, func(a, b tool.Tool) int { return cmp.Compare(a.Name, b.Name) })
	loadout := s.defaults.clone()
	for i, t := range s.extensionTools {
		if i > 0 && s.extensionTools[i-1].Name == t.Name {
			return fmt.Errorf("two extensions bring a tool named %q", t.Name)
		}
		loadout.Tools = putTool(loadout.Tools, t)
	}
	set, err := s.newToolset(loadout, s.opts.Instructions)
	if err != nil {
		return err
	}
	return s.setToolset(set)
}

// buildPipeline lines up what sees a tool call: the extensions, the masks, and last [Options.Approve].
func (s *Session) buildPipeline() {
	p := &s.pipeline
	p.Session = pipelineSession{s}
	for _, hooks := range s.hooks {
		if hooks.RouteTool != nil {
			p.Route = append(p.Route, hooks.RouteTool)
		}
		if hooks.BeforeTool != nil {
			p.Before = append(p.Before, hooks.BeforeTool)
		}
		if hooks.PermitTool != nil {
			p.Permit = append(p.Permit, hooks.PermitTool)
		}
		if hooks.AroundTool != nil {
			p.Around = append(p.Around, hooks.AroundTool)
		}
		if hooks.AfterTool != nil {
			p.After = append(p.After, hooks.AfterTool)
		}
	}
	if s.parent != nil {
		p.Confirm = s.confirmCall
	} else {
		p.CanPause = len(p.Permit) > 0 || s.opts.Approve != nil
	}
	p.Attended = s.opts.Ask != nil
	if s.keys != nil {
		p.Screen = s.refuseMasks
		// The masks are innermost, so that the extensions see what a tool has returned only with masks.
		p.Permit = append(p.Permit, s.refuseMasks)
		p.Around = append(p.Around, s.runMasked)
		p.Mask = s.maskResult
	}
	if s.opts.Approve != nil {
		p.Permit = append(p.Permit, s.opts.Approve)
	}
}

// callHooks calls a hook of each extension in turn, until one refuses or panics.
func (s *Session) callHooks(call func(*Hooks) error) error {
	for i := range s.hooks {
		if err := agent.Contain(func() error { return call(&s.hooks[i]) }); err != nil {
			return s.keys.MaskError(err)
		}
	}
	return nil
}

func callIfSet[T any](ctx context.Context, hook func(context.Context, T) error, subject T) error {
	if hook == nil {
		return nil
	}
	return hook(ctx, subject)
}

// containListener drops a listener that panics.
func containListener(listener func(llm.Event), report func(error)) func(llm.Event) {
	broken := false
	return func(e llm.Event) {
		if broken {
			return
		}
		err := agent.Contain(func() error {
			listener(e)
			return nil
		})
		if err != nil {
			broken = true
			report(err)
		}
	}
}
