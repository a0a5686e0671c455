package pith

import (
	"context"
	"errors"

	"github.com/pith/pith/llm"
)

// Question is what an extension puts to the user. With Choices the answer is one
// of them; without, it is a line of text that starts as Text.
type Question struct {
	// Title is one line. Body may have several, and is shown whole.
	Title, Body string
	Choices     []string
	Text        string
	// Secret text is not shown as it is typed.
	Secret bool
	// Lines lets the text have several.
	Lines bool
	// CallID is set if the question is whether that tool call may run.
	CallID string
}

var (
	// ErrDismissed is the error for a [Question] that the user put away.
	ErrDismissed = errors.New("dismissed")
	// ErrUnattended is the error for a [Question] where nobody can be asked.
	ErrUnattended = errors.New("nobody can be asked")
)

// Ask puts a question to the user through [Options.Ask], and waits for the answer.
func (s *Session) Ask(ctx context.Context, q Question) (string, error) {
	if s.opts.Ask == nil {
		return "", ErrUnattended
	}
	return s.opts.Ask(ctx, q)
}

// Notify tells the user something, without the model seeing it.
func (s *Session) Notify(text string) { s.events.post(llm.Event{Type: llm.Notice, Text: text}) }
