package app

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/internal/catalog"
	"github.com/pith/pith/internal/cloud"
	"github.com/pith/pith/internal/ext/executor"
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

// Keys returns a function that lists the user's keys as they are then, stand-ins such as "none" included.
func (a *App) Keys() func() []string {
	user, given := a.User, []string{a.Model.APIKey, a.Env("LLAMA_API_KEY"), a.Env(executor.KeyVariable), a.Env(executor.TokenVariable)}
	for _, p := range cloud.Providers {
		given = append(given, strings.TrimSpace(a.Env(p.KeyVar)), strings.TrimSpace(a.Env(p.BearerVar)))
	}
	return func() []string { return append(user.Secrets(), given...) }
}

// secrets returns the function for [pith.Options.Secrets]. What is short or has
// no digit is taken for a stand-in, such as "sk-no-key-required".
func (a *App) secrets() func() []string {
	const shortestKey = 16
	keys := a.Keys()
	return func() []string {
		return slices.DeleteFunc(keys(), func(key string) bool {
			return len(key) < shortestKey || !strings.ContainsAny(key, "0123456789")
		})
	}
}
