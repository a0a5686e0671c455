package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// Flags are the flags that choose a model.
type Flags struct {
	Provider, Pattern, APIKey string
	Thinking                  llm.ThinkingLevel
	// Scope holds the patterns of the models to start with and cycle through.
	Scope []string
}

// Choose settles a session's model and thinking level. Flags come first,
// but only for the first session; then the session's own, then what is in use,
// then the settings.
func (mgr *Manager) Choose(ctx context.Context, logged history.Selection, settings config.Settings) (choice catalog.Choice, err error) {
	flags := mgr.Flags
	if mgr.session != nil {
		flags = Flags{}
	}
	if err := mgr.discover(ctx, flags, logged, settings); err != nil {
		return choice, err
	}
	if mgr.scope == nil && len(mgr.Flags.Scope) > 0 {
		mgr.scope = mgr.Catalog().Scope(ctx, mgr.Flags.Scope)
	} else if mgr.scope == nil {
		mgr.scope = mgr.Catalog().Scope(ctx, settings.EnabledModels)
	}
	var missing []string
	lookUp := func(what, provider, id string) {
		if choice.Entry == nil && err == nil && id != "" {
			choice.Entry, err = mgr.Catalog().Exact(ctx, provider, id)
			if choice.Entry == nil && ctx.Err() == nil {
				missing = append(missing, fmt.Sprintf("%s %s", what, llm.Model{Provider: provider, ID: id}))
				err = nil
			}
		}
	}
	if flags.Pattern != "" {
		choice, err = mgr.match(ctx, flags)
	}
	if flags.Pattern == "" && logged.RoutedModelID != "" && !mgr.isListed(ctx, logged.Provider, logged.ModelID) {
		// Without the extension that has the virtual model, the session goes on with the model that answered last.
		missing = append(missing, "The session's model "+logged.Provider+"/"+logged.ModelID)
		logged.Provider = logged.RoutedProvider
		logged.ModelID = logged.RoutedModelID
	}
	lookUp("The session's model", logged.Provider, logged.ModelID)
	if logged.ThoughtAnyway { // Now that the model may have levels, off would end its thinking.
		logged.Thinking = ""
	}
	thinking := cmp.Or(flags.Thinking, choice.Thinking, logged.Thinking)
	if choice.Entry == nil && mgr.session != nil {
		lookUp("The model", mgr.session.Model().Provider, mgr.session.Model().ID)
		choice.Thinking = mgr.session.Thinking()
	}
	if choice.Entry == nil && len(mgr.scope) > 0 {
		choice = mgr.scope[max(0, slices.IndexFunc(mgr.scope, func(c catalog.Choice) bool { return c.Model().ID == settings.DefaultModel }))]
	}
	lookUp("The default model", settings.DefaultProvider, settings.DefaultModel)
	if choice.Entry == nil && err == nil {
		choice.Entry, err = mgr.Catalog().First(ctx)
	}
	if errors.Is(err, catalog.ErrNone) && len(missing) > 0 {
		mgr.NotifyOnce(missing[0] + " is not available.")
	}
	if err != nil {
		return choice, err
	}
	for _, what := range missing {
		mgr.Notify(fmt.Sprintf("%s is not available, so %s is used.", what, choice.Model()))
	}
	choice.Thinking = cmp.Or(thinking, choice.Thinking, settings.ModelThinkingLevels[choice.Model().String()], settings.DefaultThinkingLevel)
	return choice, nil
}

// match returns the model that --model names, which may be a file or one on the hub.
func (mgr *Manager) match(ctx context.Context, flags Flags) (choice catalog.Choice, err error) {
	name, level := catalog.SplitThinking(flags.Pattern)
	if flags.Provider != "" || !mgr.namesLocal(name) {
		return mgr.Catalog().Match(ctx, flags.Provider, flags.Pattern)
	}
	id, err := mgr.AddLocal(ctx, name)
	if err != nil {
		return choice, err
	}
	choice.Thinking = level
	choice.Entry, err = mgr.Catalog().Exact(ctx, catalog.Own, id)
	return choice, err
}

// List returns the models whose id or name holds search. Without any model
// at all, the error says how to get one.
func (mgr *Manager) List(ctx context.Context, search string) ([]llm.Model, error) {
	entries := mgr.Catalog().All(ctx)
	if len(entries) == 0 {
		return nil, mgr.Catalog().ErrNoModel()
	}
	var models []llm.Model
	for _, entry := range entries {
		if entry.Resembles(search) {
			models = append(models, entry.Model())
		}
	}
	return models, nil
}

// ForgetNamedModel drops the flags that name a model, once they have led to none.
func (mgr *Manager) ForgetNamedModel() {
	mgr.Flags.Provider = ""
	mgr.Flags.Pattern = ""
	mgr.Flags.APIKey = ""
}

// NoteClampedLevel tells the user if the first session's model lacks the thinking level that the flags name.
func (mgr *Manager) NoteClampedLevel(model llm.Model, wanted llm.ThinkingLevel) {
	_, suffix := catalog.SplitThinking(mgr.Flags.Pattern)
	isNamed := mgr.Flags.Thinking != "" || suffix != ""
	level := model.ClampThinking(wanted)
	if mgr.session == nil && isNamed && level != wanted {
		mgr.Notify(fmt.Sprintf("%s has no thinking level %s, so %s is used.", model, wanted, level))
	}
}
