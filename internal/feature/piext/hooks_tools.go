package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

func (s *Set) beforeTool(ctx context.Context, call *tool.Call) error {
	s.drainEvents(ctx, nil)
	var outcome struct {
		Block     bool            `json:"block"`
		Reason    string          `json:"reason"`
		Terminate bool            `json:"terminate"`
		Input     json.RawMessage `json:"input"`
	}
	err := s.emit(ctx, "tool_call", object{
		"toolName":   call.Name,
		"toolCallId": call.ID,
		"input":      call.Arguments,
	}, &outcome)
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

func (s *Set) afterTool(ctx context.Context, call tool.Call, result *tool.Result) error {
	fields := object{
		"toolName":   call.Name,
		"toolCallId": call.ID,
		"input":      call.Arguments,
		"content":    result.Content,
		"isError":    result.IsError,
	}
	if jsonio.Valid(result.Details) {
		fields["details"] = result.Details
	}
	return s.emit(ctx, "tool_result", fields, result)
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
