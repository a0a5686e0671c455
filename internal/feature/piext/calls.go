package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Call is something that extensions can ask of pith.
type Call struct {
	run func(context.Context, json.RawMessage) (any, error)
	// Slow calls do not count toward [Options.Limit]. Driven ones are run by the goroutine that drives the app.
	Slow, Driven bool
	// early ones can be made before there is a session.
	early bool
}

// Serve returns the call that a function answers.
func Serve[P, R any](answer func(context.Context, P) (R, error)) Call {
	return Call{run: func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params P
		if err := jsonio.Unmarshal(raw, &params); err != nil {
			return nil, fmt.Errorf("an argument has the wrong shape: %w", err)
		}
		return answer(ctx, params)
	}}
}

// Get returns the call that takes nothing, and cannot fail.
func Get[R any](value func() R) Call {
	return Serve(func(context.Context, struct{}) (R, error) { return value(), nil })
}

// Early lets a factory make a call.
func Early(c Call) Call {
	c.early = true
	return c
}

// Slow marks a call as such.
func Slow(c Call) Call {
	c.Slow = true
	return c
}

// Text is the parameters of a call that takes one.
type Text struct {
	Text string `json:"text"`
}

func withText(do func(string) error) Call {
	return Serve(func(_ context.Context, p Text) (any, error) { return nil, do(p.Text) })
}

func (s *Set) allCalls() map[string]Call {
	session := s.session.Load
	calls := map[string]Call{
		"register": Early(Serve(s.register)), "install": Early(Slow(Serve(s.host.install))), "tools": Early(Serve(s.listTools)), "activate": Serve(s.activate),
		"entries": Early(Serve(s.entries)), "session": Early(Get(s.aboutSession)), "messages": Get(func() []*llm.Message { return s.Log.Messages() }),
		"append": Serve(s.append), "sendMessage": Serve(s.sendMessage), "sendUserMessage": Serve(s.sendUserMessage),
		"state": Get(s.state), "systemPrompt": Get(func() string { return session().Request().System }),
		"setName":     withText(func(name string) error { return session().SetName(name) }),
		"setThinking": withText(func(level string) error { return session().SetThinking(llm.ThinkingLevel(level)) }),
		"abort": Get(func() any {
			session().Abort()
			return nil
		}),
		"idle":    Serve(func(ctx context.Context, _ struct{}) (any, error) { return nil, s.AwaitIdle(ctx) }),
		"compact": Serve(s.compact),
		"instructions": Early(Get(func() string {
			if session() == nil {
				return s.Instructions
			}
			return session().Instructions()
		})),
	}
	for _, more := range []map[string]Call{s.uiCalls(), s.programCalls()} {
		for name, call := range more {
			calls[name] = Early(call)
		}
	}
	maps.Copy(calls, s.Calls)
	return calls
}

func (s *Set) serve(ctx context.Context, m message) (result any, err error) {
	call, known := s.calls[m.Method]
	switch {
	case !known:
		return nil, errors.New("pith has no call " + m.Method)
	case !call.early && s.session.Load() == nil:
		return nil, errors.New("that cannot be done while extensions load; do it on session_start")
	}
	s.host.mu.Lock()
	p := s.host.process
	s.host.mu.Unlock()
	run := func(ctx context.Context) {
		if call.Slow {
			p.markSlow(m.ID)
		}
		result, err = call.run(ctx, m.Params)
	}
	if !call.Driven {
		run(ctx)
		return result, err
	}
	started := make(chan struct{})
	done := make(chan struct{})
	s.errand(func(ctx context.Context) {
		defer close(done)
		close(started)
		run(ctx)
	})
	select {
	case <-done:
	case <-s.life.Done(): // the errand itself may have ended the session
		select {
		case <-started:
			<-done
		default:
			return nil, pith.ErrClosed
		}
	}
	return result, err
}

// AwaitIdle returns once no run is in progress.
func (s *Set) AwaitIdle(ctx context.Context) error {
	for run := s.session.Load().Running(); run != nil; run = s.session.Load().Running() {
		select {
		case <-run.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// compact waits for the end of a run, which Pi would abort.
func (s *Set) compact(ctx context.Context, p Text) (llm.Compaction, error) {
	if err := s.AwaitIdle(ctx); err != nil {
		return llm.Compaction{}, err
	}
	return s.session.Load().Compact(ctx, pith.CompactOptions{Focus: p.Text})
}

func (s *Set) state() object {
	session := s.session.Load()
	steering, followUps := session.Queued()
	model := session.Model()
	model.ContextWindow = cmp.Or(model.ContextWindow, 128000) // as Pi's extensions divide by it
	tokens, _ := s.Log.Tokens()
	return object{
		"model":         model,
		"thinkingLevel": session.Thinking(),
		"idle":          session.Running() == nil,
		"pending":       len(steering)+len(followUps) > 0,
		"usage": object{
			"tokens":        tokens,
			"contextWindow": model.ContextWindow,
			"percent":       100 * float64(tokens) / float64(model.ContextWindow),
		},
	}
}

func (s *Set) aboutSession() object {
	about := object{"header": s.Log.Header(), "dir": ""}
	if path := s.Log.Path(); path != "" {
		about["file"], about["dir"] = path, filepath.Dir(path)
	}
	if name := s.Log.Name(); name != "" {
		about["name"] = name
	}
	return about
}

func (s *Set) entries(_ context.Context, since Text) (object, error) {
	records, leafID, err := s.Log.Records(since.Text)
	entries := make([]json.RawMessage, len(records))
	for i, record := range records {
		entries[i] = record.JSON
	}
	return object{"entries": entries, "leafId": leafID}, err
}

// append adds an entry in Pi's format to the history, and returns its id.
func (s *Set) append(_ context.Context, entry json.RawMessage) (string, error) {
	id, stored, err := s.session.Load().AppendEntry(entry)
	if err != nil {
		return "", err
	}
	var header struct {
		Kind history.Kind `json:"type"`
	}
	if err := jsonio.Unmarshal(stored, &header); err != nil {
		return "", err
	}
	if header.Kind == history.KindCustom && s.UI.Record != nil {
		s.UI.Record(object{"type": "entry_appended", "entry": stored})
	}
	return id, nil
}

// sending is a message of an extension, and how to deliver it.
type sending struct {
	Content     llm.Content     `json:"content"`
	CustomType  string          `json:"customType"`
	Display     bool            `json:"display"`
	Details     json.RawMessage `json:"details"`
	DeliverAs   string          `json:"deliverAs"`
	TriggerTurn *bool           `json:"triggerTurn"`
}

func (s *Set) sendMessage(_ context.Context, m sending) (any, error) {
	session := s.session.Load()
	note := pith.Note{
		Kind:    cmp.Or(m.CustomType, "extension"),
		Text:    m.Content.Text(),
		Shown:   m.Display,
		Details: m.Details,
	}
	busy := session.Running() != nil
	note.Wake = busy
	if m.TriggerTurn != nil {
		note.Wake = *m.TriggerTurn
	}
	switch {
	case m.DeliverAs == "nextTurn":
		note.Wake = false
		session.Tell(note)
	case m.DeliverAs == "followUp" && busy && note.Wake:
		s.run.Lock()
		defer s.run.Unlock()
		s.run.later = append(s.run.later, note)
	default:
		return nil, session.Record(note)
	}
	return nil, nil
}

func (s *Set) sendUserMessage(_ context.Context, m sending) (any, error) {
	ifBusy := pith.FollowUpIfBusy
	if m.DeliverAs == "steer" {
		ifBusy = pith.SteerIfBusy
	}
	_, err := s.session.Load().Submit(context.Background(), ifBusy, m.Content...) //nolint:contextcheck // the run outlasts the call
	return nil, err
}
