package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/llm"
)

// FirstRun offers the ways to get a model until one has worked, and reports
// those that fail. There is no session yet.
func FirstRun(ctx context.Context, a *app.App, ui UI, report func(error)) error {
	c := &call{ctx: ctx, app: a, ui: ui}
	ways := []func() error{c.runHere, c.pointAtServer, c.login}
	menu := Picker{
		Title:   "pith needs a model",
		Verb:    "choose",
		Ordered: true,
		Items: []Item{
			{Label: "Run a model here", Detail: "download one that fits this machine"},
			{Label: "Point at a server", Detail: "llama.cpp, Ollama, vLLM, LM Studio and the like"},
			{Label: "Sign in", Detail: "a cloud provider, by account or API key"},
		},
	}
	for {
		pick, err := ui.Pick(ctx, menu)
		if err != nil {
			return err
		}
		menu.Start = pick.Index
		switch err := ways[pick.Index](); {
		case err == nil || ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, ErrDismissed):
			report(err)
		}
	}
}

// runHere makes a model of pith's own the default.
func (c *call) runHere() error {
	id, err := c.addLocal()
	if err != nil {
		return err
	}
	return c.makeDefault(llm.Model{Provider: catalog.Own, ID: id})
}

func (c *call) makeDefault(m llm.Model) error {
	return cmp.Or(c.app.User.SaveSetting(m.Provider, "defaultProvider"), c.app.User.SaveSetting(m.ID, "defaultModel"))
}

// local is the command that adds a model of pith's own, and uses it.
func (c *call) local() error {
	id, err := c.addLocal()
	if err == nil {
		err = c.app.SetModel(c.ctx, catalog.Own, id)
	}
	if err == nil {
		c.showf("The model is %s. /model can make it the default.", c.app.Session().Model())
	}
	return err
}

func (c *call) addLocal() (id string, err error) {
	name := c.args
	if name == "" {
		name, err = c.chooseLocal()
		if err != nil {
			return "", err
		}
	}
	id, err = c.app.AddLocal(c.ctx, name)
	if errors.Is(err, app.ErrDeclined) {
		err = ErrDismissed
	}
	return id, err
}

func (c *call) chooseLocal() (name string, err error) {
	machine, err := c.app.Machine(c.ctx)
	if err != nil {
		return "", err
	}
	suggestions := localmodel.Suggestions()
	picker := Picker{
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
		picker.Items = append(picker.Items, Item{
			Label:  s.Name,
			Detail: localmodel.Size(s.Size) + " · " + verdict,
			Quiet:  window == 0,
		})
	}
	picker.Items = append(picker.Items, Item{Label: "Another model", Detail: "a GGUF file, or one on huggingface.co"})
	pick, err := c.ui.Pick(c.ctx, picker)
	if err != nil {
		return "", err
	}
	if pick.Index < len(suggestions) {
		return suggestions[pick.Index].Ref, nil
	}
	return c.askLine(Question{
		Title: "Which model?",
		Body:  fmt.Sprintf("The path of a .gguf file, or %sOWNER/REPO[:QUANT]", huggingface.Prefix),
	})
}

// askLine takes an empty answer for none.
func (c *call) askLine(q Question) (string, error) {
	answer, err := c.ui.Ask(c.ctx, q)
	answer = strings.TrimSpace(answer)
	if err == nil && answer == "" {
		err = ErrDismissed
	}
	return answer, err
}

// pointAtServer stores a server once it has answered, and makes one of its models the default.
func (c *call) pointAtServer() error {
	address, err := c.askLine(Question{
		Title: "The server's address",
		Body:  "Such as gpu-box:8080 or https://llm.example.org/v1",
	})
	if err != nil {
		return err
	}
	c.ui.Busy("Asking the server for its models")
	found, err := c.app.Probe(c.ctx, address, "")
	if errors.Is(err, app.ErrNeedsKey) {
		var key string
		body := "Or $VARIABLE, or !COMMAND. It is stored in " + plain.Path(c.app.User.AuthPath(), c.app.User.Home) + "."
		key, err = c.askLine(Question{Title: "The server's API key", Body: body, Secret: true})
		if err == nil {
			c.ui.Busy("Asking the server for its models")
			found, err = c.app.Probe(c.ctx, address, key)
		}
	}
	if err != nil {
		return err
	}
	var pick Pick
	if len(found.Models) > 1 {
		picker := Picker{Title: "Model", Verb: "use"}
		for _, offer := range found.Models {
			picker.Items = append(picker.Items, Item{Label: offer.ID, Marked: offer.Loaded})
		}
		pick, err = c.ui.Pick(c.ctx, picker)
		if err != nil {
			return err
		}
	}
	provider, err := c.app.SaveServer(c.ctx, found)
	if err != nil {
		return err
	}
	return c.makeDefault(llm.Model{Provider: provider, ID: found.Models[pick.Index].ID})
}
