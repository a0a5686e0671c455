// Package question lets the model put questions to the user.
package question

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/tool"
)

// Name is the tool's.
const Name = "question"

type question struct {
	Question string `json:"question"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
	MultiSelect bool `json:"multiSelect"`
}

// Asker is [pith.Options.Ask].
type Asker func(context.Context, pith.Question) (string, error)

// Tool returns the tool.
func Tool(ask Asker) tool.Tool {
	return tool.Tool{
		Name:        Name,
		Aliases:     []string{"AskUserQuestion"},
		Harmless:    true,
		ReadOnly:    true,
		Queue:       Name,
		Description: "Ask the user up to four questions, where a choice is theirs to make. They can also answer in their own words.",
		Parameters: []byte(`{"type":"object","required":["questions"],"properties":{"questions":{"type":"array","minItems":1,"maxItems":4,"items":{"type":"object",` +
			`"required":["question"],"properties":{"question":{"type":"string"},"multiSelect":{"type":"boolean"},"options":{"type":"array","maxItems":8,` +
			`"items":{"type":"object","required":["label"],"properties":{"label":{"type":"string"},"description":{"type":"string"}}}}}}}}}`),
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			var args struct {
				Questions []question `json:"questions"`
			}
			_ = jsonio.Unmarshal(call.Arguments, &args) // they have been checked
			var answers []string
			for _, q := range args.Questions {
				switch answer, err := q.put(ctx, ask); {
				case errors.Is(err, pith.ErrUnattended):
					return tool.Result{}, errors.New("nobody can be asked; choose for yourself, and say what you chose")
				case errors.Is(err, pith.ErrDismissed):
					return tool.Result{}, errors.New("the user put the questions away unanswered")
				case err != nil:
					return tool.Result{}, err
				default:
					answers = append(answers, q.Question+"\nAnswer: "+answer)
				}
			}
			return tool.Text(strings.Join(answers, "\n\n")), nil
		},
	}
}

func (q question) put(ctx context.Context, ask Asker) (string, error) {
	const title, other, done = "The model asks", "Something else…", "That is all"
	var choices, chosen []string
	for _, option := range q.Options {
		choices = append(choices, strings.TrimSuffix(option.Label+": "+option.Description, ": "))
	}
	for len(choices) > 0 && (q.MultiSelect || chosen == nil) {
		dialog := pith.Question{Title: title, Body: q.Question, Choices: append(slices.Clone(choices), other)}
		if chosen != nil {
			dialog.Body = "So far: " + strings.Join(chosen, "; ")
			dialog.Choices = append([]string{done}, dialog.Choices...)
		}
		answer, err := ask(ctx, dialog)
		if answer == other {
			answer, err = ask(ctx, pith.Question{Title: title, Body: q.Question})
		}
		if err != nil || answer == done {
			return strings.Join(chosen, "; "), err
		}
		chosen = append(chosen, answer)
		choices = slices.DeleteFunc(choices, func(choice string) bool { return choice == answer })
	}
	if chosen == nil {
		return ask(ctx, pith.Question{Title: title, Body: q.Question})
	}
	return strings.Join(chosen, "; "), nil
}
