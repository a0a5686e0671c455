package llm

import "time"

// EventType says which fields of an [Event] are in use. The names are those of
// Pi's JSON events.
type EventType string

// A run is AgentStart, then turns, then AgentEnd, again for each retry, and at
// last AgentSettled. A turn is its input, one reply and the reply's tool calls.
// The comment beside a type names the fields of [Event] that it uses.
const (
	AgentStart   EventType = "agent_start"
	AgentEnd     EventType = "agent_end"     // Messages, WillRetry
	AgentSettled EventType = "agent_settled" // Aborted, Err, and the Usage of this run's replies
	TurnStart    EventType = "turn_start"
	TurnEnd      EventType = "turn_end" // Message, and its tool results in Messages

	MessageStart  EventType = "message_start"  // Message
	MessageUpdate EventType = "message_update" // Delta
	MessageEnd    EventType = "message_end"    // Message

	ToolStart  EventType = "tool_execution_start"  // Call
	ToolUpdate EventType = "tool_execution_update" // Call, and the result so far in Message
	ToolEnd    EventType = "tool_execution_end"    // Call, the result in Message, and Err if the tool or a hook panicked

	RetryStart EventType = "auto_retry_start" // Attempt, MaxAttempts, Delay, Err
	RetryEnd   EventType = "auto_retry_end"   // Attempt, and Err if it was given up

	CompactionStart EventType = "compaction_start" // Text, the reason: "manual", "threshold" or "overflow"
	CompactionEnd   EventType = "compaction_end"   // Text, WillRetry, and one of Compaction, Aborted and Err

	// A request for a summary is retried between these.
	SummaryRetry    EventType = "summarization_retry_scheduled"     // Attempt, MaxAttempts, Delay, Err
	SummaryAttempt  EventType = "summarization_retry_attempt_start" // Text, the reason; empty for a branch summary
	SummaryRetryEnd EventType = "summarization_retry_finished"

	QueueUpdate     EventType = "queue_update"           // Steering, FollowUps
	NameChanged     EventType = "session_info_changed"   // Text
	ThinkingChanged EventType = "thinking_level_changed" // Text

	// Pi has no counterpart to these.
	FileChanged  EventType = "file_changed" // Text, a path in the work directory that a tool, but no command, wrote
	Notice       EventType = "notice"       // Text; Err if it tells of a failed hook or listener, and Message if of a note
	ModelWaiting EventType = "waiting"      // Delta.Progress

	// A summary is written between these, once for each attempt. Pi has no counterpart to them.
	SummaryUpdate EventType = "summary_update" // Delta
	SummaryEnd    EventType = "summary_end"

	// A run waits between these for work beside the model and the tools, such as a checkpoint.
	// The Text of both says what that is. Several waits may overlap. Pi has no counterpart to them.
	WaitStart EventType = "wait_start"
	WaitEnd   EventType = "wait_end"

	// HistoryChanged says that the conversation was changed rather than added to, so whoever
	// shows it must read it again. The event's Text says how: "edit", "delete", "restore",
	// "version", "move", or "entry" for an appended edit, which alone can come during a run.
	// A compaction has [CompactionEnd] instead, and a reply that a run puts in the place of
	// another has its message events. Pi has no counterpart to this event.
	HistoryChanged EventType = "history_changed"
)

// Event is something that happened in a session. Later releases may add types.
type Event struct {
	Type     EventType
	Message  *Message
	Messages []*Message
	Delta    Delta
	Call     *Block
	Text     string
	Err      error
	// ParentCallID is set in the events of a call that another tool makes. Such a call is in no message.
	ParentCallID string

	WillRetry, Aborted bool
	// MaxAttempts is zero if there is no limit.
	Attempt, MaxAttempts int
	Delay                time.Duration

	Steering, FollowUps []string
	Compaction          *Compaction
	Usage               *Usage
}

// Compaction is a summary that has taken the place of older messages.
type Compaction struct {
	Summary          string `json:"summary"`
	FirstKeptEntryID string `json:"firstKeptEntryId"`
	TokensBefore     int    `json:"tokensBefore"`
	TokensAfter      int    `json:"estimatedTokensAfter"`
	Usage            Usage  `json:"usage"`
}
