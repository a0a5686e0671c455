package pith

import (
	"context"
	"slices"

	"github.com/pith/pith/llm"
)

// admit shows the user's messages to [Hooks.BeforePrompt], and returns what is left of the
// input, followed by the notes. If all of the user's messages are refused, that is an error.
func (s *Session) admit(ctx context.Context, input []*llm.Message) (kept []*llm.Message, err error) {
	var refusals []error
	for _, m := range input {
		if refusal := s.checkPrompt(ctx, m); refusal != nil {
			refusals = append(refusals, refusal)
		} else {
			kept = append(kept, m)
		}
	}
	if len(refusals) > 0 && !slices.ContainsFunc(kept, isFromUser) {
		kept = nil
		err = refusals[0]
		refusals = refusals[1:]
	}
	for _, refusal := range refusals {
		s.notifyOfError(refusal)
	}
	if len(kept) == 0 {
		return nil, err
	}
	return append(kept, s.takeNotes()...), nil
}

// checkPrompt masks a message of the user's, and lets the hooks change or refuse it.
func (s *Session) checkPrompt(ctx context.Context, m *llm.Message) error {
	if !isFromUser(m) {
		return nil
	}
	m.Content = s.maskContent(m.Content) // A hook may send the prompt elsewhere.
	if err := s.callHooks(func(h *Hooks) error { return callIfSet(ctx, h.BeforePrompt, m) }); err != nil {
		return err
	}
	m.Content = s.maskContent(m.Content) // A hook may have added to it.
	return nil
}

// admitQueued is [Session.admit] for what comes in the middle of a run, which goes on without what is refused.
func (s *Session) admitQueued(ctx context.Context, input []*llm.Message) []*llm.Message {
	kept, err := s.admit(ctx, input)
	if err != nil && ctx.Err() == nil {
		s.notifyOfError(err)
	}
	return kept
}

// followUpsTo returns the input that keeps a run going after the reply with which it would end.
func (s *Session) followUpsTo(ctx context.Context, reply *llm.Message) ([]*llm.Message, error) {
	if input := s.admitQueued(ctx, s.takeFollowUps()); len(input) > 0 {
		return input, nil
	}
	if notes := s.takeNotesIfWaking(); len(notes) > 0 {
		return notes, nil
	}
	if err := s.callHooks(func(h *Hooks) error { return callIfSet(ctx, h.BeforeStop, reply) }); err != nil {
		return nil, err
	}
	return s.takeNotesIfWaking(), nil
}
