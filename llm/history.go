package llm

// HistoryChanged says that the conversation was changed rather than added to, so whoever
// shows it must read it again. The event's Text says how: "edit", "delete", "restore",
// "version" or "move". A compaction has [CompactionEnd] instead, and a reply that a run
// puts in the place of another has its message events. Pi has no counterpart to this event.
const HistoryChanged EventType = "history_changed"
