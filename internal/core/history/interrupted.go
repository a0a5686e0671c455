package history

import (
	"slices"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Results are stored in call order, because some templates pair them with
// their calls by position. One that is ready while an earlier call still runs
// is parked in a custom entry meanwhile, so that a crash cannot lose it.
const parkedResult = "pith.parkedResult"

// Park keeps a tool result safe until its turn to be appended comes.
func (l *Log) Park(result *llm.Message) error { return l.StoreData(parkedResult, result) }

// ParkedResult returns the result that an entry has parked, or nil if it is another kind of entry.
func (e *Entry) ParkedResult() *llm.Message {
	var result llm.Message
	if e.Kind != KindCustom || e.CustomType != parkedResult || jsonio.Unmarshal(e.Data, &result) != nil {
		return nil
	}
	return &result
}

// MissingResults returns the results that a run owed when its process died:
// those that were parked, and an error that tells of the interruption for the others.
func (l *Log) MissingResults() []*llm.Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	calls := l.context.transcript.calls
	if len(calls) == 0 {
		return nil
	}
	answered := map[string]bool{}
	parked := map[string]*llm.Message{}
	caller := l.context.nodes[slices.Index(l.context.messages, l.context.transcript.caller)]
	for i := l.leaf(); i != caller; i = int(l.nodes[i].parent) {
		e := l.entry(i)
		if e == nil {
			continue
		}
		if e.Message != nil {
			answered[e.Message.ToolCallID] = true
		} else if result := e.ParkedResult(); result != nil {
			parked[result.ToolCallID] = result
		}
	}
	var results []*llm.Message
	for _, call := range calls {
		if answered[call.ID] {
			continue
		}
		result := parked[call.ID]
		if result == nil {
			result = errorResult(call, "The call was interrupted before it gave a result. It may have done part of its work.")
			result.Timestamp = time.Now().UnixMilli()
		}
		results = append(results, result)
	}
	return results
}

// WasInterrupted reports whether the last reply's calls were started by a run
// that never stored their results. Calls that the user wrote were not.
func (l *Log) WasInterrupted() bool {
	if len(l.MissingResults()) == 0 {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	caller := l.context.transcript.caller
	// Only a run sets these fields.
	return caller.ResponseID != "" || caller.RawStopReason != "" || caller.ThinkingLevel != ""
}
