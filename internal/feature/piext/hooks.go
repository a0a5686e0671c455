package piext

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// runState is what is known of the run in progress.
type runState struct {
	// terminating holds the ids of the calls after which the model need not be asked again.
	terminating sync.Map

	// announced holds the ids of the calls for which tool_execution_start has fired ahead of the session's event.
	announced sync.Map
	// heldStart is the reply whose message_start waits for its first part.
	heldStart atomic.Pointer[llm.Message]
	// suppliedSummary says that an extension has written the summary of the compaction in progress.
	suppliedSummary atomic.Bool

	sync.Mutex
	// prompted says that before_agent_start has fired for this run.
	prompted bool
	// started says that agent_start has fired, and agent_end has not.
	started bool
	// woken says that an extension has sent a note that asks for an answer, and settling that agent_before_settle
	// has fired. Both count from the start of the latest turn.
	woken, settling bool
	turn            int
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
		RouteTool:     s.routeTool,
		AroundTool:    s.keepValue,
		BeforeTool:    s.announceAndJudge,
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
	return pith.Hooks{BeforeTool: s.beforeTool, AroundTool: s.keepValue, AfterTool: s.afterTool}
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
	// What the handlers of turn_end add, such as a compaction, must come before the message.
	s.drainEvents(ctx, nil)
	if !first || !s.Listens("before_agent_start") {
		return nil
	}
	if err := s.forceSystemPrompt(""); err != nil {
		return err
	}
	fields := object{
		"messageType":  "user",
		"prompt":       prompt.Content.Text(),
		"systemPrompt": s.session.Load().Request().System,
	}
	if images := imagesOf(prompt.Content); len(images) > 0 {
		fields["images"] = images
	}
	var start runStart
	if err := s.emit(ctx, "before_agent_start", fields, &start); err != nil {
		return err
	}
	for _, m := range start.Messages {
		s.session.Load().Tell(m.note())
	}
	return s.forceSystemPrompt(start.SystemPrompt)
}

// beforeStop fires the events at the end of a run here, so that what their handlers queue keeps the run going.
// As in Pi, each comes only if the handlers before it have left the model nothing to do.
func (s *Set) beforeStop(ctx context.Context, _ *llm.Message) error {
	if s.hasMoreWork(ctx) {
		return nil
	}
	s.endAgent()
	if s.hasMoreWork(ctx) {
		return nil
	}
	s.beforeSettle("completed")
	s.hasMoreWork(ctx)
	return nil
}

// hasMoreWork waits for the handlers of the events so far, and reports whether there is something for the model to answer.
func (s *Set) hasMoreWork(ctx context.Context) bool {
	s.drainEvents(ctx, nil)
	s.deliverFollowUps()
	steering, followUps := s.session.Load().Queued()
	s.run.Lock()
	defer s.run.Unlock()
	return s.run.woken || len(steering)+len(followUps) > 0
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
