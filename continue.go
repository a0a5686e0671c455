package pith

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Continue starts a run with no new message. If the last message is a reply,
// the model goes on from its end, even in the middle of a thought, and the whole
// takes its place; a server that cannot do that generates it afresh. If the
// reply's calls have no results, they are run. On failure the reply stays as it was.
// The latest turn's settings hold, as for [Session.Resume].
func (s *Session) Continue(ctx context.Context) (*Run, error) {
	return s.resume(ctx, func(last history.Item) (start agent.Start, replaces bool, err error) {
		switch {
		case last.Role != llm.RoleAssistant:
			return start, false, s.answerInterrupted()
		case last.Continuable():
			return agent.Start{Prefill: last.Message}, true, nil
		case s.log.WasInterrupted(): // running them again could do their work twice
			return start, false, s.answerInterrupted()
		}
		return agent.Start{Calls: last.Message}, false, nil
	})
}

// Regenerate starts a run whose first reply takes the place of the last message,
// which must be a reply. That one stays in the session's tree.
func (s *Session) Regenerate(ctx context.Context) (*Run, error) {
	return s.resume(ctx, func(last history.Item) (agent.Start, bool, error) {
		if last.Role != llm.RoleAssistant {
			return agent.Start{}, false, errors.New("the last message is not a reply; /continue asks for one")
		}
		return agent.Start{}, true, nil
	})
}

func (s *Session) resume(ctx context.Context, plan func(last history.Item) (start agent.Start, replaces bool, err error)) (*Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return nil, err
	}
	last, ok := s.log.Last()
	if !ok {
		return nil, errors.New("there is no conversation to continue")
	}
	start, replaces, err := plan(last)
	if err != nil {
		return nil, err
	}
	if !replaces {
		last = history.Item{}
	}
	if err := s.equipAsBefore(); err != nil {
		return nil, err
	}
	return s.launch(ctx, start, last)
}

// replace stores a reply in the place of another, unless it failed. One that
// was aborted counts if it got further. Wanted says that the old one was to be
// continued, and continued that the server did so. The remark is for the user.
func (s *Session) replace(old history.Item, reply *llm.Message, wanted, continued bool) (remark string, err error) {
	length := func(m *llm.Message) int { return history.Scale(1).Tokens(m) }
	switch {
	case reply.StopReason == llm.StopError, reply.StopReason == llm.StopAborted && length(reply) <= length(old.Message):
		return "The reply stays as it was.", nil
	case !wanted, reply.StopReason != llm.StopDone:
	case !continued:
		remark = "/swipe list has the earlier version."
	case reply.Content.Text() == old.Content.Text() && reply.Content.Thinking() == old.Content.Thinking():
		remark = "The model had nothing to add."
	}
	return remark, s.log.Replace(old.EntryID, reply)
}
