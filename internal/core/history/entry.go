// Package history keeps a session: an append-only tree of entries in Pi's
// JSONL format, and the context that its active branch gives the model.
package history

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Version is the session format that pith writes.
const Version = 3

// Header is the first line of a session file.
type Header struct {
	Type          string `json:"type"`
	Version       int    `json:"version"`
	ID            string `json:"id"`
	Timestamp     string `json:"timestamp"`
	Cwd           string `json:"cwd"`
	ParentSession string `json:"parentSession,omitzero"`
}

// Kind is the type of an entry.
type Kind string

// The kinds of entry. Others are kept, and otherwise ignored.
const (
	KindMessage        Kind = "message"
	KindModelChange    Kind = "model_change"
	KindThinkingChange Kind = "thinking_level_change"
	KindUsage          Kind = "usage"
	KindCompaction     Kind = "compaction"
	KindContextEdit    Kind = "context_edit"
	KindBranchSummary  Kind = "branch_summary"
	KindCustom         Kind = "custom"
	KindCustomMessage  Kind = "custom_message"
	KindLabel          Kind = "label"
	KindSessionInfo    Kind = "session_info"
)

// kindHeader is the type of the first line, which is no entry.
const kindHeader Kind = "session"

// Entry is a line of a session file. [Log.Append] sets ID, ParentID and Timestamp.
type Entry struct {
	Kind      Kind    `json:"type"`
	ID        string  `json:"id"`
	ParentID  *string `json:"parentId"`
	Timestamp string  `json:"timestamp"`

	Message *llm.Message `json:"message,omitzero"`

	// UsageKind and Model say what a usage entry was spent on.
	UsageKind string `json:"kind,omitzero"`
	Model     string `json:"model,omitzero"`
	// Since is when a subagent began to spend it, in Unix milliseconds.
	Since int64 `json:"since,omitzero"`

	Provider      string            `json:"provider,omitzero"`
	ModelID       string            `json:"modelId,omitzero"`
	ThinkingLevel llm.ThinkingLevel `json:"thinkingLevel,omitzero"`

	Summary          string       `json:"summary,omitzero"`
	FromID           string       `json:"fromId,omitzero"`
	FirstKeptEntryID string       `json:"firstKeptEntryId,omitzero"`
	TokensBefore     int          `json:"tokensBefore,omitzero"`
	SystemMessage    *llm.Message `json:"systemMessage,omitzero"`
	Usage            *llm.Usage   `json:"usage,omitzero"`
	FromHook         bool         `json:"fromHook,omitzero"`

	TargetID    string          `json:"targetId,omitzero"`
	Replacement json.RawMessage `json:"replacement,omitzero"`
	Label       string          `json:"label,omitzero"`

	CustomType string          `json:"customType,omitzero"`
	Data       json.RawMessage `json:"data,omitzero"`
	Content    llm.Content     `json:"content,omitzero"`
	Display    *bool           `json:"display,omitzero"`
	Details    json.RawMessage `json:"details,omitzero"`

	Name string `json:"name,omitzero"`

	// CopyOf names the entry that this one repeats on another branch. Undo is
	// "deleted" or "restored" on the entries of /delete and /restore.
	CopyOf string `json:"copyOf,omitzero"`
	Undo   string `json:"undo,omitzero"`

	// stored is the line of the entry that this one copies, with all that pith
	// does not know of it.
	stored jsonio.Object
}

// encode returns the entry's line.
func (e *Entry) encode() ([]byte, error) {
	line, err := e.marshal()
	if len(line) > maxLine {
		return nil, fmt.Errorf("it is over the limit of %d MB; send less at once", maxLine>>20)
	}
	return line, err
}

// marshal keeps the line of a copied entry as it was, but for the ids that tie it into the tree.
func (e *Entry) marshal() ([]byte, error) {
	if e.stored == nil {
		return jsonio.Marshal(e)
	}
	setID := func(key, id string) {
		if id != "" {
			e.stored.Set(key, jsonio.MustMarshal(id))
		}
	}
	e.stored.Set("parentId", jsonio.MustMarshal(e.ParentID))
	setID("id", e.ID)
	setID("copyOf", e.CopyOf)
	setID("targetId", e.TargetID)
	setID("firstKeptEntryId", e.FirstKeptEntryID)
	return jsonio.Marshal(e.stored)
}

// MessageEntry returns the entry that stores m.
func MessageEntry(m *llm.Message) Entry {
	if m.Role == llm.RoleCustom {
		return Entry{
			Kind:       KindCustomMessage,
			CustomType: m.CustomType,
			Content:    m.Content,
			Display:    &m.Display,
			Details:    m.Details,
		}
	}
	return Entry{Kind: KindMessage, Message: m}
}

// message returns what the entry adds to the context, or nil.
func (e *Entry) message() *llm.Message {
	var m llm.Message
	switch e.Kind {
	case KindMessage:
		return e.Message
	case KindCustomMessage:
		m = llm.Message{Role: llm.RoleCustom, CustomType: e.CustomType, Content: e.Content, Details: e.Details}
		m.Display = e.Display != nil && *e.Display
	case KindBranchSummary:
		m = llm.Message{Role: llm.RoleBranchSummary, Summary: e.Summary, FromID: e.FromID}
	case KindCompaction:
		m = llm.Message{Role: llm.RoleCompactionSummary, Summary: e.Summary, TokensBefore: e.TokensBefore}
	default:
		return nil
	}
	if at, err := time.Parse(time.RFC3339, e.Timestamp); err == nil {
		m.Timestamp = at.UnixMilli()
	}
	return &m
}

// edited returns m as this context edit leaves it: nil if it is deleted.
func (e *Entry) edited(m *llm.Message) *llm.Message {
	var replacement *struct {
		Content llm.Content `json:"content"`
	}
	if jsonio.Unmarshal(e.Replacement, &replacement) != nil {
		return m
	}
	if replacement == nil {
		return nil
	}
	changed := *m
	changed.Content = replacement.Content
	return &changed
}

func timestamp() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

func nullable(id string) *string {
	if id == "" {
		return nil
	}
	return &id
}
