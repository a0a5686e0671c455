package acp

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/command"
	"github.com/pith/pith/internal/ext/permission"
)

// maxChoices is the most that an editor is asked to show as buttons.
const maxChoices = 12

// Show implements [command.UI].
func (s *session) Show(text string) {
	s.send(sdk.UpdateAgentMessageText("\n\n" + fenced(text) + "\n\n"))
}

// Draft implements [command.UI].
func (s *session) Draft(text string) { s.Show(text) }

// Busy implements [command.UI].
func (s *session) Busy(string) {}

// Pick implements [command.UI].
func (s *session) Pick(ctx context.Context, picker command.Picker) (command.Pick, error) {
	if len(picker.Items) == 0 || len(picker.Items) > maxChoices {
		return command.Headless(nil).Pick(ctx, picker)
	}
	q := pith.Question{Title: picker.Title}
	for i, item := range picker.Items {
		label := strings.TrimSpace(item.Prefix + item.Label + "  " + item.Detail)
		if slices.Contains(q.Choices, label) {
			label += " (" + strconv.Itoa(i+1) + ")"
		}
		q.Choices = append(q.Choices, label)
	}
	answer, err := s.Ask(ctx, q)
	return command.Pick{Index: slices.Index(q.Choices, answer)}, err
}

func kindOf(choice string) sdk.PermissionOptionKind {
	switch first, _, _ := strings.Cut(strings.ToLower(choice), " "); strings.TrimRight(first, ",.") {
	case "always":
		return sdk.PermissionOptionKindAllowAlways
	case "refuse", "no", "do", "stop", "decline", "cancel", "block", "deny", "keep", "abort", "reject", "don't", "skip", "never":
		return sdk.PermissionOptionKindRejectOnce
	}
	return sdk.PermissionOptionKindAllowOnce
}

// Ask puts a question with choices as a request for permission. The protocol has no way to ask for a text.
func (s *session) Ask(ctx context.Context, q pith.Question) (string, error) {
	if len(q.Choices) == 0 || s.current.Load() == nil {
		return "", pith.ErrUnattended
	}
	request := sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: sdk.ToolCallUpdate{ToolCallId: s.idOf(q.CallID), Title: sdk.PatchSet(q.Title)}}
	if shown, known := s.calls.Load(q.CallID); q.Body != "" && (!known || !shown.(shownCall).hasDiff) {
		request.ToolCall.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(fenced(q.Body)))})
	}
	refusable := false
	for i, choice := range q.Choices {
		if refusable = refusable || kindOf(choice) == sdk.PermissionOptionKindRejectOnce; choice != permission.RefuseAndExplain {
			request.Options = append(request.Options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(strconv.Itoa(i)), Name: choice, Kind: kindOf(choice)})
		}
	}
	if !refusable {
		request.Options = append(request.Options, sdk.PermissionOption{OptionId: "none", Name: "None of these", Kind: sdk.PermissionOptionKindRejectOnce})
	}
	response, err := s.conn.RequestPermission(ctx, request)
	if _, known := s.calls.Load(q.CallID); !known {
		s.send(sdk.UpdateToolCall(request.ToolCall.ToolCallId, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), pith.ErrUnattended)
	}
	for i, choice := range q.Choices {
		if chosen := response.Outcome.Selected; chosen != nil && string(chosen.OptionId) == strconv.Itoa(i) {
			return choice, nil
		}
	}
	return "", pith.ErrDismissed
}
