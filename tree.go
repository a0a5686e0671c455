package pith

import (
	"context"
	"fmt"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// MoveOptions adjust [Session.MoveTo].
type MoveOptions struct {
	// Summarize has the model sum up the messages that are left behind, for the
	// new branch to start with. Focus tells it what matters.
	Summarize bool
	Focus     string
}

// MoveTo goes on from another entry of the session's tree; no branch is lost.
// For a user message it goes to the entry before, and returns the message's
// text. If it fails or is aborted, the session stays where it was.
func (s *Session) MoveTo(ctx context.Context, entryID string, opts MoveOptions) (draft string, err error) {
	err = s.exclusively(ctx, func(ctx context.Context) error {
		move, err := s.log.PlanMove(entryID)
		if err != nil {
			return err
		}
		var summary *llm.Message
		draft = move.Draft
		if opts.Summarize && move.First != nil {
			req, _ := s.request()
			summary, err = s.askAside(ctx, aside{
				messages: req.Messages,
				question: summaryInstruction(move, opts.Focus),
			})
			if err != nil {
				return fmt.Errorf("cannot summarize the branch: %w", err)
			}
		}
		return s.log.Apply(move, summary)
	})
	return draft, err
}

func summaryInstruction(move history.Move, focus string) string {
	label := "INCOMING"
	switch move.First.Role {
	case llm.RoleAssistant:
		label = "OUTGOING"
	case llm.RoleToolResult:
		label = "TOOL"
	}
	text := fmt.Sprintf("The conversation is going back to before the %s message that starts %q. Summarize what happened from that message on, and nothing earlier: "+
		"what was tried, what was learned, which files were changed, and what failed. Be brief, and keep exact names and paths.", label, move.Opening())
	return instruction(text, focus)
}
