// Package question lets the model put questions to the user.
package question

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/tool"
)

// Name is the name of the tool.
const Name = "question"

// These are the words of the dialog.
const (
	title       = "The model asks"
	choiceOther = "Something else…"
	choiceDone  = "That is all"
)

type arguments struct {
	tool.Compact
	Questions []question `json:"questions" jsonschema:"minItems=1 maxItems=4"`
}

type question struct {
	Question    string   `json:"question"`
	MultiSelect bool     `json:"multiSelect,omitzero"`
	Options     []option `json:"options,omitzero" jsonschema:"maxItems=8"`
}

type option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
}

// Asker is [pith.Options.Ask].
type Asker func(context.Context, pith.Question) (string, error)

// Tool returns the tool, which puts its questions through ask.
func Tool(ask Asker) tool.Tool {
	const description = "Ask the user up to four questions, where a choice is theirs to make. They can also answer in their own words."
	t := tool.Func(Name, description, ask.run)
	t.Aliases = []string{"AskUserQuestion"}
	t.Harmless = true
	t.ReadOnly = true
	t.Queue = Name
	t.Subject = func(json.RawMessage) string { return "" } // The dialog shows the questions.
	return t
}

func (ask Asker) run(ctx context.Context, _ tool.Call, args arguments) (string, error) {
	var answers []string
	for _, q := range args.Questions {
		answer, err := q.put(ctx, ask)
		switch {
		case errors.Is(err, pith.ErrUnattended):
			return "", errors.New("nobody can be asked; choose for yourself, and say what you chose")
		case errors.Is(err, pith.ErrDismissed):
			return "", errors.New("the user put the questions away unanswered")
		case err != nil:
			return "", err
		}
		answers = append(answers, q.Question+"\nAnswer: "+answer)
	}
	return strings.Join(answers, "\n\n"), nil
}

// put asks one question. With MultiSelect, it offers the remaining choices until the user is done.
func (q question) put(ctx context.Context, ask Asker) (string, error) {
	open := pith.Question{Title: title, Body: q.Question}
	if len(q.Options) == 0 {
		return ask(ctx, open)
	}
	var choices, chosen []string
	for _, each := range q.Options {
		choices = append(choices, strings.TrimSuffix(each.Label+": "+each.Description, ": "))
	}
	for len(choices) > 0 {
		answer, err := ask(ctx, q.dialog(choices, chosen))
		if answer == choiceOther {
			answer, err = ask(ctx, open)
		}
		if err != nil {
			return "", err
		}
		if answer == choiceDone {
			break
		}
		chosen = append(chosen, answer)
		if !q.MultiSelect {
			break
		}
		choices = slices.DeleteFunc(choices, func(choice string) bool { return choice == answer })
	}
	return strings.Join(chosen, "; "), nil
}

// dialog offers the choices that are left.
func (q question) dialog(choices, chosen []string) pith.Question {
	dialog := pith.Question{Title: title, Body: q.Question}
	if len(chosen) > 0 {
		dialog.Body = "So far: " + strings.Join(chosen, "; ")
		dialog.Choices = []string{choiceDone}
	}
	dialog.Choices = append(dialog.Choices, choices...)
	dialog.Choices = append(dialog.Choices, choiceOther)
	return dialog
}
