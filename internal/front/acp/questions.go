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
	if len(picker.Items) == 0 || (len(picker.Items) > maxChoices && !s.hasForms()) {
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
func (s *session) permissionOptions(q pith.Question) []sdk.PermissionOption {
	var options []sdk.PermissionOption
	refusable := false
	for i, choice := range q.Choices {
		option := sdk.PermissionOption{OptionId: sdk.PermissionOptionId(strconv.Itoa(i)), Name: choice}
		switch q.Kinds[choice] {
		case pith.ChoiceRefuseWithReason:
			if !s.hasForms() {
				continue // The editor cannot be asked for the reason.
			}
			option.Kind = sdk.PermissionOptionKindRejectOnce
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

// Ask puts a question of consent as a request for permission, and any other as a form.
// An editor without forms gets all questions with choices as requests for permission.
func (s *session) Ask(ctx context.Context, q pith.Question) (string, error) {
	switch {
	case !s.started.Load():
		return "", pith.ErrUnattended
	case len(q.Choices) == 0:
		return s.askForText(ctx, q)
	case s.hasForms() && !isAboutConsent(q):
		return s.askForChoice(ctx, q)
	}
	return s.askForPermission(ctx, q)
}

func isAboutConsent(q pith.Question) bool {
	return q.CallID != "" || len(q.Diffs) > 0 || feature.OffersYes(q)
}

func (s *session) askForPermission(ctx context.Context, q pith.Question) (string, error) {
	request := sdk.RequestPermissionRequest{
		SessionId: s.id,
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: s.idOf(q.CallID),
			Title:      sdk.PatchSet(q.Title),
		},
		Options: s.permissionOptions(q),
	}
	if content := s.contentOfQuestion(q); content != nil {
		request.ToolCall.Content = sdk.PatchSet(content)
	}
	response, err := s.conn.RequestPermission(ctx, request)
	if _, known := s.calls.Load(q.CallID); !known {
		s.send(sdk.UpdateToolCall(request.ToolCall.ToolCallId, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), pith.ErrUnattended)
	}
	if chosen := response.Outcome.Selected; chosen != nil {
		return choiceAt(q, string(chosen.OptionId))
	}
	return "", pith.ErrDismissed
}

// contentOfQuestion returns the body, and then the diffs in the editor's own form.
func (s *session) contentOfQuestion(q pith.Question) (content []sdk.ToolCallContent) {
	if body := q.BodyWithoutDiffs(); body != "" {
		content = append(content, fencedContent(body))
	}
	for _, diff := range q.Diffs {
		isNew := diff.Note == "new"
		if diff.Patch == "" || (diff.Note != "" && !isNew) {
			content = append(content, fencedContent(diff.Path+": "+cmp.Or(diff.Note, "changed")))
		}
		content = append(content, patchContent(s.absolute(diff.Path), diff.Patch, isNew)...)
	}
	return content
}

// choiceAt returns the choice whose index an editor has answered with.
func choiceAt(q pith.Question, index string) (string, error) {
	for i, choice := range q.Choices {
		if index == strconv.Itoa(i) {
			return choice, nil
		}
	}
	return "", pith.ErrDismissed
}
