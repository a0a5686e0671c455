package modelchoice

import (
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/provider/server"
)

func manageRouter(c *feature.Call) error {
	verb, id, _ := strings.Cut(c.Args, " ")
	id = strings.TrimSpace(id)
	lists := c.Args == "" || c.Args == "list"
	changes := (verb == "load" || verb == "unload") && id != ""
	if !lists && !changes {
		return errors.New("write /llama, /llama list, /llama load ID or /llama unload ID")
	}
	c.UI.Busy("Asking the router")
	router, err := c.Models.Router(c.Context())
	if err != nil {
		return err
	}
	switch verb {
	case "load":
		return loadOn(c, router, id)
	case "unload":
		return unloadOn(c, router, id)
	}
	models, err := router.Routed(c.Context())
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return errors.New("the router has no models; start it with --models-dir FOLDER")
	}
	if c.InTerminal() && verb == "" {
		return chooseOn(c, router, models)
	}
	var rows [][2]string
	for _, m := range models {
		rows = append(rows, [2]string{m.ID, stateOf(m)})
	}
	c.UI.Show(feature.Columns(rows))
	return nil
}

func stateOf(m server.Routed) string {
	if m.Status.Failed && !m.Running() {
		return "failed"
	}
	return m.Status.Value
}

// chooseOn lets the user pick a model to load or unload. It unloads no other model without asking, since other people
// may be using the router.
func chooseOn(c *feature.Call, router catalog.Router, models []server.Routed) error {
	running := slices.DeleteFunc(slices.Clone(models), func(m server.Routed) bool { return !m.Running() })
	models = append(slices.Clone(running), slices.DeleteFunc(models, server.Routed.Running)...)
	picker := feature.Picker{Title: "Models of " + router.Provider, Verb: "load or unload"}
	for _, m := range models {
		picker.Items = append(picker.Items, feature.Item{Label: m.ID, Detail: stateOf(m), Marked: m.Ready()})
	}
	pick, err := c.UI.Pick(c.Context(), picker)
	if err != nil {
		return err
	}
	chosen := models[pick.Index]
	if chosen.Running() {
		return unloadOn(c, router, chosen.ID)
	}
	if len(running) > 0 {
		if err := offerToUnload(c, router, running); err != nil {
			return err
		}
	}
	return loadOn(c, router, chosen.ID)
}

func offerToUnload(c *feature.Call, router catalog.Router, running []server.Routed) error {
	const unload = "Unload them first"
	var names []string
	for _, m := range running {
		names = append(names, m.ID)
	}
	q := pith.Question{Title: "Unload the other models?", Body: strings.Join(names, ", ")}
	q.Offer(pith.ChoiceRefuse, "Keep them loaded")
	q.Offer(pith.ChoiceAllow, unload)
	answer, err := c.UI.Ask(c.Context(), q)
	if err != nil || answer != unload {
		return err
	}
	for _, name := range names {
		if err := unloadOn(c, router, name); err != nil {
			return err
		}
	}
	return nil
}

func loadOn(c *feature.Call, router catalog.Router, id string) error {
	c.UI.Busy("Loading the model")
	if err := router.Load(c.Context(), id); err != nil {
		return err
	}
	c.Showf("%s is loaded; /model switches to it.", id)
	return nil
}

func unloadOn(c *feature.Call, router catalog.Router, id string) error {
	c.UI.Busy("Unloading the model")
	if err := router.Unload(c.Context(), id); err != nil {
		return err
	}
	c.Showf("%s is unloaded.", id)
	return nil
}
