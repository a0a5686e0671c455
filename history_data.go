package pith

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// StoreData keeps an extension's value in the history, as JSON in one of Pi's custom
// entries. The model never sees it, and [Options.Secrets] are not masked in it. The value
// belongs to the active branch, so it follows forks and moves in the tree. Start the key
// with the extension's name; keys that start with "pith." are pith's own.
// It may be called in [Extension.Setup], during a run, and in [Hooks.Close].
func (s *Session) StoreData(key string, value any) error {
	if err := s.checkOpen(); err != nil {
		return err
	}
	if key == "" {
		return errors.New("data needs a key to be stored under")
	}
	return s.log.StoreData(key, value)
}

// LoadData decodes the active branch's latest value for a key into value, which is a
// pointer. It returns false if there is none, it does not fit, or the session is closed.
func (s *Session) LoadData(key string, value any) bool {
	return s.checkOpen() == nil && s.log.LoadData(key, value)
}

// SideUsage is what was spent beside the conversation, such as by a child session.
type SideUsage struct {
	// Purpose names what it was spent on, such as "subagent" or "hook".
	Purpose string
	Model   llm.Model
	Usage   llm.Usage
	// Since, if set, is when work began that ran beside the session's own requests.
	// It explains why a server that both share had to read the conversation again.
	Since time.Time
}

// RecordUsage stores usage that counts toward the session's totals, unless it has no
// tokens. It may be called during a run, and in [Hooks.Close].
func (s *Session) RecordUsage(spent SideUsage) error {
	if err := s.checkOpen(); err != nil {
		return err
	}
	usage := spent.Usage
	usage.TotalTokens = usage.Prompt() + usage.Output
	if usage.TotalTokens == 0 {
		return nil
	}
	entry := history.Entry{
		Kind:      history.KindUsage,
		UsageKind: spent.Purpose,
		Provider:  spent.Model.Provider,
		Model:     spent.Model.ID,
		Usage:     &usage,
	}
	if !spent.Since.IsZero() {
		entry.Since = spent.Since.UnixMilli()
	}
	return s.log.Append(entry)
}

// AppendEntry adds an entry that is written in Pi's session format, for a program that hosts
// Pi's extensions. It returns the new entry's id, and its JSON with the id, the parent and
// the time filled in. Nothing in it is masked.
//
// The types "custom", "label" and "usage" are taken at any time. A "context_edit" is taken
// during a run too, as in Pi, and counts from the next request. It is announced as
// [llm.HistoryChanged]. So is a "compaction", unless calls wait for their results. A "message" needs
// an idle session. Other types are refused.
func (s *Session) AppendEntry(entry json.RawMessage) (id string, stored json.RawMessage, err error) {
	var decoded history.Entry
	if err := jsonio.Unmarshal(entry, &decoded); err != nil {
		return "", nil, fmt.Errorf("cannot read the entry: %w", err)
	}
	if err := s.checkOpen(); err != nil {
		return "", nil, err
	}
	decoded.ID = ""
	appended, err := s.appendForeign(decoded)
	if err != nil {
		return "", nil, err
	}
	if appended.Kind == history.KindContextEdit || appended.Kind == history.KindCompaction {
		s.events.post(llm.Event{Type: llm.HistoryChanged, Text: "entry"})
	}
	stored, err = jsonio.Marshal(appended)
	return appended.ID, stored, err
}

// appendForeign appends an entry for [Session.AppendEntry] if its type is allowed now,
// and returns it as it was stored.
func (s *Session) appendForeign(entry history.Entry) (history.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var refusal error
	switch entry.Kind {
	case history.KindCustom, history.KindLabel, history.KindUsage:
	case history.KindContextEdit:
		if len(s.Pending()) > 0 {
			refusal = ErrPaused
		}
	case history.KindCompaction:
		return s.appendCompaction(entry)
	case history.KindMessage:
		refusal = s.checkIdle()
		if entry.Message == nil {
			refusal = errors.New("it has no message")
		}
	default:
		refusal = errors.New("only the session writes those")
	}
	if refusal != nil {
		return entry, fmt.Errorf("pith does not let an extension add a %s entry here: %w", entry.Kind, refusal)
	}
	entries := []history.Entry{entry}
	err := s.log.Append(entries...)
	return entries[0], err
}

// appendCompaction stores a compaction that an extension has written. The caller holds s.mu.
func (s *Session) appendCompaction(entry history.Entry) (history.Entry, error) {
	if entry.Summary == "" {
		return entry, errors.New("a compaction entry needs a summary")
	}
	if len(s.log.MissingResults()) > 0 {
		return entry, errors.New("a compaction cannot come between calls and their results")
	}
	cut, ok := s.log.PlanCut(history.KeepFrom(entry.FirstKeptEntryID))
	if !ok {
		return entry, ErrNothingToCompact
	}
	cut.Supplied = &history.Supplied{Details: entry.Details}
	result, err := s.log.Compact(cut, entry.Summary, llm.Usage{})
	entry.ID = s.log.Leaf()
	entry.FirstKeptEntryID = result.FirstKeptEntryID
	entry.TokensBefore = result.TokensBefore
	return entry, err
}
