package pith

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// Question is what an extension puts to the user. With Choices the answer is one
// of them; without, it is a line of text that starts as Text.
type Question struct {
	// Title is one line. Body may have several lines, and is shown whole.
	Title, Body string
	Choices     []string
	// Kinds says what the choices mean. A choice that it lacks is a [ChoiceOption].
	Kinds map[string]ChoiceKind
	Text  string
	// Secret text is not shown as it is typed.
	Secret bool
	// Lines lets the text have several lines.
	Lines bool
	// CallID is set if the question is whether that tool call may run.
	CallID string
	// Diffs are the changes to files that a yes would bring about. [Session.Ask] also puts them at the
	// end of Body, as text. Whoever draws them in another way shows [Question.BodyWithoutDiffs] above them.
	Diffs []FileDiff
}

// FileDiff is a change to one file.
type FileDiff struct {
	// Path names the file for the user.
	Path string
	// Note says in a few words what Patch does not, such as "new", "deleted" or "binary".
	Note string
	// Patch holds the hunks of a unified diff, each of which starts with "@@". It is empty if there is no text to show.
	Patch string
}

// BodyWithDiffs returns the Body, with the Diffs at its end as plain text.
func (q *Question) BodyWithDiffs() string {
	body := q.BodyWithoutDiffs()
	if body == "" {
		return strings.TrimPrefix(q.diffsAsText(), paragraphBreak)
	}
	return body + q.diffsAsText()
}

// BodyWithoutDiffs returns the Body, without the text that stands for the Diffs.
func (q *Question) BodyWithoutDiffs() string {
	diffs := q.diffsAsText()
	if paragraphBreak+q.Body == diffs {
		return ""
	}
	return strings.TrimSuffix(q.Body, diffs)
}

const paragraphBreak = "\n\n"

// diffsAsText starts a paragraph for each file.
func (q *Question) diffsAsText() string {
	var text strings.Builder
	for _, diff := range q.Diffs {
		text.WriteString(paragraphBreak + diff.Path)
		if diff.Note != "" {
			text.WriteString(" (" + diff.Note + ")")
		}
		if diff.Patch != "" {
			text.WriteString("\n" + strings.TrimSuffix(diff.Patch, "\n"))
		}
	}
	return text.String()
}

// Offer adds a choice of the given kind.
func (q *Question) Offer(kind ChoiceKind, choice string) {
	if q.Kinds == nil {
		q.Kinds = map[string]ChoiceKind{}
	}
	q.Choices = append(q.Choices, choice)
	q.Kinds[choice] = kind
}

// ChoiceKind says whether a choice gives consent. Whoever shows a [Question] goes
// by the kind and not by the label, and never makes consent the default.
type ChoiceKind int

const (
	// ChoiceOption is a choice of which it is not known that it allows or refuses.
	ChoiceOption ChoiceKind = iota
	// ChoiceAllow is a yes.
	ChoiceAllow
	// ChoiceAllowAlways is a yes that also answers later questions.
	ChoiceAllowAlways
	// ChoiceRefuse is a no.
	ChoiceRefuse
	// ChoiceRefuseWithReason is a no after which the user is asked for a text.
	ChoiceRefuseWithReason
)

var (
	// ErrDismissed is the error for a [Question] that the user put away, or answered with none of its choices.
	ErrDismissed = errors.New("dismissed")
	// ErrUnattended is the error for a [Question] where nobody can be asked.
	ErrUnattended = errors.New("nobody can be asked")
)

// Ask puts a question to the user through [Options.Ask], and waits for the answer.
// Whatever that function returns, the answer is empty if there is an error, and
// otherwise one of the choices if the question has any. So a caller that compares
// the answer with its yes cannot take a failure for consent.
func (s *Session) Ask(ctx context.Context, q Question) (string, error) {
	if err := s.checkOpen(); err != nil {
		return "", err
	}
	if s.opts.Ask == nil {
		return "", ErrUnattended
	}
	q = s.maskQuestion(q)
	q.Body = q.BodyWithDiffs()
	answer, err := s.opts.Ask(ctx, q)
	if err != nil {
		return "", err
	}
	if len(q.Choices) > 0 && !slices.Contains(q.Choices, answer) {
		return "", ErrDismissed
	}
	return answer, nil
}

func (s *Session) maskQuestion(q Question) Question {
	q.Title = s.mask(q.Title)
	q.Body = s.mask(q.BodyWithoutDiffs())
	q.Diffs = slices.Clone(q.Diffs)
	for i, diff := range q.Diffs {
		q.Diffs[i] = FileDiff{Path: s.mask(diff.Path), Note: s.mask(diff.Note), Patch: s.mask(diff.Patch)}
	}
	return q
}

// Notify tells the user something, without the model seeing it.
func (s *Session) Notify(text string) { s.events.post(llm.Event{Type: llm.Notice, Text: text}) }

// notifyOfError is [Session.Notify] for a failure, which a listener may want to look into.
func (s *Session) notifyOfError(err error) {
	s.events.post(llm.Event{Type: llm.Notice, Text: err.Error(), Err: err})
}
