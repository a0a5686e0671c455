package models

import (
	"context"

	"github.com/pith/pith/internal/models/catalog"
)

// Accounts returns the providers that one can have credentials for.
func (mgr *Manager) Accounts() []catalog.Account { return mgr.Catalog().Accounts() }

// Account returns a provider's account, or else that of the model that a pattern names.
func (mgr *Manager) Account(ctx context.Context, provider, pattern string) (catalog.Account, error) {
	return mgr.Catalog().AccountOf(ctx, provider, pattern)
}

// Reconnect follows a change of a provider's credentials. The session keeps its
// model, even one that it can no longer reach: another is the user's to choose.
func (mgr *Manager) Reconnect(ctx context.Context, provider string) error {
	if err := mgr.Refresh(ctx, provider); err != nil || mgr.session == nil {
		return err
	}
	renew := func(choice *catalog.Choice) bool {
		model := choice.Model()
		if model.Provider != provider {
			return false
		}
		entry, _ := mgr.Catalog().Exact(ctx, provider, model.ID) // Without a new entry, the old one stays, and fails with the reason.
		if entry == nil || entry == choice.Entry {
			return false
		}
		choice.Entry = entry
		return true
	}
	for i := range mgr.scope {
		renew(&mgr.scope[i])
	}
	if current := (catalog.Choice{Entry: mgr.current.Entry, Thinking: mgr.session.Thinking()}); renew(&current) {
		return mgr.use(ctx, current)
	}
	return nil
}
