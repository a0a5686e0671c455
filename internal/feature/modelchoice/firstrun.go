package modelchoice

import (
	"context"
	"errors"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/accounts"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// FirstRun offers the ways to get a model until one has worked, and reports
// those that fail. There is no session yet.
func FirstRun(ctx context.Context, host *feature.Host, ui feature.UI, report func(error)) error {
	c := feature.NewCall(ctx, host, ui)
	ways := []func(*feature.Call) error{runHere, pointAtServer, accounts.AskToLogin}
	menu := feature.Picker{
		Title:   "pith needs a model",
		Verb:    "choose",
		Ordered: true,
		Items: []feature.Item{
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
		switch err := ways[pick.Index](c); {
		case err == nil || ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, feature.ErrDismissed):
			report(err)
		}
	}
}

// runHere makes a model of pith's own the default.
func runHere(c *feature.Call) error {
	id, err := addLocal(c)
	if err != nil {
		return err
	}
	return c.SaveDefaultModel(llm.Model{Provider: catalog.Own, ID: id})
}

// askLine asks for a line of text. An empty answer dismisses the question.
func askLine(c *feature.Call, q pith.Question) (string, error) {
	answer, err := c.UI.Ask(c.Context(), q)
	answer = strings.TrimSpace(answer)
	if err == nil && answer == "" {
		err = feature.ErrDismissed
	}
	return answer, err
}

// pointAtServer stores a server once it has answered, and makes one of its models the default.
func pointAtServer(c *feature.Call) error {
	address, err := askLine(c, pith.Question{
		Title: "The server's address",
		Body:  "Such as gpu-box:8080 or https://llm.example.org/v1",
	})
	if err != nil {
		return err
	}
	c.UI.Busy("Asking the server for its models")
	found, err := c.Models.Probe(c.Context(), address, "")
	if errors.Is(err, models.ErrNeedsKey) {
		var key string
		body := "Or $VARIABLE, or !COMMAND. It is stored in " + c.Path(c.User.AuthPath()) + "."
		key, err = askLine(c, pith.Question{Title: "The server's API key", Body: body, Secret: true})
		if err == nil {
			c.UI.Busy("Asking the server for its models")
			found, err = c.Models.Probe(c.Context(), address, key)
		}
	}
	if err != nil {
		return err
	}
	var pick feature.Pick
	if len(found.Models) > 1 {
		picker := feature.Picker{Title: "Model", Verb: "use"}
		for _, offer := range found.Models {
			picker.Items = append(picker.Items, feature.Item{Label: offer.ID, Marked: offer.Loaded})
		}
		pick, err = c.UI.Pick(c.Context(), picker)
		if err != nil {
			return err
		}
	}
	provider, err := c.Models.SaveServer(c.Context(), found)
	if err != nil {
		return err
	}
	return c.SaveDefaultModel(llm.Model{Provider: provider, ID: found.Models[pick.Index].ID})
}
