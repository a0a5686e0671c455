package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/eventjson"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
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

func (s *Set) beforeTool(ctx context.Context, call *tool.Call) error {
	s.drainEvents(ctx, nil)
	var outcome struct {
		Block     bool            `json:"block"`
		Reason    string          `json:"reason"`
		Terminate bool            `json:"terminate"`
		Input     json.RawMessage `json:"input"`
	}
	err := s.emit(ctx, "tool_call", object{
		"toolName":   call.Name,
		"toolCallId": call.ID,
		"input":      call.Arguments,
	}, &outcome)
	switch lost := s.lostGuard.Load(); {
	case lost != nil:
		return fmt.Errorf("the call is refused until /reload, since %s may judge calls and is not loaded", lost.Path)
	case err != nil:
		return fmt.Errorf("the call is refused, since an extension could not judge it: %w", err)
	case outcome.Block:
		s.run.terminating.Store(call.ID, outcome.Terminate)
		return errors.New(cmp.Or(outcome.Reason, "an extension has blocked the call"))
	case outcome.Input != nil:
		call.Arguments = outcome.Input
	}
	return nil
}

func (s *Set) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	fields := object{
		"toolName":   call.Name,
		"toolCallId": call.ID,
		"input":      call.Arguments,
		"content":    result.Content,
		"isError":    result.IsError,
	}
	if jsonio.Valid(result.Details) {
		fields["details"] = result.Details
	}
	return s.emit(ctx, "tool_result", fields, result)
}

func (s *Set) afterCalls(ctx context.Context, results []*llm.Message) error {
	s.drainEvents(ctx, nil)
	goesOn := false
	for _, result := range results {
		terminates, _ := s.run.terminating.LoadAndDelete(result.ToolCallID)
		goesOn = goesOn || terminates != true
	}
	if goesOn {
		return nil
	}
	return pith.ErrDone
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

func (s *Set) endAgent() {
	s.run.Lock()
	defer s.run.Unlock()
	if !s.run.ended {
		s.Tell("agent_end", object{"messages": s.run.messages})
	}
	s.run.ended = true
	s.run.messages = nil
}

func (s *Set) beforeCompact(ctx context.Context, plan *pith.CompactionPlan) error {
	if !s.Listens("session_before_compact") {
		return nil
	}
	tokens, _ := s.Log.Tokens()
	preparation := object{
		"firstKeptEntryId":    plan.FirstKeptEntryID,
		"messagesToSummarize": plan.Messages,
		"turnPrefixMessages":  []any{},
		"isSplitTurn":         false,
		"tokensBefore":        tokens,
	}
	if history.StartsWithSummary(plan.Messages) {
		preparation["previousSummary"] = plan.Messages[1].Content.Text()
		preparation["messagesToSummarize"] = plan.Messages[2:]
	}
	var outcome struct {
		Cancel     bool           `json:"cancel"`
		Compaction llm.Compaction `json:"compaction"`
	}
	r := s.event("session_before_compact", object{
		"preparation":        preparation,
		"customInstructions": plan.Focus,
		"reason":             plan.Reason,
		"willRetry":          plan.Reason == "overflow",
	}, &outcome)
	r.timeout = 0 // The handler may ask a model of its own, which takes long.
	err := s.call(ctx, r)
	plan.Summary = outcome.Compaction.Summary
	if outcome.Cancel {
		return feature.ErrCancelled
	}
	return err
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

// observe passes an event on. It never waits for Node, which may itself be waiting for the call that has caused the
// event.
func (s *Set) observe(e llm.Event) {
	switch e.Type {
	case llm.AgentEnd:
		s.endAgent()
	case llm.TurnStart, llm.TurnEnd:
		s.observeTurn(e)
	case llm.CompactionEnd:
		fields := object{"reason": e.Text, "willRetry": e.WillRetry, "aborted": e.Aborted}
		if e.Compaction != nil {
			s.Tell("session_compact", fields)
		} else {
			s.Tell("session_compact_failed", fields)
		}
	case llm.ThinkingChanged:
		s.Tell("thinking_level_select", object{"level": e.Text, "previousLevel": s.run.thinking})
		s.run.thinking = llm.ThinkingLevel(e.Text)
	case llm.AgentStart, llm.AgentSettled, llm.MessageEnd:
		s.track(e)
		s.forward(e)
	case llm.MessageStart, llm.MessageUpdate, llm.ToolStart, llm.ToolUpdate, llm.ToolEnd, llm.NameChanged:
		s.forward(e)
	}
	if e.Type == llm.AgentSettled && !e.Aborted {
		s.deliverFollowUps()
	}
}

// forward sends an event that has the same form in pith as in Pi.
func (s *Set) forward(e llm.Event) {
	// The end of a good reply was sent by aroundRequest, when a handler could still change it.
	alreadySent := e.Type == llm.MessageEnd && e.Message.Role == llm.RoleAssistant && !e.Message.Failed()
	if s.Listens(string(e.Type)) && !alreadySent {
		s.post(eventjson.Of(e))
	}
}

// track keeps the [runState] up to date.
func (s *Set) track(e llm.Event) {
	s.run.Lock()
	defer s.run.Unlock()
	switch {
	case e.Type == llm.AgentStart:
		s.run.ended = false
		s.run.turn = 0
	case e.Type == llm.AgentSettled:
		s.run.prompted = false
	case s.Listens("agent_end"):
		s.run.messages = append(s.run.messages, e.Message)
	}
}

func (s *Set) observeTurn(e llm.Event) {
	s.run.Lock()
	defer s.run.Unlock()
	if e.Type == llm.TurnEnd {
		s.announceTurnEnd(e)
		s.run.turn++
		return
	}
	if s.run.ended {
		s.run.ended = false
		s.run.turn = 0
		s.Tell("agent_start", object{})
	}
	s.Tell("turn_start", object{"turnIndex": s.run.turn, "timestamp": time.Now().UnixMilli()})
}

// announceTurnEnd fires turn_end. The caller holds the lock of s.run.
func (s *Set) announceTurnEnd(e llm.Event) {
	if !s.Listens("turn_end") {
		return
	}
	replyID, resultIDs := s.Log.LatestTurn()
	s.Tell("turn_end", object{
		"turnIndex":          s.run.turn,
		"message":            e.Message,
		"toolResults":        e.Messages,
		"messageEntryId":     replyID,
		"toolResultEntryIds": resultIDs,
	})
}
