package modelchoice

import (
	"errors"
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel"
)

// useLocal is the command that adds a model of pith's own, and uses it.
func useLocal(c *feature.Call) error {
	id, err := addLocal(c)
	if err == nil {
		err = c.Models.SetModel(c.Context(), catalog.Own, id)
	}
	if err == nil {
		c.Showf("The model is %s. /model can make it the default.", c.Session().Model())
	}
	return err
}

func addLocal(c *feature.Call) (id string, err error) {
	name := c.Args
	if name == "" {
		name, err = chooseLocal(c)
		if err != nil {
			return "", err
		}
	}
	id, err = c.Models.AddLocal(c.Context(), name)
	if errors.Is(err, models.ErrDeclined) {
		err = feature.ErrDismissed
	}
	return id, err
}

func chooseLocal(c *feature.Call) (name string, err error) {
	machine, err := c.Models.Machine(c.Context())
	if err != nil {
		return "", err
	}
	suggestions := localmodel.Suggestions()
	picker := feature.Picker{
		Title:   "Models for this machine: " + machine.String(),
		Verb:    "choose",
		Ordered: true,
		Start:   localmodel.Best(machine),
	}
	for i, s := range suggestions {
		window := s.Window(machine)
		verdict := "needs more memory"
		if window > 0 {
			verdict = plain.Tokens(window, 1024) + " context"
		} else if s.TooSlow(machine) {
			verdict = "needs a fast GPU with 24 GB"
		}
		if window > 0 && i == picker.Start {
			verdict += " · the best that fits"
		}
		picker.Items = append(picker.Items, feature.Item{
			Label:  s.Name,
			Detail: localmodel.Size(s.Size) + " · " + verdict,
			Quiet:  window == 0,
		})
	}
	picker.Items = append(picker.Items, feature.Item{Label: "Another model", Detail: "a GGUF file, or one on huggingface.co"})
	pick, err := c.UI.Pick(c.Context(), picker)
	if err != nil {
		return "", err
	}
	if pick.Index < len(suggestions) {
		return suggestions[pick.Index].Ref, nil
	}
	return askLine(c, pith.Question{
		Title: "Which model?",
		Body:  fmt.Sprintf("The path of a .gguf file, or %sOWNER/REPO[:QUANT]", huggingface.Prefix),
	})
}
