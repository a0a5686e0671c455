package acp

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
)

// maxChoices is the most that an editor is asked to show as buttons.
const maxChoices = 12

// Show implements [feature.UI].
func (s *session) Show(text string) {
	s.send(sdk.UpdateAgentMessageText("\n\n" + fenced(text) + "\n\n"))
}

// Draft implements [feature.UI].
func (s *session) Draft(text string) { s.Show(text) }

// Busy implements [feature.UI].
func (s *session) Busy(string) {}

// Pick implements [feature.UI].
func (s *session) Pick(ctx context.Context, picker feature.Picker) (feature.Pick, error) {
	if len(picker.Items) == 0 || len(picker.Items) > maxChoices {
		return feature.Headless(nil).Pick(ctx, picker)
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
	return feature.Pick{Index: slices.Index(q.Choices, answer)}, err
}

// permissionOptions returns the choices as the editor's buttons, whose ids are their indexes. One of them always refuses.
func permissionOptions(q pith.Question) []sdk.PermissionOption {
	var options []sdk.PermissionOption
	refusable := false
	for i, choice := range q.Choices {
		option := sdk.PermissionOption{OptionId: sdk.PermissionOptionId(strconv.Itoa(i)), Name: choice}
		switch q.Kinds[choice] {
		case pith.ChoiceRefuseWithReason:
			continue // The editor cannot be asked for the reason.
		case pith.ChoiceRefuse:
			option.Kind = sdk.PermissionOptionKindRejectOnce
			refusable = true
		case pith.ChoiceAllowAlways:
			option.Kind = sdk.PermissionOptionKindAllowAlways
		case pith.ChoiceAllow, pith.ChoiceOption: // The protocol has no neutral kind.
			option.Kind = sdk.PermissionOptionKindAllowOnce
		}
		options = append(options, option)
	}
	if !refusable {
		options = append(options, sdk.PermissionOption{
			OptionId: "none",
			Name:     "None of these",
			Kind:     sdk.PermissionOptionKindRejectOnce,
		})
	}
	return options
}

// Ask puts a question with choices as a request for permission. The protocol has no way to ask for a text.
func (s *session) Ask(ctx context.Context, q pith.Question) (string, error) {
	if len(q.Choices) == 0 || !s.started.Load() {
		return "", pith.ErrUnattended
	}
	request := sdk.RequestPermissionRequest{
		SessionId: s.id,
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: s.idOf(q.CallID),
			Title:      sdk.PatchSet(q.Title),
		},
	}
	if q.Body != "" && !s.showsDiff(q.CallID) {
		request.ToolCall.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(fenced(q.Body)))})
	}
	request.Options = permissionOptions(q)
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
