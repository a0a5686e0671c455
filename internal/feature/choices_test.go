package feature

import (
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/testkit"
)

func TestTypedChoice(t *testing.T) {
	var consent pith.Question
	consent.Offer(pith.ChoiceAllowAlways, "Always")
	consent.Offer(pith.ChoiceAllow, "No objection")
	consent.Offer(pith.ChoiceRefuseWithReason, "Explain")
	consent.Offer(pith.ChoiceRefuse, "Hold it")
	plain := pith.Question{Choices: []string{"Yes", "No"}}
	menu := pith.Question{Choices: []string{"Yesterday", "None", "8080"}}
	for _, c := range []struct {
		name  string
		q     pith.Question
		typed string
		want  int
	}{
		{"a number", consent, " 3 ", 2},
		{"a label in any case", consent, "hold IT", 3},
		{"yes allows only once", consent, "Yes", 1},
		{"no goes by the kind", consent, "no", 3},
		{"nothing", consent, "", -1},
		{"zero", consent, "0", -1},
		{"a number too large", consent, "5", -1},
		{"the start of a label", consent, "Alw", -1},
		{"a sentence", consent, "yes, but not this", -1},
		{"y for the plain word", plain, "y", 0},
		{"n for the plain word", plain, "N", 1},
		{"yes in a menu", menu, "yes", -1},
		{"no in a menu", menu, "no", -1},
		{"a label that is a number", menu, "8080", 2},
	} {
		t.Run(c.name, func(t *testing.T) { testkit.Equal(t, TypedChoice(c.q, c.typed), c.want) })
	}
}
