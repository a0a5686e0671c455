package piext

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// allMethods returns the methods by the names under which the Node process calls them.
func (s *Set) allMethods() map[string]method {
	session := s.session.Load
	methods := map[string]method{
		"register":     early(newMethod(s.register)),
		"install":      early(slow(newMethod(s.host.install))),
		"tools":        early(getter(s.listTools)),
		"allTools":     early(getter(s.listAllTools)),
		"entries":      early(newMethod(s.entries)),
		"session":      early(getter(s.aboutSession)),
		"instructions": early(getter(s.instructions)),

		"activate":          newMethod(s.activate),
		"present":           newMethod(s.present),
		"append":            newMethod(s.append),
		"sendMessage":       newMethod(s.sendMessage),
		"sendUserMessage":   newMethod(s.sendUserMessage),
		"startRun":          newMethod(s.startRun),
		"usualSystemPrompt": newMethod(s.usualSystemPrompt),
		"compact":           newMethod(s.compact),
		"transcribe":        newMethod(s.transcribe),
		"pendingMessages":   getter(s.pendingMessages),
		"scopedModels":      getter(s.scopedModels.Load),
		"abort":             getter(s.abort),
		"state":             getter(s.state),

		"systemPrompt": getter(func() string { return session().Request().System }),
		"setName":      withText(func(name string) error { return session().SetName(name) }),
		"setThinking":  withText(func(level string) error { return session().SetThinking(llm.ThinkingLevel(level)) }),
		"idle":         newMethod(func(ctx context.Context, _ struct{}) (any, error) { return nil, s.AwaitIdle(ctx) }),
	}
	for name, m := range s.uiMethods() {
		methods[name] = early(m)
	}
	for name, m := range s.programMethods() {
		methods[name] = early(m)
	}
	maps.Copy(methods, s.nestedMethods())
	maps.Copy(methods, s.Methods)
	return methods
}

func (s *Set) abort() any {
	s.session.Load().Abort()
	return nil
}

func (s *Set) instructions() string {
	if session := s.session.Load(); session != nil {
		return session.Instructions()
	}
	return s.Instructions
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
func (s *Set) compact(ctx context.Context, p textParams) (llm.Compaction, error) {
	if err := s.AwaitIdle(ctx); err != nil {
		return llm.Compaction{}, err
	}
	return s.session.Load().Compact(ctx, pith.CompactOptions{Focus: p.Text})
}

func (s *Set) state() object {
	session := s.session.Load()
	steering, followUps := session.Queued()
	model := inPiShape(session.Model())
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
		about["file"] = path
		about["dir"] = filepath.Dir(path)
	}
	if name := s.Log.Name(); name != "" {
		about["name"] = name
	}
	return about
}

func (s *Set) entries(_ context.Context, since textParams) (object, error) {
	records, leafID, err := s.Log.Records(since.Text)
	entries := make([]json.RawMessage, len(records))
	for i, record := range records {
		entries[i] = record.JSON
	}
	return object{"entries": entries, "leafId": leafID}, err
}

type messagesParams struct {
	Messages []*llm.Message `json:"messages"`
}

// transcribe returns messages of any role as a provider would get them.
func (s *Set) transcribe(_ context.Context, p messagesParams) ([]*llm.Message, error) {
	// A request never ends with a reply, so Transcribe would make up a message after one. This one is cut off instead.
	sent := history.Transcribe(append(p.Messages, history.UserText("end")), s.IncomingPrefix)
	return sent[:len(sent)-1], nil
}

// pendingMessages returns the user's messages that are queued.
func (s *Set) pendingMessages() (messages []*llm.Message) {
	for _, text := range slices.Concat(s.session.Load().Queued()) {
		messages = append(messages, history.UserText(text))
	}
	return messages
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
	s.showEntry(stored)
	if header.Kind == history.KindCustom && s.UI.Record != nil {
		s.UI.Record(object{"type": "entry_appended", "entry": stored})
	}
	return id, nil
}
