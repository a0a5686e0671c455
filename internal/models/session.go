package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// Attach makes session the one whose model the manager changes. Open is the model that it has.
func (mgr *Manager) Attach(session *pith.Session, open *Open) {
	mgr.session = session
	mgr.current = open
	mgr.awaited = false
	mgr.Attached(open)
}

// Current returns the session's model, after a moment's wait for the
// server to tell its window.
func (mgr *Manager) Current(ctx context.Context) llm.Model {
	if !mgr.awaited {
		ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		mgr.current.Entry.AwaitServer(ctx)
		mgr.awaited = true
	}
	return mgr.session.Model()
}

// Entry returns the catalog's entry for the session's model.
func (mgr *Manager) Entry() *catalog.Entry { return mgr.current.Entry }

// SetModel changes the session's model.
func (mgr *Manager) SetModel(ctx context.Context, provider, id string) error {
	if provider == catalog.Own { // No other server need be asked.
		if entry, _ := mgr.Catalog().Exact(ctx, provider, id); entry != nil {
			return mgr.use(ctx, catalog.Choice{Entry: entry})
		}
	}
	for _, entry := range mgr.Catalog().All(ctx) {
		if model := entry.Model(); model.Provider == provider && model.ID == id {
			return mgr.use(ctx, catalog.Choice{Entry: entry})
		}
	}
	return fmt.Errorf("Model not found: %s/%s", provider, id) //nolint:staticcheck // Pi's clients match these words
}

// CycleModel moves one step, forward or back, through the models of the scope,
// or through all if there is no scope. It reports whether there was another one.
func (mgr *Manager) CycleModel(ctx context.Context, step int) (changed, scoped bool, err error) {
	choices := mgr.scope
	scoped = len(choices) > 0
	if !scoped {
		for _, entry := range mgr.Catalog().All(ctx) {
			choices = append(choices, catalog.Choice{Entry: entry})
		}
	}
	if len(choices) < 2 {
		return false, scoped, nil
	}
	at := slices.IndexFunc(choices, func(c catalog.Choice) bool { return c.Entry == mgr.current.Entry })
	return true, scoped, mgr.use(ctx, choices[(at+step+len(choices))%len(choices)])
}

// ScopeChoices is [Manager.Scope] with the models themselves, and their thinking levels.
func (mgr *Manager) ScopeChoices() []catalog.Choice { return mgr.scope }

// Scope returns the models to cycle through, as "provider/id"; none stands for all.
func (mgr *Manager) Scope() []string {
	names := make([]string, len(mgr.scope))
	for i, choice := range mgr.scope {
		names[i] = choice.Model().String()
	}
	return names
}

// SetScope replaces the models to cycle through.
func (mgr *Manager) SetScope(ctx context.Context, names []string) {
	mgr.scope = mgr.Catalog().Scope(ctx, names)
}

func (mgr *Manager) use(ctx context.Context, choice catalog.Choice) error {
	settings := mgr.Settings()
	level := mgr.session.Thinking()
	if !mgr.session.Model().Reasoning { // Its level was no choice of the user's.
		level = settings.DefaultThinkingLevel
	}
	before := mgr.session.Model()
	err := mgr.useEntry(ctx, choice.Entry, cmp.Or(choice.Thinking, settings.ModelThinkingLevels[choice.Model().String()], level))
	if err != nil {
		return err
	}
	mgr.Chosen(before)
	return nil
}

func (mgr *Manager) useEntry(ctx context.Context, entry *catalog.Entry, level llm.ThinkingLevel) error {
	// Until the session has the new model, a retry of the old one must not take its place.
	if m, own := entry.Own(); own {
		done := mgr.runner.Choose(m)
		defer done()
	}
	open, err := mgr.Open(ctx, entry, mgr.Settings())
	if err == nil {
		err = mgr.session.SetModel(open.Model, open.Provider)
	}
	if err != nil {
		return err
	}
	mgr.Attach(mgr.session, open)
	return mgr.session.SetThinking(level)
}

// CycleThinking moves to the model's next thinking level, and reports whether
// there was another one.
func (mgr *Manager) CycleThinking() (changed bool, err error) {
	levels := mgr.session.Model().ThinkingLevels()
	if len(levels) < 2 {
		return false, nil
	}
	return true, mgr.session.SetThinking(levels[(slices.Index(levels, mgr.session.Thinking())+1)%len(levels)])
}
