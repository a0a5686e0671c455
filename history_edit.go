package pith

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Edit gives each of these [Session.Entries] the role and content of its Message, and adds
// one without an ID at the end. It makes all of the changes, or none. Later messages stay,
// except for the results of calls that an edit takes out. [Options.Secrets] are masked.
//
// Like every change of the conversation, it is announced as [llm.HistoryChanged], loses
// nothing that [Session.MoveTo] cannot go back to, and is refused with [ErrBusy] during a
// run and with [ErrPaused] while a turn is paused.
func (s *Session) Edit(entries ...Entry) error {
	changes := make([]history.Change, len(entries))
	for i, entry := range entries {
		message, err := s.prepareEdited(entry.Message)
		if err != nil {
			return err
		}
		changes[i] = history.Change{EntryID: entry.ID, Message: message}
	}
	return s.changeHistory("edit", func() error {
		for _, entry := range entries {
			if s.isCompaction(entry.ID) {
				return errors.New("the summary of a compaction cannot be edited")
			}
		}
		return s.log.Edit(changes)
	})
}

// prepareEdited checks a message that the caller wrote, and returns a copy that is fit to store.
func (s *Session) prepareEdited(m *llm.Message) (*llm.Message, error) {
	if m == nil || m.Blank() {
		return nil, errors.New("an edited message is empty; delete it instead")
	}
	editable := []llm.Role{llm.RoleUser, llm.RoleAssistant, llm.RoleToolResult, llm.RoleCustom}
	if !slices.Contains(editable, m.Role) {
		return nil, fmt.Errorf("an edited message has the role %q, and needs one of %q", m.Role, editable)
	}
	// What a server said of the original, such as its usage, is not true of the edit.
	stored := &llm.Message{
		Role:       m.Role,
		Content:    s.maskContent(m.Content),
		API:        m.API,
		Provider:   m.Provider,
		Model:      m.Model,
		ToolCallID: m.ToolCallID,
		ToolName:   m.ToolName,
		Details:    m.Details,
		IsError:    m.IsError,
		CustomType: m.CustomType,
		Display:    m.Display,
		Timestamp:  cmp.Or(m.Timestamp, time.Now().UnixMilli()),
	}
	if stored.Role == llm.RoleAssistant {
		stored.StopReason = llm.StopDone
		if len(stored.Content.ToolCalls()) > 0 {
			stored.StopReason = llm.StopToolUse
		}
	}
	return stored, nil
}

// Delete takes one of the [Session.Entries] out of the conversation, and with it the
// results of its calls. It is refused and announced as [Session.Edit] is.
func (s *Session) Delete(entryID string) error {
	return s.changeHistory("delete", func() error {
		if s.isCompaction(entryID) {
			return errors.New("a compaction can be deleted only from the end of the conversation, after all that followed it")
		}
		return s.log.Delete(entryID)
	})
}

// DeleteLast takes up to count steps off the end of the conversation, and describes each
// for the user. The steps are each tool result, then each call, and then the message that
// made the calls. A compaction is a step too, and deleting it brings back what it summarized.
// After an error, deleted has the steps that were taken before.
func (s *Session) DeleteLast(count int) (deleted []string, err error) {
	err = s.changeHistory("delete", func() error {
		deleted, err = s.log.DeleteLast(max(count, 0))
		return err
	})
	return deleted, err
}

// Restore undoes up to count deletes, the latest first, and describes each as
// [Session.DeleteLast] does. It passes over a delete whose undoing would part a
// tool result from its call.
func (s *Session) Restore(count int) (restored []string, err error) {
	err = s.changeHistory("restore", func() error {
		restored, err = s.log.RestoreLast(count)
		return err
	})
	return restored, err
}

// Versions returns the replies that have stood in the place of this one, oldest first, and
// the index of this one among them. [Session.Regenerate] makes a new version, and so does
// an edit of the last reply. An entry that is no reply has none.
func (s *Session) Versions(entryID string) (versions []Entry, current int, err error) {
	if err := s.checkOpen(); err != nil {
		return nil, 0, err
	}
	items, current := s.log.Versions(entryID)
	return entriesOf(items), current, nil
}

// UseVersion puts one of a reply's [Session.Versions] in its place. It is refused and
// announced as [Session.Edit] is.
func (s *Session) UseVersion(entryID, versionID string) error {
	return s.changeHistory("version", func() error {
		versions, _ := s.log.Versions(entryID)
		for _, version := range versions {
			if version.EntryID == versionID {
				return s.log.Revert(entryID, version)
			}
		}
		return fmt.Errorf("entry %q has no version %q", entryID, versionID)
	})
}

// changeHistory calls change on an idle session, and lets no run start meanwhile. It
// announces what was written, even by a change that then failed.
func (s *Session) changeHistory(how string, change func() error) error {
	defer s.events.flush() // Listeners are called after the lock is released.
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkIdle(); err != nil {
		return err
	}
	before := s.log.Leaf()
	err := change()
	if s.log.Leaf() != before {
		s.events.push(llm.Event{Type: llm.HistoryChanged, Text: how})
	}
	return err
}

// isCompaction reports whether an entry is the summary with which the conversation starts.
func (s *Session) isCompaction(entryID string) bool {
	return slices.ContainsFunc(s.log.Items(), func(item history.Item) bool {
		return item.EntryID == entryID && item.Role == llm.RoleCompactionSummary
	})
}
