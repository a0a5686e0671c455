// Package llm holds the vocabulary that the agent and model providers share:
// messages, models, usage, and the [Provider] interface. Messages encode to
// JSON in the format of Pi's sessions and events.
package llm

import (
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
)

// Role says who a [Message] is from, and so which of its fields are in use.
type Role string

// A provider sees only the first three roles. A session turns the others into
// user messages or the system prompt.
const (
	RoleUser              Role = "user"
	RoleAssistant         Role = "assistant"
	RoleToolResult        Role = "toolResult"
	RoleSystem            Role = "system"
	RoleBash              Role = "bashExecution"
	RoleCustom            Role = "custom"
	RoleBranchSummary     Role = "branchSummary"
	RoleCompactionSummary Role = "compactionSummary"
)

// StopReason says how a reply ended.
type StopReason string

// Of a reply that ended in StopError or StopAborted, the model later gets only the
// text, marked as interrupted.
const (
	StopPending StopReason = "pending"
	StopDone    StopReason = "stop"
	StopLength  StopReason = "length"
	StopToolUse StopReason = "toolUse"
	StopError   StopReason = "error"
	StopAborted StopReason = "aborted"
)

// CacheMiss says how the model's chat template changed the start of a reply's prompt.
// The server has then read that part again, unless it was warmed.
type CacheMiss string

// The ways in which a template changes a prompt.
const (
	// MissTemplate is for a turn that is rendered differently once a user message follows it.
	MissTemplate CacheMiss = "template"
	// MissPerhapsTemplate is the same for a server that does not show its prompts.
	MissPerhapsTemplate CacheMiss = "perhapsTemplate"
	// MissDate is for a date at the top of the prompt.
	MissDate CacheMiss = "date"
)

// TurnsRewritten is the [Message.EarlierTurns] of a template that changes a turn once a user message follows it.
const TurnsRewritten = "rewritten"

// Message is one step of a conversation. A finished message is shared between
// the session, its listeners and the provider, and must not be changed.
type Message struct {
	Role    Role    `json:"role"`
	Content Content `json:"content,omitzero"`

	// These fields are for RoleAssistant.
	API           string        `json:"api,omitzero"`
	Provider      string        `json:"provider,omitzero"`
	Model         string        `json:"model,omitzero"`
	Usage         Usage         `json:"usage,omitzero"`
	StopReason    StopReason    `json:"stopReason,omitzero"`
	RawStopReason string        `json:"rawStopReason,omitzero"`
	ErrorMessage  string        `json:"errorMessage,omitzero"`
	ResponseID    string        `json:"responseId,omitzero"`
	ThinkingLevel ThinkingLevel `json:"thinkingLevel,omitzero"`
	Timings       *Timings      `json:"timings,omitzero"`
	CacheMiss     CacheMiss     `json:"cacheMiss,omitzero"`
	// EarlierTurns names the way in which the turns before this reply went through the chat template of a local server.
	EarlierTurns string `json:"earlierTurns,omitzero"`

	// These fields are for RoleToolResult. Details are for front ends; the model never sees them.
	ToolCallID string          `json:"toolCallId,omitzero"`
	ToolName   string          `json:"toolName,omitzero"`
	Details    json.RawMessage `json:"details,omitzero"`
	IsError    bool            `json:"isError,omitzero"`
	// NestedCalls lists the calls that the tool made to other tools, in Pi's format. The model never sees it.
	NestedCalls json.RawMessage `json:"nestedCalls,omitzero"`

	// These fields are for RoleSystem, which changes the system prompt and the tools on offer.
	Sections     Sections   `json:"sections,omitzero"`
	ToolsAdded   []ToolSpec `json:"toolsAdded,omitzero"`
	ToolsRemoved []ToolSpec `json:"toolsRemoved,omitzero"`

	// These fields are for RoleBash, a command that the user ran. ExitCode is nil if it was killed.
	Command            string `json:"command,omitzero"`
	Output             string `json:"output,omitzero"`
	ExitCode           *int   `json:"exitCode,omitzero"`
	Cancelled          bool   `json:"cancelled,omitzero"`
	Truncated          bool   `json:"truncated,omitzero"`
	FullOutputPath     string `json:"fullOutputPath,omitzero"`
	FullOutputError    string `json:"fullOutputError,omitzero"`
	ExcludeFromContext bool   `json:"excludeFromContext,omitzero"`

	// These fields are for RoleCustom, a text that pith or an extension addresses to the model.
	CustomType string `json:"customType,omitzero"`
	Display    bool   `json:"display,omitzero"`

	// These fields are for RoleBranchSummary and RoleCompactionSummary.
	Summary      string `json:"summary,omitzero"`
	FromID       string `json:"fromId,omitzero"`
	TokensBefore int    `json:"tokensBefore,omitzero"`

	DurationMs int64 `json:"durationMs,omitzero"`
	// Timestamp is in Unix milliseconds.
	Timestamp int64 `json:"timestamp"`
}

// Failed reports whether m is a reply that an error or an abort cut short.
func (m *Message) Failed() bool {
	return m.StopReason == StopError || m.StopReason == StopAborted
}

// Blank reports whether m holds no text, thinking, image or call.
func (m *Message) Blank() bool {
	holdsSomething := func(b Block) bool { return b.Text != "" || b.Type == BlockImage || b.Type == BlockToolCall }
	return !slices.ContainsFunc(m.Content, holdsSomething)
}

// MarshalJSON writes the fields that Pi requires of m's role even when they
// are empty, and the others only when set.
func (m Message) MarshalJSON() ([]byte, error) {
	type optional Message
	// The blocks are converted here, since the encoder would scan the output of their MarshalJSON again.
	blocks := make([]*blockJSON, len(m.Content))
	for i := range m.Content {
		blocks[i] = m.Content[i].stored()
	}
	out := struct {
		Role      Role    `json:"role"`
		Content   any     `json:"content,omitzero"`
		Usage     *Usage  `json:"usage,omitzero"`
		IsError   *bool   `json:"isError,omitzero"`
		Output    *string `json:"output,omitzero"`
		Cancelled *bool   `json:"cancelled,omitzero"`
		Truncated *bool   `json:"truncated,omitzero"`
		Display   *bool   `json:"display,omitzero"`
		*optional
	}{Role: m.Role, Content: blocks, optional: (*optional)(&m)}
	if m.Role == RoleAssistant || m.Usage != (Usage{}) {
		out.Usage = &m.Usage
	}
	switch m.Role {
	case RoleSystem:
		out.Content = m.Content.Text()
	case RoleToolResult:
		out.IsError = &m.IsError
	case RoleCustom:
		out.Display = &m.Display
	case RoleBash:
		out.Content = nil
		out.Output = &m.Output
		out.Cancelled = &m.Cancelled
		out.Truncated = &m.Truncated
	case RoleBranchSummary, RoleCompactionSummary:
		out.Content = nil
	}
	return jsonio.Marshal(&out)
}

// ToolSpec declares a tool to the model. Parameters is a JSON Schema.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitzero"`
	Parameters  json.RawMessage `json:"parameters,omitzero"`
}

// Section is a named part of the system prompt. In a system message, one with
// no text removes the section of that name.
type Section struct {
	Name, Text string
}

// Sections encode as a JSON object, in order.
type Sections []Section

// MarshalJSON implements [json.Marshaler].
func (s Sections) MarshalJSON() ([]byte, error) {
	object := make(jsonio.Object, len(s))
	for i, section := range s {
		object[i] = jsonio.Member{Key: section.Name, Value: []byte("null")}
		if section.Text != "" {
			object[i].Value = jsonio.MustMarshal(section.Text)
		}
	}
	return jsonio.Marshal(object)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Sections) UnmarshalJSON(data []byte) error {
	var object jsonio.Object
	if err := jsonio.Unmarshal(data, &object); err != nil {
		return err
	}
	*s = make(Sections, len(object))
	for i, member := range object {
		(*s)[i].Name = member.Key
		if err := jsonio.Unmarshal(member.Value, &(*s)[i].Text); err != nil {
			return err
		}
	}
	return nil
}
