package pith

import (
	"cmp"
	"errors"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Model returns the model in force. Its ContextWindow is the usable one, as
// far as the server has told. For a virtual model, it is that of [Session.Routed].
func (s *Session) Model() llm.Model {
	model := s.config.Load().model
	model.ContextWindow = s.Routed().Model.ContextWindow
	return model
}

// SetModel changes the model from the next request on.
func (s *Session) SetModel(model llm.Model, provider llm.Provider) error {
	if model.ID == "" || provider == nil {
		return errors.New("a model needs an ID and a provider")
	}
	defer s.events.flush()
	defer s.recallRoute() // This asks the router, so it must come after the lock is released.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	level := s.Thinking()
	current := s.config.Load().withModel(model, provider, level)
	if err := s.recordSelection(&current); err != nil {
		return err
	}
	s.setDefaults(s.defaults.withModel(model, provider, level), current)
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
	before := s.config.Load()
	if provider == nil {
		model = before.model
		provider = before.provider
	}
	config := before.withModel(model, provider, cmp.Or(level, before.thinking))
	config.hasRunModel = true
	if err := s.recordSelection(&config); err != nil {
		return err
	}
	s.setConfig(&config)
	return nil
}

// Thinking returns the thinking level in force.
func (s *Session) Thinking() llm.ThinkingLevel { return s.config.Load().thinking }

// SetThinking changes the thinking level, clamped to what the model offers.
// The change outlasts a turn that has a model of its own.
func (s *Session) SetThinking(level llm.ThinkingLevel) error {
	if _, err := llm.ParseThinkingLevel(string(level)); err != nil {
		return err
	}
	defer s.events.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	current := s.config.Load().withThinking(level)
	if err := s.recordSelection(&current); err != nil {
		return err
	}
	s.setDefaults(s.defaults.withThinking(level), current)
	return nil
}

func (c *turnConfig) withModel(model llm.Model, provider llm.Provider, level llm.ThinkingLevel) turnConfig {
	changed := *c
	changed.model = model
	changed.provider = provider
	changed.memo = new(promptMemo)
	return changed.withThinking(level)
}

func (c *turnConfig) withThinking(level llm.ThinkingLevel) turnConfig {
	changed := *c
	changed.thinking = c.model.ClampThinking(level)
	return changed
}

// recordSelection stores a config's model and thinking level, unless the history has them already.
func (s *Session) recordSelection(config *turnConfig) error {
	var changes []history.Entry
	stored := s.log.Selection()
	if stored.Provider != config.model.Provider || stored.ModelID != config.model.ID {
		changes = append(changes, history.Entry{
			Kind:     history.KindModelChange,
			Provider: config.model.Provider,
			ModelID:  config.model.ID,
		})
	}
	if stored.Thinking != config.thinking {
		changes = append(changes, history.Entry{Kind: history.KindThinkingChange, ThinkingLevel: config.thinking})
	}
	if len(changes) == 0 {
		return nil
	}
	return s.log.Append(changes...)
}
