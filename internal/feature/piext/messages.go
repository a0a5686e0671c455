package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
)

// outgoingMessage is a message of an extension, and how to deliver it.
type outgoingMessage struct {
	Content     llm.Content     `json:"content"`
	CustomType  string          `json:"customType"`
	Display     bool            `json:"display"`
	Details     json.RawMessage `json:"details"`
	DeliverAs   string          `json:"deliverAs"`
	TriggerTurn *bool           `json:"triggerTurn"`
}

func (m outgoingMessage) note() pith.Note {
	return pith.Note{
		Kind:    cmp.Or(m.CustomType, "extension"),
		Text:    m.Content.Text(),
		Images:  imagesOf(m.Content),
		Shown:   m.Display,
		Details: m.Details,
	}
}

func imagesOf(content llm.Content) llm.Content {
	return slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return b.Type != llm.BlockImage })
}

func (s *Set) sendMessage(_ context.Context, m outgoingMessage) (any, error) {
	session := s.session.Load()
	note := m.note()
	if m.DeliverAs == "nextTurn" {
		session.Tell(note)
		return nil, nil
	}
	busy := session.Running() != nil
	note.Wake = busy
	if m.TriggerTurn != nil {
		note.Wake = *m.TriggerTurn
	}
	isFollowUp := m.DeliverAs == "followUp" && busy && note.Wake
	s.run.Lock()
	if isFollowUp {
		s.run.followUps = append(s.run.followUps, note)
	} else if note.Wake {
		s.run.woken = true
	}
	s.run.Unlock()
	if isFollowUp {
		return nil, nil
	}
	return nil, session.Record(note)
}

// deliverFollowUps hands the session the notes that have waited for the model to finish.
func (s *Set) deliverFollowUps() {
	s.run.Lock()
	followUps := s.run.followUps
	s.run.followUps = nil
	s.run.woken = s.run.woken || len(followUps) > 0
	s.run.Unlock()
	for _, note := range followUps {
		s.session.Load().Tell(note)
	}
}

func (s *Set) sendUserMessage(_ context.Context, m outgoingMessage) (any, error) {
	ifBusy := pith.FollowUpIfBusy
	if m.DeliverAs == "steer" {
		ifBusy = pith.SteerIfBusy
	}
	_, err := s.session.Load().Submit(context.Background(), ifBusy, m.Content...) //nolint:contextcheck // the run outlasts the call
	return nil, err
}

// runStart is what the handlers of before_agent_start have decided.
type runStart struct {
	// SystemPrompt is "" for the usual one.
	SystemPrompt string            `json:"systemPrompt"`
	Messages     []outgoingMessage `json:"messages"`
}

// usualSystemPrompt takes back what handlers have made of the system prompt for the last run, and returns it.
// It returns nil during a run, which keeps its own.
func (s *Set) usualSystemPrompt(context.Context, struct{}) (*string, error) {
	session := s.session.Load()
	if session.Running() != nil {
		return nil, nil
	}
	err := s.forceSystemPrompt("")
	return &session.Request().System, err
}

// startRun starts a run for an extension's message, which is the first of the messages.
func (s *Set) startRun(_ context.Context, start runStart) (any, error) {
	if err := s.forceSystemPrompt(start.SystemPrompt); err != nil {
		return nil, err
	}
	s.run.Lock()
	s.run.prompted = true
	s.run.Unlock()
	for i, m := range start.Messages {
		note := m.note()
		note.Wake = i == len(start.Messages)-1
		s.session.Load().Tell(note)
	}
	return nil, nil
}
