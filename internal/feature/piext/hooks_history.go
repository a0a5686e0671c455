package piext

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// suppliedSummary is one that an extension has written in place of the model.
type suppliedSummary struct {
	Summary string          `json:"summary"`
	Details json.RawMessage `json:"details"`
}

func (s *Set) beforeCompact(ctx context.Context, plan *pith.CompactionPlan) error {
	if !s.Listens("session_before_compact") {
		return nil
	}
	var outcome struct {
		suppliedSummary  `json:",inline"`
		Cancel           bool   `json:"cancel"`
		FirstKeptEntryID string `json:"firstKeptEntryId"`
	}
	fields := object{"preparation": s.preparation(plan), "reason": plan.Reason, "willRetry": plan.Reason == "overflow"}
	if plan.Focus != "" {
		fields["customInstructions"] = plan.Focus
	}
	r := s.event("session_before_compact", fields, &outcome)
	r.timeout = 0 // The handler may ask a model of its own, which takes long.
	if err := s.call(ctx, r); err != nil {
		return err
	}
	if outcome.Cancel {
		return feature.ErrCancelled
	}
	if outcome.Summary != "" {
		plan.Summary = outcome.Summary
		plan.Details = outcome.Details
		plan.FirstKeptEntryID = outcome.FirstKeptEntryID
		s.run.suppliedSummary.Store(true)
	}
	return nil
}

// preparation describes a compaction as Pi does.
func (s *Set) preparation(plan *pith.CompactionPlan) object {
	tokens, _ := s.Log.Tokens()
	settings := s.session.Load().Behavior().Compaction
	preparation := object{
		"firstKeptEntryId":    plan.FirstKeptEntryID,
		"messagesToSummarize": plan.Messages,
		"turnPrefixMessages":  []any{},
		"isSplitTurn":         false,
		"tokensBefore":        tokens,
		"settings": object{
			"enabled":          !settings.Manual,
			"reserveTokens":    cmp.Or(settings.ReserveTokens, 16384),
			"keepRecentTokens": cmp.Or(settings.KeepRecentTokens, 20000),
		},
	}
	if history.StartsWithSummary(plan.Messages) {
		preparation["previousSummary"] = plan.Messages[1].Content.Text()
		preparation["messagesToSummarize"] = plan.Messages[2:]
	}
	return preparation
}

func (s *Set) announceCompaction(e llm.Event) {
	fields := object{"reason": e.Text, "willRetry": e.WillRetry, "fromExtension": s.run.suppliedSummary.Swap(false)}
	if e.Compaction != nil {
		s.Tell("session_compact", fields)
		return
	}
	isCancelled := e.Err != nil && e.Err.Error() == feature.ErrCancelled.Error()
	fields["aborted"] = e.Aborted || isCancelled
	if e.Err != nil && !isCancelled {
		fields["errorMessage"] = e.Err.Error()
	}
	s.Tell("session_compact_failed", fields)
}

// permitMove lets the extensions cancel a move in the tree, or change its options. It is for the driver.
func (s *Set) permitMove(ctx context.Context, change feature.Change) error {
	if !s.Listens("session_before_tree") {
		return nil
	}
	move := change.Move
	preparation := object{"targetId": change.EntryID, "oldLeafId": change.FromID, "userWantsSummary": move.Summarize}
	if move.Focus != "" {
		preparation["customInstructions"] = move.Focus
	}
	if move.Label != "" {
		preparation["label"] = move.Label
	}
	var outcome struct {
		Cancel  bool            `json:"cancel"`
		Summary suppliedSummary `json:"summary"`
		Focus   string          `json:"customInstructions"`
		Label   string          `json:"label"`
	}
	r := s.event("session_before_tree", object{"preparation": preparation}, &outcome)
	if move.Summarize {
		r.timeout = 0 // The handler may ask a model of its own, which takes long.
	}
	if err := s.drive(ctx, r); err != nil {
		return err
	}
	if outcome.Cancel {
		return feature.ErrCancelled
	}
	move.Summary = outcome.Summary.Summary
	move.Details = outcome.Summary.Details
	move.Focus = cmp.Or(outcome.Focus, move.Focus)
	move.Label = cmp.Or(outcome.Label, move.Label)
	return nil
}

func (s *Set) announceMove(change feature.Change) {
	if !s.Listens("session_tree") {
		return
	}
	fields := object{"oldLeafId": change.FromID, "newLeafId": s.Log.Leaf()}
	items := s.Log.Items()
	if change.Move.Summarize && len(items) > 0 {
		if last := items[len(items)-1]; last.Role == llm.RoleBranchSummary && last.FromID == change.FromID {
			fields["summaryEntry"] = last.EntryID
			fields["fromExtension"] = change.Move.Summary != ""
		}
	}
	s.Tell("session_tree", fields)
}
