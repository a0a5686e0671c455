package pith

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Note is news from an extension for the model.
type Note struct {
	// Kind is stored as the message's CustomType.
	Kind string `json:"kind,omitzero"`
	Text string `json:"text"`
	// Shown notes are for the user to see too.
	Shown bool `json:"shown,omitzero"`
	// Wake has the model answer the note: the run goes on for it, or one is started.
	Wake bool `json:"wake,omitzero"`
	// Details are stored with it, for front ends.
	Details json.RawMessage `json:"details,omitempty"`
}

// Tell adds a note to the end of the next request, so that the cache is kept. During
// a run it joins the last tool result, since a user message there would make many
// templates drop the earlier thinking.
func (s *Session) Tell(note Note) {
	note = s.maskNote(note)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, note)
	s.wake()
}

// Record is [Session.Tell], but stores the note at once if the session is idle.
func (s *Session) Record(note Note) error {
	defer s.events.flush()
	note = s.maskNote(note)
	s.mu.Lock()
	if note.Wake || s.refusal() != nil {
		s.mu.Unlock()
		s.Tell(note)
		return nil
	}
	defer s.mu.Unlock()
	m := note.message()
	s.events.push(llm.Event{Type: llm.MessageStart, Message: m})
	s.events.push(llm.Event{Type: llm.MessageEnd, Message: m})
	if err := s.answerInterrupted(); err != nil {
		return err
	}
	return s.record(m)
}

func (n Note) message() *llm.Message {
	return &llm.Message{
		Role:       llm.RoleCustom,
		CustomType: n.Kind,
		Display:    n.Shown,
		Content:    llm.Content{llm.Text(n.Text)},
		Details:    n.Details,
		Timestamp:  time.Now().UnixMilli(),
	}
}

// wakes reports whether a note waits for an answer. The caller holds s.mu.
func (s *Session) wakes() bool {
	return slices.ContainsFunc(s.notes, func(n Note) bool { return n.Wake })
}

// wake starts a run for the notes, if one of them asks for that and it can. The caller holds s.mu.
func (s *Session) wake() {
	if !s.wakes() || s.standard == nil || s.refusal() != nil || s.answerInterrupted() != nil || s.begin(Turn{}) != nil {
		return // they go with the next prompt, which reports any fault
	}
	if ctx, run, err := s.occupy(context.Background()); err == nil {
		go s.work(ctx, run, agent.Start{Input: s.dequeueNotes()}, history.Item{})
	}
}

// dequeueNotes returns the notes as messages. The caller holds s.mu.
func (s *Session) dequeueNotes() (messages []*llm.Message) {
	for _, note := range s.notes {
		messages = append(messages, note.message())
	}
	s.notes = nil
	return messages
}

// takeNotes returns the notes; with onlyToWake, only if one of them asks for an answer.
func (s *Session) takeNotes(onlyToWake bool) []*llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if onlyToWake && !s.wakes() {
		return nil
	}
	return s.dequeueNotes()
}

// admit implements [agent.Loop.Admit].
func (s *Session) admit(ctx context.Context, input []*llm.Message) (kept []*llm.Message, err error) {
	var refusals []error
	for _, m := range input {
		if m.Role == llm.RoleUser {
			m.Content = s.maskContent(m.Content) // A hook may send the prompt elsewhere.
			if err := s.consult(func(h *Hooks) error { return callIfSet(ctx, h.BeforePrompt, m) }); err != nil {
				refusals = append(refusals, err)
				continue
			}
			m.Content = s.maskContent(m.Content) // A hook may have added to it.
		}
		kept = append(kept, m)
	}
	if len(refusals) > 0 && !slices.ContainsFunc(kept, func(m *llm.Message) bool { return m.Role == llm.RoleUser }) {
		kept = nil
		err = refusals[0]
		refusals = refusals[1:]
	}
	for _, refusal := range refusals {
		s.Notify(refusal.Error())
	}
	if len(kept) == 0 {
		return nil, err
	}
	return append(kept, s.takeNotes(false)...), nil
}

// admitQueued is [Session.admit] for what comes in the middle of a run, which goes on without what is refused.
func (s *Session) admitQueued(ctx context.Context, input []*llm.Message) []*llm.Message {
	kept, err := s.admit(ctx, input)
	if err != nil && ctx.Err() == nil {
		s.Notify(err.Error())
	}
	return kept
}

// afterReply implements [agent.Loop.FollowUps].
func (s *Session) afterReply(ctx context.Context, reply *llm.Message) ([]*llm.Message, error) {
	if input := s.admitQueued(ctx, s.dequeue(&s.followUps, s.Behavior().FollowUpAll)); len(input) > 0 {
		return input, nil
	}
	if notes := s.takeNotes(true); len(notes) > 0 {
		return notes, nil
	}
	if err := s.consult(func(h *Hooks) error { return callIfSet(ctx, h.BeforeStop, reply) }); err != nil {
		return nil, err
	}
	return s.takeNotes(true), nil
}

// afterCalls implements [agent.Loop.Remark].
func (s *Session) afterCalls(ctx context.Context, results []*llm.Message) (string, error) {
	err := s.consult(func(h *Hooks) error { return callIfSet(ctx, h.AfterCalls, results) })
	var texts []string
	for _, note := range s.takeNotes(false) {
		texts = append(texts, note.Content.Text())
		if note.Display {
			s.Notify(note.Content.Text())
		}
	}
	return strings.Join(texts, "\n\n"), err
}

// consult asks each extension in turn, until one refuses.
func (s *Session) consult(ask func(*Hooks) error) error {
	for i := range s.hooks {
		if err := agent.Contain(func() error { return ask(&s.hooks[i]) }); err != nil {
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
