package sandboxing

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// watchQuarantine asks about the protected files that were written while no call ran. It does
// so as a prompt arrives and as a run ends, so that no question stops the model's work.
func watchQuarantine(agent *feature.Agent) pith.Hooks {
	b := boxOf(agent)
	if b == nil {
		return pith.Hooks{}
	}
	reviewer, ok := b.Owned.(sandbox.Reviewer)
	if !ok {
		return pith.Hooks{}
	}
	review := func(ctx context.Context, _ *llm.Message) error {
		for _, change := range reviewer.Changes() {
			if _, vouched := b.vouched.Load(change.Path); !vouched && ctx.Err() == nil {
				b.askAbout(ctx, agent.Session, reviewer, change)
			}
		}
		return nil
	}
	return pith.Hooks{BeforePrompt: review, BeforeStop: review}
}

// askAbout moves a file only after an explicit yes.
func (b *box) askAbout(ctx context.Context, s *pith.Session, reviewer sandbox.Reviewer, change sandbox.Change) {
	const move, leaveAlways = "Move it", "Leave it, and do not ask about it again"
	q := pith.Question{
		Title: "Move this file to quarantine?",
		Body: plain.Visible(change.Path+"\n"+change.Detail) + "\nIt was written while background processes ran in the sandbox, " +
			"and pith cannot tell by whom. If it was you or a program of yours, leave it.",
	}
	q.Offer(pith.ChoiceRefuse, "Leave it")
	q.Offer(pith.ChoiceAllow, move)
	q.Offer(pith.ChoiceRefuse, leaveAlways)
	// Without an answer the file stays. The user has had a notice about it.
	switch answer, _ := s.Ask(ctx, q); answer {
	case move:
		reviewer.Quarantine(change.Path)
	case leaveAlways:
		// The sandbox reports no more of a file that waits for a decision.
		b.vouched.Store(change.Path, true)
	default:
		reviewer.Keep(change.Path)
	}
}
