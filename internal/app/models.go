package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// ModelOptions are the flags that choose a model.
type ModelOptions struct {
	Provider, Pattern, APIKey string
	Thinking                  llm.ThinkingLevel
	// Scope holds the patterns of the models to start with and cycle through.
	Scope []string
}

// chooseModel settles a session's model and thinking level. Flags come first,
// but only for the first session; then the session's own, then what is in use,
// then the settings.
func (a *App) chooseModel(ctx context.Context, logged history.Selection, settings config.Settings) (choice catalog.Choice, err error) {
	flags := a.Model
	if a.session != nil {
		flags = ModelOptions{}
	}
	if a.scope == nil && len(a.Model.Scope) > 0 {
		a.scope = a.catalog.Scope(ctx, a.Model.Scope)
	} else if a.scope == nil {
		a.scope = a.catalog.Scope(ctx, settings.EnabledModels)
	}
	var missing []string
	lookUp := func(what, provider, id string) {
		if choice.Entry == nil && err == nil && id != "" {
			choice.Entry, err = a.catalog.Exact(ctx, provider, id)
			if choice.Entry == nil && ctx.Err() == nil {
				missing = append(missing, fmt.Sprintf("%s %s", what, llm.Model{Provider: provider, ID: id}))
				err = nil
			}
		}
	}
	if flags.Pattern != "" {
		choice, err = a.match(ctx, flags)
	}
	lookUp("The session's model", logged.Provider, logged.ModelID)
	if logged.ThoughtAnyway { // Now that the model may have levels, off would end its thinking.
		logged.Thinking = ""
	}
	thinking := cmp.Or(flags.Thinking, choice.Thinking, logged.Thinking)
	if choice.Entry == nil && a.session != nil {
		lookUp("The model", a.session.Model().Provider, a.session.Model().ID)
		choice.Thinking = a.session.Thinking()
	}
	if choice.Entry == nil && len(a.scope) > 0 {
		choice = a.scope[max(0, slices.IndexFunc(a.scope, func(c catalog.Choice) bool { return c.Model().ID == settings.DefaultModel }))]
	}
	lookUp("The default model", settings.DefaultProvider, settings.DefaultModel)
	if choice.Entry == nil && err == nil {
		choice.Entry, err = a.catalog.First(ctx)
	}
	if errors.Is(err, catalog.ErrNone) && len(missing) > 0 {
		a.tellOnce(missing[0] + " is not available.")
	}
	if err != nil {
		return choice, err
	}
	for _, what := range missing {
		a.notify(fmt.Sprintf("%s is not available, so %s is used.", what, choice.Model()))
	}
	choice.Thinking = cmp.Or(thinking, choice.Thinking, settings.ModelThinkingLevels[choice.Model().String()], settings.DefaultThinkingLevel)
	return choice, nil
}

// match returns the model that --model names, which may be a file or one on the hub.
func (a *App) match(ctx context.Context, flags ModelOptions) (choice catalog.Choice, err error) {
	name, level := catalog.SplitThinking(flags.Pattern)
	if flags.Provider != "" || !a.namesLocal(name) {
		return a.catalog.Match(ctx, flags.Provider, flags.Pattern)
	}
	id, err := a.AddLocal(ctx, name)
	if err != nil {
		return choice, err
	}
	choice.Thinking = level
	choice.Entry, err = a.catalog.Exact(ctx, catalog.Own, id)
	return choice, err
}

func (a *App) open(ctx context.Context, entry *catalog.Entry, settings config.Settings) (llm.Model, llm.Provider, error) {
	a.runner.LimitSavedSlots(int64(settings.SavedSlotsMB) << 20)
	if err := a.prepare(ctx, entry); err != nil {
		return llm.Model{}, nil, err
	}
	model, provider := a.catalog.Open(ctx, entry)
	entry.WantWindow(a.notify)
	return withImageSetting(model, settings), provider, nil
}

func withImageSetting(model llm.Model, settings config.Settings) llm.Model {
	if settings.Images.BlockImages {
		model.Input = []string{"text"}
	}
	return model
}

// Models returns the models whose id or name holds search. Without any model
// at all, the error says how to get one.
func (a *App) Models(ctx context.Context, search string) ([]llm.Model, error) {
	entries := a.catalog.All(ctx)
	if len(entries) == 0 {
		return nil, a.catalog.ErrNoModel()
	}
	var models []llm.Model
	for _, entry := range entries {
		if entry.Resembles(search) {
			models = append(models, entry.Model())
		}
	}
	return models, nil
}

// CurrentModel returns the session's model, after a moment's wait for the
// server to tell its window.
func (a *App) CurrentModel(ctx context.Context) llm.Model {
	if !a.awaited {
		ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		a.entry.AwaitServer(ctx)
		a.awaited = true
	}
	return a.session.Model()
}

// Entry returns the catalog's entry for the session's model.
func (a *App) Entry() *catalog.Entry { return a.entry }

// SetModel changes the session's model.
func (a *App) SetModel(ctx context.Context, provider, id string) error {
	if provider == catalog.Own { // no other server need be asked
		if entry, _ := a.catalog.Exact(ctx, provider, id); entry != nil {
			return a.use(ctx, catalog.Choice{Entry: entry})
		}
	}
	for _, entry := range a.catalog.All(ctx) {
		if model := entry.Model(); model.Provider == provider && model.ID == id {
			return a.use(ctx, catalog.Choice{Entry: entry})
		}
	}
	return fmt.Errorf("Model not found: %s/%s", provider, id) //nolint:staticcheck // Pi's clients match these words
}

// CycleModel moves one step, forward or back, through the models of the scope,
// or through all if there is no scope. It reports whether there was another one.
func (a *App) CycleModel(ctx context.Context, step int) (changed, scoped bool, err error) {
	choices := a.scope
	scoped = len(choices) > 0
	if !scoped {
		for _, entry := range a.catalog.All(ctx) {
			choices = append(choices, catalog.Choice{Entry: entry})
		}
	}
	if len(choices) < 2 {
		return false, scoped, nil
	}
	at := slices.IndexFunc(choices, func(c catalog.Choice) bool { return c.Entry == a.entry })
	return true, scoped, a.use(ctx, choices[(at+step+len(choices))%len(choices)])
}

// Scope returns the models to cycle through, as "provider/id"; none stands for all.
func (a *App) Scope() []string {
	names := make([]string, len(a.scope))
	for i, choice := range a.scope {
		names[i] = choice.Model().String()
	}
	return names
}

// SetScope replaces the models to cycle through.
func (a *App) SetScope(ctx context.Context, names []string) { a.scope = a.catalog.Scope(ctx, names) }

func (a *App) use(ctx context.Context, choice catalog.Choice) error {
	settings := a.Settings()
	level := a.session.Thinking()
	if !a.session.Model().Reasoning { // its level was no choice of the user's
		level = settings.DefaultThinkingLevel
	}
	before := a.session.Model()
	err := a.useEntry(ctx, choice.Entry, cmp.Or(choice.Thinking, settings.ModelThinkingLevels[choice.Model().String()], level))
	if err != nil {
		return err
	}
	a.extensions.Tell("model_select", object{"model": a.session.Model(), "previousModel": before, "source": "set"})
	return nil
}

func (a *App) useEntry(ctx context.Context, entry *catalog.Entry, level llm.ThinkingLevel) error {
	// Until the session has the new model, a retry of the old one must not take its place.
	if m, own := entry.Own(); own {
		done := a.runner.Choose(m)
		defer done()
	}
	model, provider, err := a.open(ctx, entry, a.Settings())
	if err == nil {
		err = a.session.SetModel(model, provider)
	}
	if err != nil {
		return err
	}
	a.entry = entry
	a.awaited = false
	a.features.model.Store(&openModel{entry, model, provider})
	return a.session.SetThinking(level)
}

// CycleThinking moves to the model's next thinking level, and reports whether
// there was another one.
func (a *App) CycleThinking() (changed bool, err error) {
	levels := a.session.Model().ThinkingLevels()
	if len(levels) < 2 {
		return false, nil
	}
	return true, a.session.SetThinking(levels[(slices.Index(levels, a.session.Thinking())+1)%len(levels)])
}

// PromptTokens returns the tokens with which a prompt after these messages starts, or nil if the
// server cannot tell. It costs the model no work.
func (a *App) PromptTokens(ctx context.Context, messages []*llm.Message) []int {
	client, ok := a.features.model.Load().provider.(interface {
		Tokenize(context.Context, *llm.Request) []int
	})
	if !ok {
		return nil
	}
	req := a.session.Request()
	req.Messages = append(slices.Clip(messages), history.UserText(history.StandIn))
	return client.Tokenize(ctx, req)
}
