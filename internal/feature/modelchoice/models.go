package modelchoice

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

var saveAsDefault = feature.Action{Binding: "app.models.save", Verb: "use and make default"}

func modelItem(c *feature.Call, m llm.Model, marked bool) feature.Item {
	traits := []string{m.Provider}
	if m.API == catalog.APIVirtual {
		traits = append(traits, "routes to other models")
	}
	if m.ContextWindow > 0 {
		traits = append(traits, c.Tokens(m.ContextWindow))
	}
	if m.Reasoning {
		traits = append(traits, "thinks")
	}
	if m.Vision() {
		traits = append(traits, "images")
	}
	return feature.Item{Label: m.ID, Detail: strings.Join(traits, " · "), Keywords: m.String() + " " + m.Name, Marked: marked}
}

func chooseModel(c *feature.Call) error {
	c.UI.Busy("Asking for the models")
	if err := c.Models.Refresh(c.Context(), ""); err != nil {
		return err
	}
	models, err := c.Models.List(c.Context(), c.Args)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return fmt.Errorf("no model matches %q", c.Args)
	}
	pick := feature.Pick{Index: slices.IndexFunc(models, func(m llm.Model) bool { return m.ID == c.Args || m.String() == c.Args })}
	if c.Args != "" && len(models) == 1 {
		pick.Index = 0
	}
	if pick.Index < 0 {
		picker := feature.Picker{Title: "Model", Verb: "use", Actions: []feature.Action{saveAsDefault}}
		for i, m := range models {
			current := m.String() == c.Session().Model().String()
			picker.Items = append(picker.Items, modelItem(c, m, current))
			if current {
				picker.Start = i
			}
		}
		pick, err = c.UI.Pick(c.Context(), picker)
		if err != nil || pick.Index < 0 {
			return err
		}
	}
	chosen := models[pick.Index]
	if err := c.Models.SetModel(c.Context(), chosen.Provider, chosen.ID); err != nil {
		return err
	}
	if pick.Action != saveAsDefault {
		c.Showf("The model is %s.", chosen)
		return nil
	}
	if err := cmp.Or(c.SaveSetting(chosen.Provider, "defaultProvider"), c.SaveSetting(chosen.ID, "defaultModel")); err != nil {
		return err
	}
	c.Showf("The model is %s, for new sessions too.", chosen)
	return nil
}

func chooseThinking(c *feature.Call) error {
	session := c.Session()
	levels := session.Model().ThinkingLevels()
	if len(levels) == 1 {
		return fmt.Errorf("%s has no thinking levels to choose from; if it can think, set \"reasoning\": true for it in models.json", session.Model())
	}
	level := llm.ThinkingLevel(c.Args)
	pick := feature.Pick{}
	if level == "" {
		picker := feature.Picker{
			Title:   "Thinking",
			Verb:    "use",
			Actions: []feature.Action{saveAsDefault},
			Start:   slices.Index(levels, session.Thinking()),
		}
		for _, level := range levels {
			picker.Items = append(picker.Items, feature.Item{Label: string(level), Marked: level == session.Thinking()})
		}
		var err error
		pick, err = c.UI.Pick(c.Context(), picker)
		if err != nil || pick.Index < 0 {
			return err
		}
		level = levels[pick.Index]
	}
	err := session.SetThinking(level)
	if err == nil && pick.Action == saveAsDefault {
		err = c.SaveSetting(level, "defaultThinkingLevel")
	}
	if err == nil {
		c.Showf("Thinking is %s.", session.Thinking())
	}
	return err
}

// scopedModels applies each change at once; saving keeps them for later runs.
func scopedModels(c *feature.Call) error {
	c.UI.Busy("Asking for the models")
	models, err := c.Models.List(c.Context(), "")
	if err != nil {
		return err
	}
	save := feature.Action{Binding: "app.models.save", Verb: "save"}
	all := feature.Action{Binding: "app.models.enableAll", Verb: "all"}
	none := feature.Action{Binding: "app.models.clearAll", Verb: "none"}
	picker := feature.Picker{
		Title:   "Models to cycle through (none means all)",
		Verb:    "toggle",
		Actions: []feature.Action{save, all, none},
	}
	scope := c.Models.Scope()
	for {
		picker.Items = nil
		for _, m := range models {
			picker.Items = append(picker.Items, modelItem(c, m, slices.Contains(scope, m.String())))
		}
		pick, err := c.UI.Pick(c.Context(), picker)
		if errors.Is(err, feature.ErrDismissed) || pick.Action == save {
			return keepScope(c, scope, pick.Action == save)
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
		c.Models.SetScope(c.Context(), scope)
	}
}

func keepScope(c *feature.Call, scope []string, save bool) error {
	which := cmp.Or(strings.Join(scope, ", "), "all models")
	if !save {
		c.Showf("Cycling goes through %s.", which)
		return nil
	}
	err := c.SaveSetting(append([]string{}, scope...), "enabledModels")
	if err == nil {
		c.Showf("Cycling goes through %s, in later runs too.", which)
	}
	return err
}
