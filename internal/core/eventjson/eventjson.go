// Package eventjson gives a session's events the shape that they have in Pi.
package eventjson

import (
	"encoding/json"
	"strconv"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// event has the fields of all of Pi's events. A pointer is set where the type
// of event has the field.
type event struct {
	Type        llm.EventType   `json:"type"`
	Message     *llm.Message    `json:"message,omitzero"`
	Messages    *[]*llm.Message `json:"messages,omitzero"`
	ToolResults *[]*llm.Message `json:"toolResults,omitzero"`
	WillRetry   *bool           `json:"willRetry,omitzero"`
	Aborted     *bool           `json:"aborted,omitzero"`

	Usage  *llm.Usage `json:"usage,omitzero"`
	Update *update    `json:"assistantMessageEvent,omitzero"`

	ToolCallID    string          `json:"toolCallId,omitzero"`
	ParentCallID  string          `json:"parentToolCallId,omitzero"`
	ToolName      string          `json:"toolName,omitzero"`
	Args          json.RawMessage `json:"args,omitzero"`
	PartialResult *tool.Result    `json:"partialResult,omitzero"`
	Result        any             `json:"result,omitzero"`
	IsError       *bool           `json:"isError,omitzero"`
	DurationMs    *int64          `json:"durationMs,omitzero"`

	Success      *bool           `json:"success,omitzero"`
	Attempt      int             `json:"attempt,omitzero"`
	MaxAttempts  json.RawMessage `json:"maxAttempts,omitzero"`
	DelayMs      *int64          `json:"delayMs,omitzero"`
	ErrorMessage string          `json:"errorMessage,omitzero"`
	FinalError   string          `json:"finalError,omitzero"`

	Reason string `json:"reason,omitzero"`
	Source string `json:"source,omitzero"`

	Steering *[]string `json:"steering,omitzero"`
	FollowUp *[]string `json:"followUp,omitzero"`
	Name     string    `json:"name,omitzero"`
	Level    string    `json:"level,omitzero"`
}

type update struct {
	Type         llm.DeltaType `json:"type"`
	ContentIndex int           `json:"contentIndex"`
	Delta        string        `json:"delta,omitzero"`
	Content      *string       `json:"content,omitzero"`
	ID           string        `json:"id,omitzero"`
	ToolName     *string       `json:"toolName,omitzero"`
	ToolCall     *llm.Block    `json:"toolCall,omitzero"`
}

// ExistsInPi reports whether Pi has a counterpart to a type of event. The types are listed,
// so that one which pith adds stays out of the JSON and RPC output.
func ExistsInPi(eventType llm.EventType) bool {
	switch eventType {
	case llm.AgentStart, llm.AgentEnd, llm.AgentSettled, llm.TurnStart, llm.TurnEnd,
		llm.MessageStart, llm.MessageUpdate, llm.MessageEnd,
		llm.ToolStart, llm.ToolUpdate, llm.ToolEnd,
		llm.RetryStart, llm.RetryEnd, llm.CompactionStart, llm.CompactionEnd,
		llm.SummaryRetry, llm.SummaryAttempt, llm.SummaryRetryEnd,
		llm.QueueUpdate, llm.NameChanged, llm.ThinkingChanged:
		return true
	}
	return false
}

// Of returns a value that encodes as Pi's JSON for the event.
func Of(e llm.Event) any {
	out := &event{Type: e.Type, Attempt: e.Attempt}
	switch e.Type {
	case llm.AgentEnd:
		out.Messages = &e.Messages
		out.WillRetry = &e.WillRetry
	case llm.AgentSettled:
		out.Aborted = &e.Aborted
		out.ErrorMessage = errorText(e.Err)
	case llm.TurnEnd:
		out.Message = e.Message
		out.ToolResults = &e.Messages
	case llm.MessageStart, llm.MessageEnd:
		out.Message = e.Message
	case llm.MessageUpdate:
		out.Usage = new(llm.Usage)
		out.Update = encodeDelta(e.Delta)
	case llm.ToolStart, llm.ToolUpdate, llm.ToolEnd:
		out.addCall(e)
	case llm.RetryStart, llm.SummaryRetry, llm.RetryEnd:
		out.addRetry(e)
	case llm.CompactionStart, llm.CompactionEnd, llm.SummaryAttempt:
		out.addCompaction(e)
	case llm.QueueUpdate:
		out.Steering = &e.Steering
		out.FollowUp = &e.FollowUps
	case llm.NameChanged:
		out.Name = e.Text
	case llm.ThinkingChanged:
		out.Level = e.Text
	}
	return out
}

func (out *event) addCall(e llm.Event) {
	out.ToolCallID = e.Call.ID
	out.ParentCallID = e.ParentCallID
	out.ToolName = e.Call.Name
	switch e.Type {
	case llm.ToolStart:
		out.Args = e.Call.Arguments
	case llm.ToolUpdate:
		out.Args = e.Call.Arguments
		out.PartialResult = &tool.Result{Content: e.Message.Content, Details: e.Message.Details}
	case llm.ToolEnd:
		out.Result = &tool.Result{Content: e.Message.Content, Details: e.Message.Details}
		out.IsError = &e.Message.IsError
		out.DurationMs = &e.Message.DurationMs
	}
}

func (out *event) addRetry(e llm.Event) {
	if e.Type == llm.RetryEnd {
		out.Success = new(e.Err == nil)
		out.FinalError = errorText(e.Err)
		return
	}
	out.DelayMs = new(e.Delay.Milliseconds())
	out.ErrorMessage = errorText(e.Err)
	out.MaxAttempts = json.RawMessage("null")
	if e.MaxAttempts > 0 {
		out.MaxAttempts = json.RawMessage(strconv.Itoa(e.MaxAttempts))
	}
}

func (out *event) addCompaction(e llm.Event) {
	out.Reason = e.Text
	switch e.Type {
	case llm.CompactionEnd:
		out.Aborted = &e.Aborted
		out.WillRetry = &e.WillRetry
		out.ErrorMessage = errorText(e.Err)
		if e.Compaction != nil {
			out.Result = e.Compaction
		}
	case llm.SummaryAttempt:
		out.Source = "compaction"
		if e.Text == "" {
			out.Source = "branchSummary"
		}
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func encodeDelta(d llm.Delta) *update {
	u := &update{Type: d.Type, ContentIndex: d.Index, Delta: d.Text}
	if d.Block == nil {
		return u
	}
	switch d.Type {
	case llm.TextEnd, llm.ThinkingEnd:
		u.Content = &d.Block.Text
	case llm.ToolCallStart:
		u.ID = d.Block.ID
		u.ToolName = &d.Block.Name
	case llm.ToolCallEnd:
		u.ToolCall = d.Block
	}
	return u
}
