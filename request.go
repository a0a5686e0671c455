package pith

import (
	"slices"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Request returns what the model would get now, for looking at. It has not been through
// [Hooks.AroundRequest]. In [Extension.Setup] it lacks the tools of extensions.
func (s *Session) Request() *llm.Request {
	config := s.physical()
	req := s.newRequest(config)
	req.System = s.log.System().Text(s.systemPatch(config))
	req.Memo = nil
	return s.refused.Apply(s.log, req)
}

// Offered returns the tools of the history's latest request. An extension that
// offers the same again keeps the server's cache.
func (s *Session) Offered() []llm.ToolSpec { return s.log.System().Tools() }

// promptMemo is the provider's encoding of the history, which holds for one epoch. The session's mu guards it.
type promptMemo struct {
	value *llm.Memo
	epoch int
}

// newRequest returns the request for a reply to the history as it is.
func (s *Session) newRequest(config *turnConfig) *llm.Request {
	prompt := s.log.Prompt()
	req := &llm.Request{
		Model:          config.model,
		Thinking:       config.thinking,
		ThinkingBudget: s.opts.ThinkingBudgets[config.thinking],
		System:         prompt.System,
		Tools:          config.declaration().tools,
		Messages:       prompt.Messages,
		Tokens:         prompt.Tokens,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	req.TemplateThinking = s.behavior.TemplateThinking
	if prompt.Epoch == 0 {
		return req
	}
	if config.memo.epoch != prompt.Epoch {
		*config.memo = promptMemo{value: new(llm.Memo), epoch: prompt.Epoch}
	}
	req.Memo = config.memo.value
	return req
}

// requestWith returns the request that these messages would be, without changing the history.
func (s *Session) requestWith(config *turnConfig, messages []*llm.Message) *llm.Request {
	req := s.newRequest(config)
	req.System = s.log.System().Text(s.systemPatch(config))
	req.Messages = messages
	req.Memo = nil
	system, tools := s.log.Overhead()
	req.Tokens = system + tools + s.log.Scale().Tokens(messages...)
	return req
}

// systemPatch returns the system message that the history needs for a request with this config, or nil.
func (s *Session) systemPatch(config *turnConfig) *llm.Message {
	declared := config.declaration()
	return s.log.System().Patch(declared.sections, declared.tools)
}

func followedBy(messages []*llm.Message, prompt string) []*llm.Message {
	return append(slices.Clip(messages), history.UserText(prompt))
}
