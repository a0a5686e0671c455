package command

import (
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/provider/server"
)

func llamaCommands() []Command {
	return []Command{
		builtIn("local", "[FILE|hf:REPO]", "Run a model on this machine", (*call).local),
		builtIn("llama", "[load|unload ID]", "Load and unload models on a llama.cpp router", (*call).llama),
	}
}

func (c *call) llama() error {
	verb, id, _ := strings.Cut(c.args, " ")
	id = strings.TrimSpace(id)
	if c.args != "" && c.args != "list" && (verb != "load" && verb != "unload" || id == "") {
		return errors.New("write /llama, /llama list, /llama load ID or /llama unload ID")
	}
	c.ui.Busy("Asking the router")
	router, err := c.app.Router(c.ctx)
	if err != nil {
		return err
	}
	switch verb {
	case "load":
		return c.loadOn(router, id)
	case "unload":
		return c.unloadOn(router, id)
	}
	models, err := router.Routed(c.ctx)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return errors.New("the router has no models; start it with --models-dir FOLDER")
	}
	if _, ok := c.ui.(Terminal); ok && verb == "" {
		return c.chooseOn(router, models)
	}
	var rows [][2]string
	for _, m := range models {
		rows = append(rows, [2]string{m.ID, stateOf(m)})
	}
	c.ui.Show(Columns(rows))
	return nil
}

func stateOf(m server.Routed) string {
	if m.Status.Failed && !m.Running() {
		return "failed"
	}
	return m.Status.Value
}

// chooseOn unloads nothing unasked, since others may be using the router.
func (c *call) chooseOn(router catalog.Router, models []server.Routed) error {
	running := slices.DeleteFunc(slices.Clone(models), func(m server.Routed) bool { return !m.Running() })
	models = append(slices.Clone(running), slices.DeleteFunc(models, server.Routed.Running)...)
	picker := Picker{Title: "Models of " + router.Provider, Verb: "load or unload"}
	for _, m := range models {
		picker.Items = append(picker.Items, Item{Label: m.ID, Detail: stateOf(m), Marked: m.Ready()})
	}
	pick, err := c.ui.Pick(c.ctx, picker)
	if err != nil {
		return err
	}
	chosen := models[pick.Index]
	if chosen.Running() {
		return c.unloadOn(router, chosen.ID)
	}
	if len(running) > 0 {
		const unload = "Unload them first"
		var names []string
		for _, m := range running {
			names = append(names, m.ID)
		}
		q := Question{Title: "Unload the other models?", Body: strings.Join(names, ", ")}
		q.Offer(pith.ChoiceRefuse, "Keep them loaded")
		q.Offer(pith.ChoiceAllow, unload)
		answer, err := c.ui.Ask(c.ctx, q)
		for i := 0; err == nil && answer == unload && i < len(names); i++ {
			err = c.unloadOn(router, names[i])
		}
		if err != nil {
			return err
		}
	}
	return c.loadOn(router, chosen.ID)
}

func (c *call) loadOn(router catalog.Router, id string) error {
	c.ui.Busy("Loading the model")
	if err := router.Load(c.ctx, id); err != nil {
		return err
	}
	c.showf("%s is loaded; /model switches to it.", id)
	return nil
}

func (c *call) unloadOn(router catalog.Router, id string) error {
	c.ui.Busy("Unloading the model")
	if err := router.Unload(c.ctx, id); err != nil {
		return err
	}
	c.showf("%s is unloaded.", id)
	return nil
}
