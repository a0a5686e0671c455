package models

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/models/catalog"
)

// Register adds what extensions bring, in place of what was registered before. It is for a session that is being built.
func (mgr *Manager) Register(registered catalog.Registered) error {
	if registered.Version == mgr.Catalog().Registered.Version {
		return nil
	}
	return mgr.openCatalog(mgr.Catalog().OptionsWith(registered))
}

// Preview returns the catalogue as [Manager.Register] would make it, and changes nothing. It may be called concurrently.
func (mgr *Manager) Preview(registered catalog.Registered) (*catalog.Catalog, error) {
	opts := mgr.Catalog().OptionsWith(registered)
	opts.APIKey = mgr.Flags.APIKey
	return catalog.New(opts)
}

// Reregister is [Manager.Register] for the session in progress, which gets its model as the
// catalogue has it then. A model that has gone stays as it is.
func (mgr *Manager) Reregister(ctx context.Context, registered catalog.Registered) error {
	before := mgr.Catalog()
	scope := mgr.scope
	if err := mgr.Register(registered); err != nil || mgr.Catalog() == before || mgr.session == nil {
		return err
	}
	for _, choice := range scope {
		choice.Entry = mgr.successor(ctx, choice.Entry)
		if choice.Entry != nil {
			mgr.scope = append(mgr.scope, choice)
		}
	}
	entry := mgr.successor(ctx, mgr.current.Entry)
	if entry == nil {
		return nil
	}
	return mgr.useEntry(ctx, entry, mgr.session.Thinking())
}

// successor returns the catalogue's entry for a model of the one before, or nil.
func (mgr *Manager) successor(ctx context.Context, old *catalog.Entry) *catalog.Entry {
	model := old.Model()
	if old.IsVirtual() && !mgr.isListed(ctx, model.Provider, model.ID) {
		return nil // A cloud provider would be taken to have a model of that name.
	}
	entry, _ := mgr.Catalog().Exact(ctx, model.Provider, model.ID) // A server that is down has no entry.
	return entry
}

func (mgr *Manager) isListed(ctx context.Context, provider, id string) bool {
	return slices.ContainsFunc(mgr.Catalog().Listing(ctx, provider, true), func(e *catalog.Entry) bool { return e.Model().ID == id })
}

// Refresh has an extension's provider list its models anew, or all of them if provider is empty.
func (mgr *Manager) Refresh(ctx context.Context, provider string) error {
	refresh := mgr.Catalog().Registered.Refresh
	if refresh == nil {
		return nil
	}
	return mgr.Reregister(ctx, refresh(ctx, provider, !mgr.Offline))
}

// discover asks the extensions' providers for their models, if the one that a new session wants may be among them.
func (mgr *Manager) discover(ctx context.Context, flags Flags, logged history.Selection, settings config.Settings) error {
	provider := settings.DefaultProvider
	pattern := settings.DefaultModel
	switch {
	case flags.Pattern != "":
		provider = flags.Provider
		pattern = flags.Pattern
		if prefix, _, _ := strings.Cut(pattern, "/"); provider == "" && mgr.Catalog().Registered.Custom[prefix] != nil {
			provider = prefix
		}
	case logged.ModelID != "":
		provider = logged.Provider
		pattern = logged.ModelID
	}
	if mgr.Offline || !mgr.Catalog().Lacks(provider, pattern) {
		return nil
	}
	return mgr.Register(mgr.Catalog().Registered.Refresh(ctx, provider, true))
}
