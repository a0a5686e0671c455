package pith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/llm"
)

// Model returns the model in force. Its ContextWindow is the usable one, as
// far as the server has told.
func (s *Session) Model() llm.Model {
	s.mu.Lock()
	defer s.mu.Unlock()
	model := s.model
	model.ContextWindow = model.Window(s.provider)
	return model
}

// SetModel changes the model from the next request on.
func (s *Session) SetModel(model llm.Model, provider llm.Provider) error {
	if model.ID == "" || provider == nil {
		return errors.New("a model needs an ID and a provider")
	}
	defer s.events.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.choose(model, s.thinking); err != nil {
		return err
	}
	s.provider = provider
	s.memo = nil
	s.lent = nil
	s.refused.Reset()
	return nil
}

// SetRunModel changes the model and the thinking level until the run in progress
// ends. Without a provider the model stays, and so does the level if that is "".
func (s *Session) SetRunModel(model llm.Model, provider llm.Provider, level llm.ThinkingLevel) error {
	defer s.events.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run == nil {
		return errors.New("no run is in progress")
	}
	if s.lent == nil {
		s.lent = &choice{s.model, s.provider, s.thinking, true}
	}
	if provider == nil {
		model = s.model
		provider = s.provider
	}
	err := s.choose(model, cmp.Or(level, s.thinking))
	if err == nil {
		s.provider = provider
		s.memo = nil
	}
	return err
}

// Thinking returns the thinking level in force.
func (s *Session) Thinking() llm.ThinkingLevel {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.thinking
}

// SetThinking changes the thinking level, clamped to what the model offers.
func (s *Session) SetThinking(level llm.ThinkingLevel) error {
	if _, err := llm.ParseThinkingLevel(string(level)); err != nil {
		return err
	}
	defer s.events.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.choose(s.model, level)
	if own := s.lent; own != nil && err == nil { // it outlasts the turn
		own.thinking = own.model.ClampThinking(level)
	}
	return err
}

// choose puts a model and a level in force, and in the log unless they are
// there already. The caller holds s.mu.
func (s *Session) choose(model llm.Model, level llm.ThinkingLevel) error {
	level = model.ClampThinking(level)
	var changes []history.Entry
	logged := s.log.Selection()
	if logged.Provider != model.Provider || logged.ModelID != model.ID {
		changes = append(changes, history.Entry{
			Kind:     history.KindModelChange,
			Provider: model.Provider,
			ModelID:  model.ID,
		})
	}
	if logged.Thinking != level {
		changes = append(changes, history.Entry{Kind: history.KindThinkingChange, ThinkingLevel: level})
	}
	if len(changes) > 0 {
		if err := s.log.Append(changes...); err != nil {
			return err
		}
	}
	if level != s.thinking {
		s.events.push(llm.Event{Type: llm.ThinkingChanged, Text: string(level)})
	}
	s.model = model
	s.thinking = level
	return nil
}

func (s *Session) newReply() *llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &llm.Message{
		Role:          llm.RoleAssistant,
		API:           s.model.API,
		Provider:      s.model.Provider,
		Model:         s.model.ID,
		ThinkingLevel: s.thinking,
		StopReason:    llm.StopPending,
		Timestamp:     time.Now().UnixMilli(),
	}
}

// ask sends the history to the model, and fills in reply. If the reply is to
// replace an entry, the history ends before that.
func (s *Session) ask(ctx context.Context, reply, prefill *llm.Message, replacing string, emit func(llm.Delta)) error {
	req, provider := s.request()
	req.Prefill = prefill
	if replacing != "" {
		req.Messages = s.log.Before(replacing)
		req.Memo = nil
	}
	if bridged := history.Bridged(req.Messages); len(bridged) > len(req.Messages) {
		req.Messages = bridged
		req.Memo = nil
	}
	send := func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		ctx = origin.Mark(ctx, origin.Origin{Log: s.log, Request: req})
		return s.refused.Stream(ctx, s.log, provider, req, emit)
	}
	for _, hooks := range slices.Backward(s.hooks) {
		inner := send
		if hooks.AroundRequest != nil {
			send = func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
				return hooks.AroundRequest(ctx, req, inner)
			}
		}
	}
	streamed, err := send(ctx, req)
	if streamed != nil {
		started := reply.Timestamp
		*reply = *streamed
		reply.Role = llm.RoleAssistant
		reply.Timestamp = started
	}
	reply.API = req.Model.API
	reply.Provider = req.Model.Provider
	reply.Model = req.Model.ID
	reply.ThinkingLevel = req.Thinking
	reply.Usage.Cost = req.Model.Cost.Price(reply.Usage)
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.Overflow {
		return fmt.Errorf("%w. The session no longer fits the model's context window: /compact it, give the server a larger one, or start a new session", err)
	}
	return err
}

// Request returns what the model would get now, for looking at.
func (s *Session) Request() *llm.Request {
	req, _ := s.request()
	req.System = s.log.System().Text(s.patch())
	req.Memo = nil
	return s.refused.Apply(s.log, req)
}

func (s *Session) request() (*llm.Request, llm.Provider) {
	prompt := s.log.Prompt()
	s.mu.Lock()
	defer s.mu.Unlock()
	req := &llm.Request{
		Model:            s.model,
		Thinking:         s.thinking,
		ThinkingBudget:   s.opts.ThinkingBudgets[s.thinking],
		System:           prompt.System,
		Tools:            s.kit.Load().specs,
		Messages:         prompt.Messages,
		Tokens:           prompt.Tokens,
		TemplateThinking: s.behavior.TemplateThinking,
	}
	if prompt.Epoch != 0 {
		if s.memo == nil || s.memoEpoch != prompt.Epoch {
			s.memo = new(llm.Memo)
			s.memoEpoch = prompt.Epoch
		}
		req.Memo = s.memo
	}
	return req, s.provider
}

// patch returns the system message that the next request needs, or nil.
func (s *Session) patch() *llm.Message {
	k := s.kit.Load()
	return s.log.System().Patch(k.sections, k.specs)
}
