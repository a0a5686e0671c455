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
	case llm.TurnStart:
		s.announceTurnStart()
	case llm.TurnEnd:
		s.announceTurnEnd(e)
	case llm.AgentEnd:
		s.endAgent()
	case llm.AgentSettled:
		s.announceSettled(e)
	case llm.CompactionEnd:
		s.announceCompaction(e)
	case llm.ThinkingChanged:
		s.Tell("thinking_level_select", object{"level": e.Text, "previousLevel": s.run.thinking})
		s.run.thinking = llm.ThinkingLevel(e.Text)
	case llm.MessageStart:
		if e.Message.Role == llm.RoleAssistant {
			s.run.heldStart.Store(new(*e.Message))
		} else {
			s.forward(e)
		}
	case llm.MessageUpdate:
		s.startReply()
		s.forward(e)
	case llm.MessageEnd:
		s.startReply()
		s.announceMessage(e.Message)
	case llm.ToolStart:
		if _, told := s.run.announced.LoadAndDelete(e.Call.ID); !told {
			s.forward(e)
		}
	case llm.ToolUpdate, llm.ToolEnd, llm.NameChanged:
		s.forward(e)
	}
}

// forward sends an event that has the same form in pith as in Pi.
func (s *Set) forward(e llm.Event) {
	if s.Listens(string(e.Type)) {
		s.post(eventjson.Of(e))
	}
}

// startReply fires message_start for the reply, if that is due. The session announces a reply before its request, and
// Pi when the answer begins, which is what extensions measure a model's speed from. The host builds the message of
// each message_update on it.
func (s *Set) startReply() {
	if reply := s.run.heldStart.Swap(nil); reply != nil && s.Listens("message_start", "message_update") {
		s.post(object{"type": "message_start", "message": reply})
	}
}

// announceMessage fires message_end for a message that has just been stored.
func (s *Set) announceMessage(m *llm.Message) {
	s.run.Lock()
	if s.run.started && s.Listens("agent_end") {
		s.run.messages = append(s.run.messages, m)
	}
	s.run.Unlock()
	// The end of a good reply was sent by aroundRequest, when a handler could still change it.
	alreadySent := m.Role == llm.RoleAssistant && !m.Failed()
	if alreadySent || !s.Listens("message_end") {
		return
	}
	fields := object{"message": m}
	if m.Role == llm.RoleUser || m.Role == llm.RoleToolResult {
		// The leaf may be an entry that an extension has added since.
		if last, ok := s.Log.Last(); ok && last.Role == m.Role && last.Timestamp == m.Timestamp {
			fields["entryId"] = last.EntryID
		}
	}
	s.Tell("message_end", fields)
}

// announceTurnStart fires agent_start too if that is due. In Pi, it follows before_agent_start.
func (s *Set) announceTurnStart() {
	s.run.Lock()
	defer s.run.Unlock()
	s.run.woken = false
	s.run.settling = false
	if !s.run.started {
		s.run.started = true
		s.run.turn = 0
		s.Tell("agent_start", object{})
	}
	s.Tell("turn_start", object{"turnIndex": s.run.turn, "timestamp": time.Now().UnixMilli()})
}

func (s *Set) announceTurnEnd(e llm.Event) {
	s.run.Lock()
	defer s.run.Unlock()
	index := s.run.turn
	s.run.turn++
	s.run.announced.Clear()
	if !s.Listens("turn_end") {
		return
	}
	replyID, resultIDs := s.Log.LatestTurn()
	s.Tell("turn_end", object{
		"turnIndex":          index,
		"message":            e.Message,
		"toolResults":        e.Messages,
		"messageEntryId":     replyID,
		"toolResultEntryIds": resultIDs,
		"pendingMessages":    s.pendingMessages(),
		"outcome":            outcomeOf(e.Message),
	})
}

// outcomeOf says in Pi's words how the work on a reply has ended.
func outcomeOf(reply *llm.Message) string {
	if reply.Failed() {
		return string(reply.StopReason)
	}
	return "completed"
}

// endAgent fires agent_end, once for each agent_start.
func (s *Set) endAgent() {
	s.run.Lock()
	defer s.run.Unlock()
	if s.run.started {
		s.Tell("agent_end", object{"messages": s.run.messages})
	}
	s.run.started = false
	s.run.messages = nil
}

// beforeSettle fires agent_before_settle, unless that has been done since the last turn.
func (s *Set) beforeSettle(outcome string) {
	s.run.Lock()
	defer s.run.Unlock()
	if !s.run.settling {
		s.Tell("agent_before_settle", object{"outcome": outcome})
	}
	s.run.settling = true
}

func (s *Set) announceSettled(e llm.Event) {
	switch {
	case e.Aborted:
	case e.Err != nil:
		s.beforeSettle("error")
	default:
		s.beforeSettle("completed")
	}
	s.run.Lock()
	s.run.prompted = false
	s.run.Unlock()
	s.forward(e)
	if !e.Aborted {
		s.deliverFollowUps()
	}
}
