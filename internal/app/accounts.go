package app

import (
	"context"

	"github.com/pith/pith/internal/models/catalog"
)

// Accounts returns the providers that one can have credentials for.
func (a *App) Accounts() []catalog.Account { return a.catalog.Accounts() }

// Account returns a provider's account, or else that of the model that a pattern names.
func (a *App) Account(ctx context.Context, provider, pattern string) (catalog.Account, error) {
	return a.catalog.AccountOf(ctx, provider, pattern)
}

// Reconnect follows a change of a provider's credentials. The session keeps its
// model, even one that it can no longer reach: another is the user's to choose.
func (a *App) Reconnect(ctx context.Context, provider string) error {
	if a.session == nil {
		return nil
	}
	renew := func(choice *catalog.Choice) bool {
		model := choice.Model()
		if model.Provider != provider {
			return false
		}
		entry, _ := a.catalog.Exact(ctx, provider, model.ID) // the old one stays, and fails with the reason
		if entry == nil || entry == choice.Entry {
			return false
		}
		choice.Entry = entry
		return true
	}
	for i := range a.scope {
		renew(&a.scope[i])
	}
	if current := (catalog.Choice{Entry: a.entry, Thinking: a.session.Thinking()}); renew(&current) {
		return a.use(ctx, current)
	}
	return nil
}
