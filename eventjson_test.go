package pith_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// piEvent is a line of Pi's JSON mode.
type piEvent struct {
	Type          llm.EventType   `json:"type"`
	Message       *llm.Message    `json:"message"`
	Messages      []*llm.Message  `json:"messages"`
	ToolResults   []*llm.Message  `json:"toolResults"`
	ToolCallID    string          `json:"toolCallId"`
	ToolName      string          `json:"toolName"`
	Args          json.RawMessage `json:"args"`
	Result        *llm.Message    `json:"result"`
	PartialResult *llm.Message    `json:"partialResult"`
	DurationMs    int64           `json:"durationMs"`
	Update        struct {
		Type         llm.DeltaType `json:"type"`
		ContentIndex int           `json:"contentIndex"`
		Delta        string        `json:"delta"`
		Content      string        `json:"content"`
		ID           string        `json:"id"`
		ToolName     string        `json:"toolName"`
		ToolCall     *llm.Block    `json:"toolCall"`
	} `json:"assistantMessageEvent"`
}

// event returns what a session announces in the same situation.
func (p piEvent) event() llm.Event {
	e := llm.Event{Type: p.Type, Message: p.Message, Messages: p.Messages}
	if p.ToolCallID != "" {
		e.Call = &llm.Block{ID: p.ToolCallID, Name: p.ToolName, Arguments: p.Args}
	}
	switch p.Type {
	case llm.TurnEnd:
		e.Messages = p.ToolResults
	case llm.ToolUpdate:
		e.Message = p.PartialResult
	case llm.ToolEnd:
		e.Message = p.Result
		e.Message.DurationMs = p.DurationMs
	case llm.MessageUpdate:
		update := p.Update
		e.Delta = llm.Delta{Type: update.Type, Index: update.ContentIndex, Text: update.Delta, Block: update.ToolCall}
		if update.ToolCall == nil {
			e.Delta.Block = &llm.Block{Text: update.Content, ID: update.ID, Name: update.ToolName}
		}
	}
	return e
}

// comparableEvent returns an event's JSON with sorted keys, and without what pith is
// known to leave out: a result's structuredContent, the usage so far in an update,
// a tool's constrainedSampling, and two fields of usage while they are zero.
func comparableEvent(t *testing.T, line string) string {
	t.Helper()
	leftOut := []string{`,"constrainedSampling":{"type":"json_schema","strict":"prefer"}`, `"reasoning":0,`, `,"totalFromProvider":false`}
	for _, field := range leftOut {
		line = strings.ReplaceAll(line, field, "")
	}
	var event map[string]any
	NoError(t, json.Unmarshal([]byte(line), &event))
	if result, ok := event["result"].(map[string]any); ok {
		delete(result, "structuredContent")
	}
	if event["usage"] != nil {
		event["usage"] = "some"
	}
	sorted, err := json.Marshal(event)
	NoError(t, err)
	return string(sorted)
}

func TestEventJSONIsWhatPiWrote(t *testing.T) {
	recording := strings.TrimSpace(ReadFile(t, "testdata/pi_events.jsonl"))
	for i, line := range strings.Split(recording, "\n") {
		var recorded piEvent
		NoError(t, json.Unmarshal([]byte(line), &recorded))
		t.Run(fmt.Sprint("line ", i+1, " ", recorded.Type), func(t *testing.T) {
			got, err := pith.EventJSON(recorded.event())
			NoError(t, err)
			Equal(t, comparableEvent(t, string(got)), comparableEvent(t, line))
		})
	}
}

func TestEventJSONOfWhatTheRecordingLacks(t *testing.T) {
	failure := errors.New("<down>")
	tests := []struct {
		event llm.Event
		want  string
	}{
		{
			llm.Event{Type: llm.RetryStart, Attempt: 1, Delay: 2 * time.Second, Err: failure},
			`{"type":"auto_retry_start","attempt":1,"maxAttempts":null,"delayMs":2000,"errorMessage":"<down>"}`,
		},
		{llm.Event{Type: llm.RetryEnd, Attempt: 2, Err: failure}, `{"type":"auto_retry_end","success":false,"attempt":2,"finalError":"<down>"}`},
		{llm.Event{Type: llm.CompactionStart, Text: "manual"}, `{"type":"compaction_start","reason":"manual"}`},
		{
			llm.Event{Type: llm.CompactionEnd, Text: "manual", Aborted: true},
			`{"type":"compaction_end","willRetry":false,"aborted":true,"reason":"manual"}`,
		},
		{
			llm.Event{Type: llm.SummaryRetry, Attempt: 1, MaxAttempts: 3},
			`{"type":"summarization_retry_scheduled","attempt":1,"maxAttempts":3,"delayMs":0}`,
		},
		{llm.Event{Type: llm.SummaryAttempt}, `{"type":"summarization_retry_attempt_start","source":"branchSummary"}`},
		{llm.Event{Type: llm.SummaryRetryEnd}, `{"type":"summarization_retry_finished"}`},
		{llm.Event{Type: llm.QueueUpdate, Steering: []string{"x"}}, `{"type":"queue_update","steering":["x"],"followUp":[]}`},
		{llm.Event{Type: llm.NameChanged, Text: "x"}, `{"type":"session_info_changed","name":"x"}`},
		{llm.Event{Type: llm.ThinkingChanged, Text: "low"}, `{"type":"thinking_level_changed","level":"low"}`},
		{llm.Event{Type: llm.Notice, Text: "x"}, ""},
		{llm.Event{Type: llm.FileChanged, Text: "x"}, ""},
		{llm.Event{Type: llm.ModelWaiting}, ""},
		{llm.Event{Type: llm.HistoryChanged, Text: "edit"}, ""},
	}
	for _, test := range tests {
		t.Run(string(test.event.Type), func(t *testing.T) {
			got, err := pith.EventJSON(test.event)
			NoError(t, err)
			Equal(t, string(got), test.want)
		})
	}
}
