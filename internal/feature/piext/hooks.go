package piext

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// runState is what is known of the run in progress.
type runState struct {
	// terminating holds the ids of the calls after which the model need not be asked again.
	terminating sync.Map

	sync.Mutex
	// prompted says that before_agent_start has fired for this run.
	prompted bool
	// ended says that agent_end has fired since the last turn began.
	ended bool
	turn  int
	// messages are those to report in agent_end.
	messages []*llm.Message
	// followUps are the notes to deliver when the model would stop.
	followUps []pith.Note
	// thinking is the level that thinking_level_select will report as the previous one.
	thinking llm.ThinkingLevel
}

// attach connects the set to a session, and returns the hooks that fire Pi's events. [Set.updateLoadout] must follow.
func (s *Set) attach(session *pith.Session) pith.Hooks {
	s.run.thinking = session.Thinking()
	s.session.Store(session)
	return pith.Hooks{
		BeforePrompt:  s.beforePrompt,
		BeforeTurn:    s.beforeTurn,
		AroundRequest: s.aroundRequest,
		BeforeTool:    s.beforeTool,
		AfterTool:     s.afterTool,
		AfterCalls:    s.afterCalls,
		BeforeStop:    s.beforeStop,
		BeforeCompact: s.beforeCompact,
		RunShell:      s.runShell,
		OnEvent:       s.observe,
	}
}

// subagentHooks let the extensions judge a subagent's calls too.
func (s *Set) subagentHooks() pith.Hooks {
	return pith.Hooks{BeforeTool: s.beforeTool, AfterTool: s.afterTool}
}

func (s *Set) beforeTurn(ctx context.Context, _ llm.Model) error {
	s.drainEvents(ctx, nil)
	return nil
}

// forceSystemPrompt replaces the system prompt for a run. The text "" brings back the usual one.
func (s *Set) forceSystemPrompt(text string) error {
	return s.updateLoadout(func(base *baseLoadout) { base.SystemPrompt = text })
}

// emit waits for the handlers of an event, if there are any.
func (s *Set) emit(ctx context.Context, name string, fields object, outcome any) error {
	if !s.Listens(name) {
		return nil
	}
	return s.call(ctx, s.event(name, fields, outcome))
}

func (s *Set) beforePrompt(ctx context.Context, prompt *llm.Message) error {
	s.run.Lock()
	first := !s.run.prompted
	s.run.prompted = true
	s.run.Unlock()
	if !first || !s.Listens("before_agent_start") {
		return nil
	}
	s.drainEvents(ctx, nil)
	if err := s.forceSystemPrompt(""); err != nil {
		return err
	}
	fields := object{
		"messageType":  "user",
		"prompt":       prompt.Content.Text(),
		"systemPrompt": s.session.Load().Request().System,
	}
	images := slices.DeleteFunc(slices.Clone(prompt.Content), func(b llm.Block) bool { return b.Type != llm.BlockImage })
	if len(images) > 0 {
		fields["images"] = images
	}
	var forced string
	if err := s.emit(ctx, "before_agent_start", fields, &forced); err != nil {
		return err
	}
	return s.forceSystemPrompt(forced)
}

// beforeStop fires agent_end here, so that what its handlers queue keeps the run going.
func (s *Set) beforeStop(ctx context.Context, _ *llm.Message) error {
	s.endAgent()
	s.Tell("agent_before_settle", object{})
	s.drainEvents(ctx, nil)
	s.deliverFollowUps()
	return nil
}

func (s *Set) deliverFollowUps() {
	s.run.Lock()
	followUps := s.run.followUps
	s.run.followUps = nil
	s.run.Unlock()
	for _, note := range followUps {
		s.session.Load().Tell(note)
	}
}

func (s *Set) runShell(ctx context.Context, command string, opts pith.ShellOptions) (exitCode *int, err error) {
	if !s.Listens("user_bash") {
		return nil, nil
	}
	r := s.event("user_bash", object{"command": command, "excludeFromContext": opts.Private, "cwd": s.Dir}, &exitCode)
	r.timeout = 0
	r.onUpdate = func(update json.RawMessage) {
		var data []byte
		if jsonio.Unmarshal(update, &data) == nil {
			_, _ = opts.Output.Write(data) // The output keeps what it can, and a failure must not end the command.
		}
	}
	err = s.call(ctx, r)
	return exitCode, err
}
