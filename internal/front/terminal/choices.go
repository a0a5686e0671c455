package terminal

import (
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// noChoice is the selection of a dialog in which Enter would choose nothing.
const noChoice = -1

// choices is the part of an [overlay] that only a dialog with choices has.
type choices struct {
	question pith.Question
	// complaint says why the last Enter chose nothing.
	complaint string
}

// newChoiceDialog returns a dialog that is answered with the arrow keys or by typing, and then Enter.
// It starts with a selection only if the first choice refuses, so Enter alone is never a yes.
func newChoiceDialog(l *look, q pith.Question, answer chan<- feature.Pick) *overlay {
	picker := feature.Picker{Title: q.Title, Verb: "confirm"}
	for i, choice := range q.Choices {
		picker.Items = append(picker.Items, feature.Item{Prefix: fmt.Sprint(i+1, " "), Label: choice})
	}
	o := newPicker(l, picker, answer)
	o.choices = &choices{question: q}
	if q.Kinds[q.Choices[0]] != pith.ChoiceRefuse {
		o.selected = noChoice
	}
	return o
}

// selectTyped selects the choice that the field names. Any other text selects nothing.
func (o *overlay) selectTyped() {
	o.selected = feature.TypedChoice(o.choices.question, o.field.Text())
	o.choices.complaint = ""
}

// askAgain answers an Enter that chose nothing.
func (o *overlay) askAgain() {
	o.choices.complaint = "Nothing is selected."
	if !o.field.Empty() {
		o.choices.complaint = fmt.Sprintf("%q is not a choice.", transcript.OneLine(o.field.Text()))
	}
	o.field.SetText("")
}

func (c *choices) placeholder(l *look) string {
	hint := l.dim("type " + feature.WhatToType(c.question) + ", or use the arrows")
	if c.complaint == "" {
		return hint
	}
	return l.Paint(theme.Warning, c.complaint) + " " + hint
}
