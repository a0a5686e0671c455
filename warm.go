package pith

import (
	"context"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/llm"
)

// Warm has a local server read the conversation into its cache, so that the next
// prompt costs only its own tokens. It returns how many were new to the server.
// It does nothing during a run or on a hosted service, and gives way at once to a
// run or another warm-up; what the server has read by then stays in its cache.
// The request goes through [Hooks.AroundRequest] as [llm.PurposeWarm]. Progress may be nil.
func (s *Session) Warm(ctx context.Context, progress func(llm.Progress)) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	idle, err := s.claimWarming(cancel)
	if !idle {
		return 0, err
	}
	config := s.physical()
	warmer, ok := config.provider.(llm.Warmer)
	if !ok {
		return 0, nil
	}
	if progress == nil {
		progress = func(llm.Progress) {}
	}
	req := s.likeliestRequest(config)
	req.Purpose = llm.PurposeWarm
	reply, err := s.send(ctx, req, func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		ctx = origin.Mark(ctx, origin.Origin{Log: s.log, Request: req, Warming: true})
		read, err := warmer.Warm(ctx, s.refused.Apply(s.log, req), progress)
		return &llm.Message{Usage: llm.Usage{Input: read}}, err
	})
	if reply == nil {
		return 0, err
	}
	return reply.Usage.Input, err
}

// claimWarming ends the warm-up in progress in favour of the one that stop ends, if the session is idle.
func (s *Session) claimWarming(stop context.CancelFunc) (idle bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkReady(); err != nil || s.run != nil {
		return false, err
	}
	s.stopWarming()
	s.stopWarming = stop
	return true, nil
}

// likeliestRequest guesses the next request. For work that is unfinished, that is
// the one of [Session.Continue]: a prompt would push a partial reply out of the
// cache, and with many templates all the thinking since the last prompt.
func (s *Session) likeliestRequest(config *turnConfig) *llm.Request {
	messages := s.log.Prompt().Messages
	last, ok := s.log.Last()
	if !ok || awaitsPrompt(last.Message) {
		return s.requestWith(config, followedBy(messages, history.StandIn))
	}
	if !last.Continuable() {
		return s.requestWith(config, messages)
	}
	req := s.requestWith(config, history.Bridged(s.log.Before(last.EntryID)))
	req.Prefill = last.Message
	return req
}

// awaitsPrompt reports whether a conversation that ends with this message has no unfinished work.
func awaitsPrompt(last *llm.Message) bool {
	if last.Role != llm.RoleAssistant && last.Role != llm.RoleToolResult {
		return true
	}
	// A reply without usage was ended by an edit, and not by the model.
	return last.StopReason == llm.StopDone && last.Usage.Output > 0
}

// Tokenize returns the tokens of the prompt that the server would make of these messages,
// with the session's system prompt and tools. It returns nil if the provider is no
// [llm.Tokenizer], or cannot tell. The messages are as in [llm.Request], and go through
// [Hooks.AroundRequest] as [llm.PurposeTokenize].
func (s *Session) Tokenize(ctx context.Context, messages []*llm.Message) ([]int, error) {
	if err := s.checkHooksUsable(); err != nil {
		return nil, err
	}
	config := s.physical()
	tokenizer, ok := config.provider.(llm.Tokenizer)
	if !ok {
		return nil, nil
	}
	req := s.requestWith(config, secret.MapMessages(messages, s.mask))
	req.Purpose = llm.PurposeTokenize
	var tokens []int
	_, err := s.send(ctx, req, func(ctx context.Context, req *llm.Request) (*llm.Message, error) {
		tokens = tokenizer.Tokenize(ctx, s.refused.Apply(s.log, req))
		return &llm.Message{}, nil
	})
	return tokens, err
}
