package pith

import (
	"github.com/pith/pith/internal/core/carry"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// carriedRecord saves each compaction from reading the whole branch again.
type carriedRecord struct {
	// record is nil before the first compaction. It holds while the log has been rebuilt this many times.
	record   *carry.Record
	rebuilds int
}

// storeSummary adds to a summary what must not depend on its writer, and puts it in the place of what a
// cut leaves out. The additions are part of the stored text, so that Pi gives the model the same.
func (s *Session) storeSummary(cut history.Cut, summary string, usage llm.Usage, reason string) (llm.Compaction, error) {
	record := s.takeCarried()
	for _, m := range cut.Replaced {
		record.Add(m)
		if m.Role == llm.RoleCompactionSummary {
			summary = carry.WithoutAppendix(summary, m.Summary)
		}
	}
	summary += record.Appendix(cut.Kept, s.promptsInRun(), s.appendixBudget(cut, reason))
	result, err := s.log.Compact(cut, summary, usage)
	if err == nil {
		s.carried = carriedRecord{record: record, rebuilds: s.log.Rebuilds()}
	}
	return result, err
}

// takeCarried returns the record of the messages that earlier summaries have replaced.
func (s *Session) takeCarried() *carry.Record {
	carried := s.carried
	s.carried = carriedRecord{}
	isCurrent := carried.record != nil && carried.rebuilds == s.log.Rebuilds()
	record := carried.record
	if !isCurrent {
		record = &carry.Record{Dir: s.sandbox.Dir()}
	}
	record.SkillPaths = nil
	for _, skill := range s.config.Load().Skills {
		record.SkillPaths = append(record.SkillPaths, skill.path())
	}
	if !isCurrent {
		s.log.EachSummarized(record.Add)
	}
	return record
}

// promptsInRun counts the user's messages in the run in progress, on whose goroutine it is called.
func (s *Session) promptsInRun() (count int) {
	run := s.Running()
	if run == nil {
		return 0
	}
	for _, m := range run.messages {
		if isFromUser(m) {
			count++
		}
	}
	return count
}

// leastAppendix is the room in bytes that the additions to a summary get in any window.
const leastAppendix = 2000

// appendixBudget returns the room in bytes for the additions to a summary. It is a quarter of what the
// context may hold, and at most half of what is free, so that the compaction still makes room.
func (s *Session) appendixBudget(cut history.Cut, reason string) int {
	b := s.budget()
	limit := b.window - b.reserve
	if reason == reasonOverflow {
		// The window is smaller than it was thought to be.
		tokens, _ := s.log.Tokens()
		limit = min(limit, tokens/2)
	}
	scale := s.log.Scale()
	system, tools := s.log.Overhead()
	free := limit - system - tools - scale.Tokens(cut.Kept...)
	tokens := min(limit/4, free/2)
	return max(int(history.Scale(tokens)*scale), leastAppendix)
}
