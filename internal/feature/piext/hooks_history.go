package piext

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

func (s *Set) beforeCompact(ctx context.Context, plan *pith.CompactionPlan) error {
	if !s.Listens("session_before_compact") {
		return nil
	}
	tokens, _ := s.Log.Tokens()
	preparation := object{
		"firstKeptEntryId":    plan.FirstKeptEntryID,
		"messagesToSummarize": plan.Messages,
		"turnPrefixMessages":  []any{},
		"isSplitTurn":         false,
		"tokensBefore":        tokens,
	}
	if history.StartsWithSummary(plan.Messages) {
		preparation["previousSummary"] = plan.Messages[1].Content.Text()
		preparation["messagesToSummarize"] = plan.Messages[2:]
	}
	var outcome struct {
		Cancel     bool           `json:"cancel"`
		Compaction llm.Compaction `json:"compaction"`
	}
	r := s.event("session_before_compact", object{
		"preparation":        preparation,
		"customInstructions": plan.Focus,
		"reason":             plan.Reason,
		"willRetry":          plan.Reason == "overflow",
	}, &outcome)
	r.timeout = 0 // The handler may ask a model of its own, which takes long.
	err := s.call(ctx, r)
	plan.Summary = outcome.Compaction.Summary
	if outcome.Cancel {
		return feature.ErrCancelled
	}
	return err
}
