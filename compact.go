package pith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// CompactOptions adjust [Session.Compact]. Of two budgets the one that keeps
// less wins; with neither, [Compaction.KeepRecentTokens] applies.
type CompactOptions struct {
	// KeepMessages counts tool results too.
	KeepMessages, KeepTokens *int
	// Focus tells the model what matters most.
	Focus string
}

// CompactionPlan is a compaction that is about to start.
type CompactionPlan struct {
	// Reason is as in [llm.CompactionStart].
	Reason, Focus string
	// Messages are those that the summary replaces, as the model had them, and
	// FirstKeptEntryID is the entry after them, if any.
	Messages         []*llm.Message
	FirstKeptEntryID string
	// Summary, if a hook sets it, saves asking the model.
	Summary string
}

// ErrNothingToCompact is the error for a context that fits what is to be kept.
var ErrNothingToCompact = errors.New("nothing to compact: all of the session fits in what is kept")

// Compact has the model summarize the older messages, and puts the summary in
// their place. If it fails or is aborted, nothing changes. Messages that are
// queued meanwhile go with the next run.
func (s *Session) Compact(ctx context.Context, opts CompactOptions) (result llm.Compaction, err error) {
	keep := history.Keep{Messages: opts.KeepMessages, Tokens: opts.KeepTokens}
	if keep.Messages == nil && keep.Tokens == nil {
		keep.Tokens = new(s.budget().keep)
	}
	err = s.exclusively(ctx, func(ctx context.Context) error {
		result, err = s.compact(ctx, keep, "manual", opts.Focus)
		return err
	})
	return result, err
}

// budget holds the sizes of compaction, in tokens.
type budget struct{ window, reserve, keep int }

// assumedWindow stands for one that neither the configuration nor the server tells.
const assumedWindow = 128000

func (s *Session) budget() budget {
	window := cmp.Or(s.Model().ContextWindow, assumedWindow)
	wanted := s.Behavior().Compaction
	b := budget{window, min(16384, window/4), min(20000, window/4)}
	// A size that was meant for a larger window would leave no room at all.
	if wanted.ReserveTokens > 0 && wanted.ReserveTokens < window {
		b.reserve = wanted.ReserveTokens
	}
	if wanted.KeepRecentTokens > 0 && wanted.KeepRecentTokens < window-b.reserve {
		b.keep = wanted.KeepRecentTokens
	}
	return b
}

// autoCompaction implements [agent.Loop.Compaction]. A reply that is being
// replaced stays, and is no cause: its request has fitted once.
func (s *Session) autoCompaction(overflowed bool, replacing string) func(context.Context) error {
	b := s.budget()
	tokens, _ := s.log.Tokens()
	threshold := b.window - b.reserve
	keep := history.Keep{Tokens: &b.keep, Ceiling: threshold / 2, Entry: replacing}
	reason := "threshold"
	if overflowed { // the estimate may be what is wrong
		b.keep = min(b.keep, tokens/4)
		keep.Ceiling = max(min(keep.Ceiling, tokens/2), 1)
		reason = "overflow"
	} else if stuckAt := max(s.log.Compacted(), s.failedAt); stuckAt > threshold {
		threshold = stuckAt + b.reserve/2 // the last try brought no room, so wait for more to summarize
	}
	if s.Behavior().Compaction.Manual || !overflowed && (tokens <= threshold || replacing != "") {
		return nil
	}
	if _, ok := s.log.PlanCut(keep); !ok {
		return nil
	}
	return func(ctx context.Context) error {
		_, err := s.compact(ctx, keep, reason, "")
		if err != nil && ctx.Err() == nil {
			s.failedAt = tokens
		}
		return err
	}
}

func (s *Session) compact(ctx context.Context, keep history.Keep, reason, focus string) (result llm.Compaction, err error) {
	s.events.send(llm.Event{Type: llm.CompactionStart, Text: reason})
	defer func() {
		end := llm.Event{Type: llm.CompactionEnd, Text: reason, Aborted: err != nil && ctx.Err() != nil}
		if err == nil {
			end.Compaction = &result
			end.WillRetry = reason == "overflow"
			s.failedAt = 0
		} else if !end.Aborted {
			end.Err = err
		}
		s.events.send(end)
	}()
	cut, ok := s.log.PlanCut(keep)
	if !ok {
		return result, ErrNothingToCompact
	}
	plan := CompactionPlan{Reason: reason, Focus: focus, Messages: cut.Head, FirstKeptEntryID: cut.FirstKeptID}
	if err := s.consult(func(h *Hooks) error {
		return callIfSet(ctx, h.BeforeCompact, &plan)
	}); err != nil {
		return result, err
	}
	if plan.Summary != "" {
		return s.log.Compact(cut, plan.Summary, llm.Usage{})
	}
	b := s.budget()
	limit := min(b.reserve, b.window/4) * 4 / 5
	question := instruction(fmt.Sprintf("Write a summary of the conversation above, to stand in its place: you will go on from it alone. "+
		"Keep all that still matters of any earlier summary. Cover the goal, what INCOMING messages asked for and ruled out, "+
		"what OUTGOING messages did and decided, what TOOL results showed, the files that were read and changed, and what is left to do. "+
		"Keep exact names, paths and errors. Use at most %d words.", max(limit/3, 50)), plan.Focus)
	if s.Thinking() != llm.ThinkingOff { // thinking counts toward the limit
		limit += min(b.keep, limit)
	}
	system, tools := s.log.Overhead()
	summarizer := agent.Summarizer{
		Scale:  s.log.Scale().Tokens,
		Pair:   history.SummaryPair,
		Bridge: history.Bridged,
		Ask: func(ctx context.Context, messages []*llm.Message) (*llm.Message, error) {
			return s.askAside(ctx, aside{
				messages:  messages,
				question:  question,
				maxTokens: max(limit, 1024),
				reason:    reason,
			})
		},
	}
	const instructionSize = 250
	summary, usage, err := summarizer.Summarize(ctx, cut.Head, cut.Summarized, b.window-system-tools-instructionSize-min(b.reserve, b.window/4)/2)
	if err != nil {
		return result, fmt.Errorf("compaction failed, and the history is unchanged: %w", err)
	}
	return s.log.Compact(cut, strings.TrimSpace(summary), usage)
}
