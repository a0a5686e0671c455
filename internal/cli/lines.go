package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
)

// lineUI is the [feature.UI] of the subcommands and of a run with -p. It asks
// line by line, at a terminal or through a pipe.
type lineUI struct {
	in  *lineReader
	out io.Writer
	// asking is held while a question is open, since several agents may ask at once.
	asking sync.Mutex
}

func newLineUI(in *os.File, out io.Writer) *lineUI {
	return &lineUI{in: &lineReader{file: in}, out: out}
}

func (l *lineUI) write(text string) {
	_, _ = io.WriteString(l.out, plain.Text(text)) // There is nowhere to report a failure.
}

// Show implements [feature.UI].
func (l *lineUI) Show(text string) { l.write(text + "\n") }

// Busy implements [feature.UI].
func (*lineUI) Busy(string) {}

// Draft implements [feature.UI].
func (*lineUI) Draft(string) {}

// Pick implements [feature.UI].
func (l *lineUI) Pick(ctx context.Context, picker feature.Picker) (feature.Pick, error) {
	l.asking.Lock()
	defer l.asking.Unlock()
	q := pith.Question{Title: picker.Title}
	var details []string
	for _, item := range picker.Items {
		q.Choices = append(q.Choices, item.Label)
		details = append(details, item.Detail)
	}
	index, err := l.choose(ctx, q, details)
	return feature.Pick{Index: index}, err
}

// Ask implements [feature.UI].
func (l *lineUI) Ask(ctx context.Context, q pith.Question) (string, error) {
	l.asking.Lock()
	defer l.asking.Unlock()
	if len(q.Choices) == 0 {
		return l.askText(ctx, q)
	}
	index, err := l.choose(ctx, q, make([]string, len(q.Choices)))
	if err != nil {
		return "", err
	}
	return q.Choices[index], nil
}

// choose lists the choices with their details, and returns the index of the one that the user names.
// An empty answer dismisses the question. After a wrong one, a person is asked again and a pipe is not.
func (l *lineUI) choose(ctx context.Context, q pith.Question, details []string) (int, error) {
	l.in.dropTypeahead()
	if body := q.BodyWithDiffs(); body != "" {
		l.Show(body)
	}
	var rows [][2]string
	for i, choice := range q.Choices {
		rows = append(rows, [2]string{fmt.Sprintf("%2d %s", i+1, choice), details[i]})
	}
	l.Show(feature.Columns(rows))
	for {
		typed, err := l.prompt(ctx, q.Title+" ("+feature.WhatToType(q)+"):", false)
		if err != nil {
			return -1, err
		}
		if index := feature.TypedChoice(q, typed); index >= 0 {
			return index, nil
		}
		if typed == "" || !l.in.isTerminal() {
			return -1, fmt.Errorf("the question is %w; answer with %s", feature.ErrDismissed, feature.WhatToType(q))
		}
		l.Show(fmt.Sprintf("%.60q is not a choice.", typed))
	}
}

// yesOrNo takes an empty answer for a no. After a wrong one, a person is asked again and a pipe is not.
func (l *lineUI) yesOrNo(ctx context.Context, question string) (bool, error) {
	l.asking.Lock()
	defer l.asking.Unlock()
	l.in.dropTypeahead()
	text := "pith: " + question + " [y/N]"
	for {
		typed, err := l.prompt(ctx, text, false)
		switch {
		case err != nil:
			return false, err
		case feature.MeansYes(typed):
			return true, nil
		case feature.MeansNo(typed), typed == "", !l.in.isTerminal():
			return false, nil
		}
		text = "Answer y or n. [y/N]"
	}
}

// askText takes an empty answer for the question's default text.
func (l *lineUI) askText(ctx context.Context, q pith.Question) (string, error) {
	text := q.Title
	if q.Text != "" {
		text += " [" + q.Text + "]"
	}
	if q.Body != "" {
		text += ". " + q.Body + "\n>"
	} else {
		text += ":"
	}
	typed, err := l.prompt(ctx, text, q.Secret)
	if errors.Is(err, io.EOF) && q.Text != "" && !l.in.isTerminal() {
		return q.Text, nil // A script may leave out the answers that have defaults.
	}
	if err != nil {
		return "", err
	}
	return cmp.Or(typed, q.Text), nil
}

// prompt shows a text, and returns the line that is typed after it.
func (l *lineUI) prompt(ctx context.Context, text string, secret bool) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	l.write(text + " ")
	typed, err := l.in.read(ctx, secret)
	if secret || err != nil || !l.in.isTerminal() {
		l.write("\n") // The terminal has echoed no line end.
	}
	switch {
	case errors.Is(err, io.EOF) && typed != "":
		return typed, nil
	case errors.Is(err, io.EOF):
		return "", noAnswerError{}
	case err != nil:
		return "", err
	}
	return typed, nil
}

// noAnswerError is the end of the input in place of an answer, as after Ctrl+D.
type noAnswerError struct{}

func (noAnswerError) Error() string   { return "standard input ended without an answer" }
func (noAnswerError) Unwrap() []error { return []error{io.EOF, feature.ErrDismissed} }
