package pith

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// refuseMasks keeps a model that rewrites a file from replacing a secret there with its mask.
func (s *Session) refuseMasks(_ context.Context, call tool.Call) error {
	if s.keys.HasMask(string(call.Arguments)) {
		return errors.New("the call holds the mask of a secret, which is not its value; leave that text as it is, and edit around it")
	}
	return nil
}

// runMasked masks a call's output where it arises, also if an extension has given the call another sandbox.
func (s *Session) runMasked(ctx context.Context, call tool.Call, run RunTool) (tool.Result, error) {
	call.Sandbox = s.keys.Sandbox(call.Sandbox)
	if progress := call.Progress; progress != nil {
		call.Progress = func(partial tool.Result) {
			partial.Content = secret.MapText(partial.Content, s.keys.MaskPartial)
			progress(partial)
		}
	}
	result, err := run(ctx, call)
	s.maskResult(&result)
	return result, s.keys.MaskError(err)
}

func (s *Session) maskResult(result *tool.Result) {
	result.Content = s.maskContent(result.Content)
	result.Details = s.keys.MaskJSON(result.Details)
}

func (s *Session) maskSpec(spec llm.ToolSpec) llm.ToolSpec {
	spec.Description = s.mask(spec.Description)
	spec.Parameters = s.keys.MaskJSON(spec.Parameters)
	return spec
}

func (s *Session) mask(text string) string { return s.keys.Mask(text) }

func (s *Session) maskContent(content llm.Content) llm.Content {
	return secret.MapText(content, s.mask)
}

func (s *Session) maskNote(note Note) Note {
	note.Text = s.mask(note.Text)
	note.Details = s.keys.MaskJSON(note.Details)
	return note
}

// maskQueue returns masked copies of messages. The queue keeps them as they were typed, since the user can take them back.
func (s *Session) maskQueue(queue []*llm.Message) []*llm.Message {
	return secret.MapMessages(queue, s.mask)
}

// maskEvent masks the parts of an event that are no message. Messages are masked before they are stored.
func (s *Session) maskEvent(e llm.Event) llm.Event {
	e.Err = s.keys.MaskError(e.Err)
	switch e.Type {
	case llm.Notice:
		e.Text = s.mask(e.Text)
	case llm.QueueUpdate:
		e.Steering = s.maskTexts(e.Steering)
		e.FollowUps = s.maskTexts(e.FollowUps)
	}
	return e
}

func (s *Session) maskTexts(texts []string) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = s.mask(text)
	}
	return masked
}
