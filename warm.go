package pith

import (
	"context"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/llm"
)

// Warm has a local server read the conversation into its cache, so that the next
// prompt costs only its own tokens. It returns how many were new to the server.
// It does nothing during a run or on a hosted service, and gives way at once to a
// run or another warm-up; what the server has read by then stays in its cache.
// Progress may be nil.
func (s *Session) Warm(ctx context.Context, progress func(llm.Progress)) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	idle := s.run == nil && !s.closed
	if idle {
		s.stopWarming()
		s.stopWarming = cancel
	}
	s.mu.Unlock()
	if !idle {
		return 0, nil
	}
	req, provider := s.next()
	warmer, ok := provider.(llm.Warmer)
	if !ok {
		return 0, nil
	}
	if progress == nil {
		progress = func(llm.Progress) {}
	}
	ctx = origin.Mark(ctx, origin.Origin{Log: s.log, Request: req, Warming: true})
	return warmer.Warm(ctx, s.refused.Apply(s.log, req), progress)
}

// next returns the likeliest next request. For work that is unfinished, that is
// the one of [Session.Continue]: a prompt would push a partial reply out of the
// cache, and with many templates all the thinking since the last prompt.
func (s *Session) next() (*llm.Request, llm.Provider) {
	messages := s.log.Prompt().Messages
	switch last, ok := s.log.Last(); {
	case !ok, last.Role != llm.RoleAssistant && last.Role != llm.RoleToolResult,
		last.StopReason == llm.StopDone && last.Usage.Output > 0: // the model ended it, not an edit
		return s.upcoming(followedBy(messages, history.StandIn))
	case last.Continuable():
		req, provider := s.upcoming(history.Bridged(s.log.Before(last.EntryID)))
		req.Prefill = last.Message
		return req, provider
	}
	return s.upcoming(messages)
}
