package pith

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Continue starts a run with no new message. If the last message is a reply,
// the model goes on from its end, even in the middle of a thought, and the whole
// takes its place; a server that cannot do that generates it afresh. If the
// reply's calls have no results, they are run. On failure the reply stays as it was.
// The latest turn's settings hold, as for [Session.Resume].
func (s *Session) Continue(ctx context.Context) (*Run, error) {
	return s.startFromLast(ctx, func(last history.Item) (opening, error) {
		switch {
		case last.Role != llm.RoleAssistant:
			return opening{}, s.answerInterrupted()
		case last.Continuable():
			return opening{prefill: last.Message, replaces: last, continues: true}, nil
		case s.log.WasInterrupted():
			// Running the calls again could do their work twice.
			return opening{}, s.answerInterrupted()
		}
		return opening{calls: last.Message}, nil
	})
}

// Regenerate starts a run whose first reply takes the place of the last message,
// which must be a reply. That one stays in the session's tree.
func (s *Session) Regenerate(ctx context.Context) (*Run, error) {
	return s.startFromLast(ctx, func(last history.Item) (opening, error) {
		if last.Role != llm.RoleAssistant {
			remedy := cmp.Or(s.opts.Hints.Continue, "Session.Continue")
			return opening{}, fmt.Errorf("the last message is not a reply; %s asks for one", remedy)
		}
		return opening{replaces: last}, nil
	})
}

// startFromLast starts a run with the latest turn's settings, and the opening that plan finds for the last message.
func (s *Session) startFromLast(ctx context.Context, plan func(last history.Item) (opening, error)) (*Run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkCanStart(); err != nil {
		return nil, err
	}
	last, ok := s.log.Last()
	if !ok {
		return nil, errors.New("there is no conversation to continue")
	}
	first, err := plan(last)
	if err != nil {
		return nil, err
	}
	if err := s.applyLastTurn(); err != nil {
		return nil, err
	}
	return s.launch(ctx, first)
}

// isReplacing reports whether the next reply takes the place of another.
func (r *Run) isReplacing() bool { return r.opening.replaces.EntryID != "" }

// replace stores the run's first reply in the place of the old one, unless it
// failed. One that was aborted counts if it got further.
func (r *Run) replace(reply *llm.Message) error {
	old := r.opening.replaces
	wasToContinue := r.opening.continues
	r.opening = opening{}

	length := history.Scale(1).Tokens
	gotNowhere := reply.StopReason == llm.StopAborted && length(reply) <= length(old.Message)
	if reply.StopReason == llm.StopError || gotNowhere {
		r.noticeFirst("The reply stays as it was.")
		return nil
	}
	if wasToContinue && reply.StopReason == llm.StopDone {
		r.explainContinuation(old.Message, reply)
	}
	return r.session.log.Replace(old.EntryID, reply)
}

// explainContinuation tells the user if a reply that was to be continued has not simply grown.
func (r *Run) explainContinuation(old, reply *llm.Message) {
	versions := r.session.opts.Hints.Versions
	unchanged := reply.Content.Text() == old.Content.Text() && reply.Content.Thinking() == old.Content.Thinking()
	switch {
	case !r.prefilled && versions != "":
		r.noticeFirst(versions + " has the earlier version.")
	case r.prefilled && unchanged:
		r.noticeFirst("The model had nothing to add.")
	}
}

// noticeFirst puts a notice before the others that wait for the end of the reply.
func (r *Run) noticeFirst(text string) { r.notices = append([]string{text}, r.notices...) }
