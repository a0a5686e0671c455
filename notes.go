package pith

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/llm"
)

// Note is news from an extension for the model.
type Note struct {
	// Kind is stored as the message's CustomType.
	Kind string `json:"kind,omitzero"`
	Text string `json:"text"`
	// Images follow the text.
	Images llm.Content `json:"images,omitempty"`
	// Shown notes are for the user to see too.
	Shown bool `json:"shown,omitzero"`
	// Wake has the model answer the note: the run goes on for it, or one is started.
	Wake bool `json:"wake,omitzero"`
	// Details are stored with it, for front ends.
	Details json.RawMessage `json:"details,omitempty"`
}

// Tell adds a note to the end of the next request, so that the cache is kept. During
// a run it joins the last tool result, since a user message there would make many
// templates drop the earlier thinking. In [Extension.Setup] and after [Session.Close],
// a note starts no run.
func (s *Session) Tell(note Note) {
	note = s.maskNote(note)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queueNote(note)
}

// Record is [Session.Tell], but stores the note at once if the session is idle.
func (s *Session) Record(note Note) error {
	note = s.maskNote(note)
	defer s.events.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	isIdle := s.checkIdle() == nil
	if note.Wake || !isIdle {
		s.queueNote(note)
		return nil
	}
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
		Content:    append(llm.Content{llm.Text(n.Text)}, n.Images...),
		Details:    n.Details,
		Timestamp:  time.Now().UnixMilli(),
	}
}

// queueNote keeps a note for the next request. The caller holds s.mu.
func (s *Session) queueNote(note Note) {
	s.notes = append(s.notes, note)
	s.startForNotes()
}

// hasWakingNote reports whether a note waits for an answer. The caller holds s.mu.
func (s *Session) hasWakingNote() bool {
	return slices.ContainsFunc(s.notes, func(n Note) bool { return n.Wake })
}

// startForNotes starts a run if a note asks for that. If none can start, the notes go
// with the next prompt, which reports any fault. The caller holds s.mu.
func (s *Session) startForNotes() {
	if !s.hasWakingNote() || s.prepareTurn(Turn{}) != nil {
		return
	}
	ctx, run, err := s.becomeBusy(context.Background())
	if err != nil {
		return
	}
	run.opening.input = s.dequeueNotes()
	go run.work(ctx)
}

// dequeueNotes takes all notes, as messages. The caller holds s.mu.
func (s *Session) dequeueNotes() (messages []*llm.Message) {
	for _, note := range s.notes {
		messages = append(messages, note.message())
	}
	s.notes = nil
	return messages
}

func (s *Session) takeNotes() []*llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dequeueNotes()
}

// takeNotesIfWaking takes all notes if one of them asks for an answer, and otherwise none.
func (s *Session) takeNotesIfWaking() []*llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.hasWakingNote() {
		return nil
	}
	return s.dequeueNotes()
}

// takeNotesAsContent takes all notes for the end of a tool result, and shows the user those that are to be shown.
func (s *Session) takeNotesAsContent() llm.Content {
	var texts []string
	var images llm.Content
	for _, note := range s.takeNotes() {
		texts = append(texts, note.Content.Text())
		images = append(images, note.Content[1:]...)
		if note.Display {
			s.events.post(llm.Event{Type: llm.Notice, Text: note.Content.Text(), Message: note})
		}
	}
	text := strings.Join(texts, "\n\n")
	if text == "" {
		return images
	}
	return append(llm.Content{llm.Text(text)}, images...)
}
