package piext

import (
	"time"

	"github.com/pith/pith/internal/core/eventjson"
	"github.com/pith/pith/llm"
)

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

func (s *Set) endAgent() {
	s.run.Lock()
	defer s.run.Unlock()
	if !s.run.ended {
		s.Tell("agent_end", object{"messages": s.run.messages})
	}
	s.run.ended = true
	s.run.messages = nil
}
