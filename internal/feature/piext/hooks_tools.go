package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// announceAndJudge fires tool_execution_start and then tool_call, as Pi does. The session announces a call only once it is judged.
func (s *Set) announceAndJudge(ctx context.Context, call *tool.Call) error {
	if callctx.NestedFrom(ctx) != nil {
		return s.beforeTool(ctx, call) // Such a call has been announced.
	}
	if _, told := s.run.announced.LoadOrStore(call.ID, true); !told {
		s.Tell("tool_execution_start", object{"toolCallId": call.ID, "toolName": call.Name, "args": call.Arguments})
	}
	return s.beforeTool(ctx, call)
}

func (s *Set) beforeTool(ctx context.Context, call *tool.Call) error {
	s.drainEvents(ctx, nil)
	var outcome struct {
		Block     bool            `json:"block"`
		Reason    string          `json:"reason"`
		Terminate bool            `json:"terminate"`
		Input     json.RawMessage `json:"input"`
	}
	err := s.emit(ctx, "tool_call", fieldsOf(ctx, *call), &outcome)
	switch lost := s.lostGuard.Load(); {
	case lost != nil:
		return fmt.Errorf("the call is refused until /reload, since %s may judge calls and is not loaded", lost.Path)
	case err != nil:
		return fmt.Errorf("the call is refused, since an extension could not judge it: %w", err)
	case outcome.Block:
		s.run.terminating.Store(call.ID, outcome.Terminate)
		return errors.New(cmp.Or(outcome.Reason, "an extension has blocked the call"))
	case outcome.Input != nil:
		call.Arguments = outcome.Input
	}
	return nil
}

// fieldsOf returns what tool_call and tool_result tell of a call.
func fieldsOf(ctx context.Context, call tool.Call) object {
	fields := object{"toolName": call.Name, "toolCallId": call.ID, "input": call.Arguments}
	if callctx.IsOutside(ctx) {
		fields["fromChild"] = true
	}
	if nested := callctx.NestedFrom(ctx); nested != nil {
		fields["parentToolCallId"] = nested.ParentID
	}
	return fields
}

func (s *Set) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	value, hasValue := s.nested.values.LoadAndDelete(call.ID)
	if !s.Listens("tool_result") {
		return nil
	}
	fields := fieldsOf(ctx, call)
	fields["content"] = result.Content
	fields["isError"] = result.IsError
	if jsonio.Valid(result.Details) {
		fields["details"] = result.Details
	}
	if hasValue {
		if masked := json.RawMessage(s.UI.Mask(string(value.(json.RawMessage)))); jsonio.Valid(masked) {
			fields["structuredContent"] = masked
		}
	}
	// It has only what the handlers have changed.
	var changed struct {
		Content llm.Content     `json:"content"`
		Details json.RawMessage `json:"details"`
		IsError *bool           `json:"isError"`
		Value   json.RawMessage `json:"structuredContent"`
	}
	r := s.event("tool_result", fields, &changed)
	r.mayBlock = true // A handler may run a linter or a test, and wait for it.
	if err := s.call(ctx, r); err != nil {
		*result = withoutOutput(call, *result, err)
		return nil
	}
	if changed.Content != nil {
		result.Content = changed.Content
	}
	if changed.Details != nil {
		result.Details = changed.Details
	}
	if changed.IsError != nil {
		result.IsError = *changed.IsError
	}
	if changed.Value != nil {
		setValue(ctx, changed.Value)
	}
	return nil
}

// withoutOutput returns the result of a call whose handlers have not finished. One of them may be there to take secrets
// out of the output, so that is left out. The model still learns how the call ended, or it would make it again.
func withoutOutput(call tool.Call, result tool.Result, cause error) tool.Result {
	outcome := "The call ran and succeeded."
	switch {
	case result.IsError:
		outcome = "The call ran and failed."
	case result.Unfinished:
		outcome = "The call is still at work."
	case call.Name == "write" || call.Name == "edit":
		outcome = "The call ran and succeeded: the file is changed."
	}
	told := tool.Text(fmt.Sprintf("%s Its output is left out, since an extension could not review it: %v", outcome, cause))
	told.IsError = result.IsError
	return told
}

func (s *Set) afterCalls(ctx context.Context, results []*llm.Message) error {
	s.drainEvents(ctx, nil)
	goesOn := false
	for _, result := range results {
		terminates, _ := s.run.terminating.LoadAndDelete(result.ToolCallID)
		goesOn = goesOn || terminates != true
	}
	if goesOn {
		return nil
	}
	return pith.ErrDone
}
