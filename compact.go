package pith

import (
	"cmp"
	"context"
	"encoding/json"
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
	// Summary, if a hook sets it, saves asking the model. It gets the same additions as the model's.
	// A hook that gives it may also name another FirstKeptEntryID, or none, and give Details to be stored with it.
	Summary string
	Details json.RawMessage
}

// ErrNothingToCompact is the error for a context that fits what is to be kept.
var ErrNothingToCompact = errors.New("nothing to compact: all of the session fits in what is kept")

// Compact has the model summarize the older messages, and puts the summary in
// their place. The session adds the user's latest request, the skills in use and the
// changed files to it. If it fails or is aborted, nothing changes. Messages that are
// queued meanwhile go with the next run.
func (s *Session) Compact(ctx context.Context, opts CompactOptions) (result llm.Compaction, err error) {
	keep := history.Keep{Messages: opts.KeepMessages, Tokens: opts.KeepTokens}
	if keep.Messages == nil && keep.Tokens == nil {
		keep.Tokens = new(s.budget().keep)
	}
	err = s.exclusively(ctx, func(ctx context.Context) error {
		result, err = s.compact(ctx, keep, reasonManual, opts.Focus)
		return err
	})
	return result, err
}

// The reasons for a compaction, as events give them.
const (
	reasonManual    = "manual"
	reasonThreshold = "threshold"
	reasonOverflow  = "overflow"
)

// budget holds the sizes of compaction, in tokens.
type budget struct{ window, reserve, keep int }

// assumedWindow is the context window if neither the configuration nor the server gives one.
const assumedWindow = 128000

func (s *Session) budget() budget { return s.budgetFor(s.physical()) }

func (s *Session) budgetFor(config *turnConfig) budget {
	window := cmp.Or(config.model.Window(config.provider), assumedWindow)
	wanted := s.Behavior().Compaction
	b := budget{window: window, reserve: min(16384, window/4), keep: min(20000, window/4)}
	// A size that was meant for a larger window would leave no room at all.
	if wanted.ReserveTokens > 0 && wanted.ReserveTokens < window {
		b.reserve = wanted.ReserveTokens
	}
	if wanted.KeepRecentTokens > 0 && wanted.KeepRecentTokens < window-b.reserve {
		b.keep = wanted.KeepRecentTokens
	}
	return b
}

// autoCompaction is a compaction that a run has found to be due.
type autoCompaction struct {
	reason string
	keep   history.Keep
	// tokens is the size of the context before it.
	tokens int
}

// planAutoCompaction reports whether a compaction is due and possible. Replacing is the entry
// of a reply that is being replaced. That stays, and is no cause: its request has fitted once.
func (s *Session) planAutoCompaction(reason, replacing string) (autoCompaction, bool) {
	if s.Behavior().Compaction.Manual {
		return autoCompaction{}, false
	}
	b := s.budget()
	tokens, _ := s.log.Tokens()
	threshold := b.window - b.reserve
	keep := history.Keep{Tokens: new(b.keep), Ceiling: threshold / 2, Entry: replacing}
	if reason == reasonOverflow {
		// The estimate may be what is wrong, so much less is kept.
		keep.Tokens = new(min(b.keep, tokens/4))
		keep.Ceiling = max(min(keep.Ceiling, tokens/2), 1)
	} else {
		if stuckAt := max(s.log.Compacted(), s.compactionFailedAt); stuckAt > threshold {
			// The last try brought no room, so the next waits for more to summarize.
			threshold = stuckAt + b.reserve/2
		}
		if tokens <= threshold || replacing != "" {
			return autoCompaction{}, false
		}
	}
	_, possible := s.log.PlanCut(keep)
	return autoCompaction{reason: reason, keep: keep, tokens: tokens}, possible
}

func (s *Session) compactAutomatically(ctx context.Context, plan autoCompaction) error {
	_, err := s.compact(ctx, plan.keep, plan.reason, "")
	if err != nil && ctx.Err() == nil {
		s.compactionFailedAt = plan.tokens
	}
	return err
}

// compact does a compaction between the events that announce it.
func (s *Session) compact(ctx context.Context, keep history.Keep, reason, focus string) (llm.Compaction, error) {
	s.events.send(llm.Event{Type: llm.CompactionStart, Text: reason})
	result, err := s.replaceWithSummary(ctx, keep, reason, focus)
	end := llm.Event{Type: llm.CompactionEnd, Text: reason}
	switch {
	case err == nil:
		end.Compaction = &result
		end.WillRetry = reason == reasonOverflow
		s.compactionFailedAt = 0
	case ctx.Err() != nil:
		end.Aborted = true
	default:
		end.Err = err
	}
	s.events.send(end)
	return result, err
}

// replaceWithSummary puts a summary from a hook or from the model in the place of the older messages.
func (s *Session) replaceWithSummary(ctx context.Context, keep history.Keep, reason, focus string) (llm.Compaction, error) {
	cut, ok := s.log.PlanCut(keep)
	if !ok {
		return llm.Compaction{}, ErrNothingToCompact
	}
	plan := CompactionPlan{Reason: reason, Focus: focus, Messages: cut.Head, FirstKeptEntryID: cut.FirstKeptID}
	if err := s.callHooks(func(h *Hooks) error { return callIfSet(ctx, h.BeforeCompact, &plan) }); err != nil {
		return llm.Compaction{}, err
	}
	if plan.Summary != "" {
		if plan.FirstKeptEntryID != cut.FirstKeptID {
			cut, ok = s.log.PlanCut(history.KeepFrom(plan.FirstKeptEntryID))
			if !ok {
				return llm.Compaction{}, ErrNothingToCompact
			}
		}
		cut.Supplied = &history.Supplied{Details: plan.Details}
		return s.storeSummary(cut, plan.Summary, llm.Usage{}, reason)
	}
	summary, usage, err := s.summarize(ctx, cut, reason, plan.Focus)
	if err != nil {
		return llm.Compaction{}, fmt.Errorf("compaction failed, and the history is unchanged: %w", err)
	}
	return s.storeSummary(cut, strings.TrimSpace(summary), usage, reason)
}

const compactionTask = "Write a summary of the conversation above, to stand in its place: you will go on from it alone. " +
	"Keep all that still matters of any earlier summary. Cover the goal, what INCOMING messages asked for and ruled out, " +
	"what OUTGOING messages did and decided, what TOOL results showed, the files that were read and changed, and what is left to do. " +
	"Keep exact names, paths and errors. Do not copy what pith added to a summary. Use at most %d words."

// compactionTaskTokens is the room that the task takes in a request.
const compactionTaskTokens = 250

// summarize has the model sum up the messages before a cut.
func (s *Session) summarize(ctx context.Context, cut history.Cut, reason, focus string) (string, llm.Usage, error) {
	config, err := s.routeDirectly(ctx)
	if err != nil {
		return "", llm.Usage{}, err
	}
	b := s.budgetFor(config)
	reserve := min(b.reserve, b.window/4)
	maxTokens := reserve * 4 / 5
	maxWords := max(maxTokens/3, 50)
	if config.thinking != llm.ThinkingOff {
		maxTokens += min(b.keep, maxTokens) // Thinking counts toward the limit.
	}
	summarizer := agent.Summarizer{
		Scale:  s.log.Scale().Tokens,
		Pair:   history.SummaryPair,
		Bridge: history.Bridged,
		Ask: func(ctx context.Context, messages []*llm.Message) (*llm.Message, error) {
			return s.askForSummary(ctx, config, summaryRequest{
				messages:  messages,
				question:  summaryQuestion(fmt.Sprintf(compactionTask, maxWords), focus),
				maxTokens: max(maxTokens, 1024),
				reason:    reason,
			})
		},
	}
	system, tools := s.log.Overhead()
	room := b.window - system - tools - compactionTaskTokens - reserve/2
	return summarizer.Summarize(ctx, cut.Head, cut.Summarized, room)
}
