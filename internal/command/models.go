package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

func modelCommands() []Command {
	return append([]Command{
		builtIn("model", "[name]", "Choose the model", (*call).model),
		builtIn("thinking", "[level]", "Choose how hard the model thinks", (*call).thinking),
		builtIn("scoped-models", "", "Choose the models to cycle through", (*call).scopedModels),
		builtIn("login", "[provider]", "Sign in to a provider, or store its API key", (*call).login),
		builtIn("logout", "[provider]", "Remove what /login has stored", (*call).logout),
	}, llamaCommands()...)
}

var saveAsDefault = Action{"app.models.save", "use and make default"}

func (c *call) modelItem(m llm.Model, marked bool) Item {
	traits := []string{m.Provider}
	if m.ContextWindow > 0 {
		traits = append(traits, plain.Tokens(m.ContextWindow, c.app.Settings().Display.TokenCountBase))
	}
	if m.Reasoning {
		traits = append(traits, "thinks")
	}
	if m.Vision() {
		traits = append(traits, "images")
	}
	return Item{Label: m.ID, Detail: strings.Join(traits, " · "), Keywords: m.String() + " " + m.Name, Marked: marked}
}

func (c *call) model() error {
	c.ui.Busy("Asking for the models")
	models, err := c.app.Models(c.ctx, c.args)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return fmt.Errorf("no model matches %q", c.args)
	}
	pick := Pick{Index: slices.IndexFunc(models, func(m llm.Model) bool { return m.ID == c.args || m.String() == c.args })}
	if c.args != "" && len(models) == 1 {
		pick.Index = 0
	}
	if pick.Index < 0 {
		picker := Picker{Title: "Model", Verb: "use", Actions: []Action{saveAsDefault}}
		for i, m := range models {
			current := m.String() == c.app.Session().Model().String()
			picker.Items = append(picker.Items, c.modelItem(m, current))
			if current {
				picker.Start = i
			}
		}
		pick, err = c.ui.Pick(c.ctx, picker)
		if err != nil || pick.Index < 0 {
			return err
		}
	}
	chosen := models[pick.Index]
	if err := c.app.SetModel(c.ctx, chosen.Provider, chosen.ID); err != nil {
		return err
	}
	if pick.Action != saveAsDefault {
		c.showf("The model is %s.", chosen)
		return nil
	}
	if err := cmp.Or(c.app.SaveSetting(chosen.Provider, "defaultProvider"), c.app.SaveSetting(chosen.ID, "defaultModel")); err != nil {
		return err
	}
	c.showf("The model is %s, for new sessions too.", chosen)
	return nil
}

func (c *call) thinking() error {
	session := c.app.Session()
	levels := session.Model().ThinkingLevels()
	if len(levels) == 1 {
		return fmt.Errorf("%s has no thinking levels to choose from; if it can think, set \"reasoning\": true for it in models.json", session.Model())
	}
	level := llm.ThinkingLevel(c.args)
	pick := Pick{}
	if level == "" {
		picker := Picker{
			Title:   "Thinking",
			Verb:    "use",
			Actions: []Action{saveAsDefault},
			Start:   slices.Index(levels, session.Thinking()),
		}
		for _, level := range levels {
			picker.Items = append(picker.Items, Item{Label: string(level), Marked: level == session.Thinking()})
		}
		var err error
		pick, err = c.ui.Pick(c.ctx, picker)
		if err != nil || pick.Index < 0 {
			return err
		}
		level = levels[pick.Index]
	}
	err := session.SetThinking(level)
	if err == nil && pick.Action == saveAsDefault {
		err = c.app.SaveSetting(level, "defaultThinkingLevel")
	}
	if err == nil {
		c.showf("Thinking is %s.", session.Thinking())
	}
	return err
}

// scopedModels applies each change at once; saving keeps them for later runs.
func (c *call) scopedModels() error {
	c.ui.Busy("Asking for the models")
	models, err := c.app.Models(c.ctx, "")
	if err != nil {
		return err
	}
	save := Action{"app.models.save", "save"}
	all := Action{"app.models.enableAll", "all"}
	none := Action{"app.models.clearAll", "none"}
	picker := Picker{
		Title:   "Models to cycle through (none means all)",
		Verb:    "toggle",
		Actions: []Action{save, all, none},
	}
	for scope := c.app.Scope(); ; c.app.SetScope(c.ctx, scope) {
		picker.Items = nil
		for _, m := range models {
			picker.Items = append(picker.Items, c.modelItem(m, slices.Contains(scope, m.String())))
		}
		pick, err := c.ui.Pick(c.ctx, picker)
		if errors.Is(err, ErrDismissed) || pick.Action == save {
			return c.keepScope(scope, pick.Action == save)
		}
		picker.Start = pick.Index
		picker.Query = pick.Query
		switch {
		case err != nil:
			return err
		case pick.Action == none:
			scope = nil
		case pick.Action == all:
			scope = nil
			for _, m := range models {
				scope = append(scope, m.String())
			}
		case picker.Items[pick.Index].Marked:
			scope = slices.DeleteFunc(scope, func(name string) bool { return name == models[pick.Index].String() })
		default:
			scope = append(scope, models[pick.Index].String())
		}
	}
}

func (c *call) keepScope(scope []string, save bool) error {
	which := cmp.Or(strings.Join(scope, ", "), "all models")
	if !save {
		c.showf("Cycling goes through %s.", which)
		return nil
	}
	err := c.app.SaveSetting(append([]string{}, scope...), "enabledModels")
	if err == nil {
		c.showf("Cycling goes through %s, in later runs too.", which)
	}
	return err
}
