package checkpoint

import (
	"errors"
	"strings"

	"github.com/pith/pith"
	engine "github.com/pith/pith/internal/checkpoint"
	"github.com/pith/pith/internal/feature"
)

// askAboutDoubts allows those doubted files of a plan to which the user says yes. Any other answer, or none, leaves them as they are.
func askAboutDoubts(c *feature.Call, plan *engine.Plan) error {
	questions := []struct {
		doubt      engine.Doubt
		title, why string
	}{
		{
			engine.BothChanged, "Take back files that someone else changed too?",
			"Both this session and someone else changed these. Taking them back also takes back the other changes.",
		},
		{
			engine.MaybeOthers, "Take back changes that may be yours?",
			"pith cannot tell whether this session changed these, or someone else did at the same time.",
		},
		{
			engine.OnlyCopy, "Take back files that may be the only copy?",
			"A command may have moved or copied these from files that the rewind does not bring back.",
		},
	}
	for _, q := range questions {
		if names := plan.Doubted(q.doubt); len(names) > 0 {
			askAboutFiles(c, plan, q.title, q.why, names)
		}
	}
	return c.Context().Err()
}

// askAboutFiles reports whether the user has given an answer.
func askAboutFiles(c *feature.Call, plan *engine.Plan, title, why string, names []string) (answered bool) {
	const takeBack, oneByOne = "Take back", "Decide for each file"
	q := pith.Question{Title: title, Body: why + "\n" + strings.TrimSpace(plan.Actions(names...))}
	if len(names) == 1 {
		q.Diffs = masked(c, plan.Diffs(names...))
	}
	q.Offer(pith.ChoiceRefuse, "Leave alone")
	q.Offer(pith.ChoiceAllow, takeBack)
	if len(names) > 1 {
		q.Offer(pith.ChoiceOption, oneByOne)
	}
	answer, err := c.UI.Ask(c.Context(), q)
	// An RPC client or the user of -p has no dialogs for commands, but can answer the session.
	if errors.Is(err, feature.ErrNeedsTerminal) {
		answer, err = c.Session().Ask(c.Context(), q)
	}
	switch answer {
	case takeBack:
		plan.Allow(names...)
	case oneByOne:
		for _, name := range names {
			if !askAboutFiles(c, plan, title, why, []string{name}) {
				break
			}
		}
	}
	return err == nil
}
