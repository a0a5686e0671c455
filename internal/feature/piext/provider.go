package piext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// providerList is what the extensions have registered of providers and models.
type providerList struct {
	// Configs is an object with the providers as models.json would have them, and Traits has the rest of each.
	Configs json.RawMessage           `json:"configs"`
	Traits  map[string]providerTraits `json:"traits"`
	Virtual []llm.Model               `json:"virtual"`
}

// providerTraits say what a provider's own code does. They are as in [catalog.Custom].
type providerTraits struct {
	// StreamsAll says that it makes every request itself. Otherwise it makes those of StreamsAPI.
	StreamsAll       bool   `json:"streamsAll"`
	StreamsAPI       string `json:"streamsApi"`
	Dynamic          bool   `json:"dynamic"`
	NamesModels      bool   `json:"namesModels"`
	SignInWith       string `json:"signInWith"`
	NoKey            bool   `json:"noKey"`
	AsksForKey       bool   `json:"asksForKey"`
	ResolvesKey      bool   `json:"resolvesKey"`
	NeedsCredentials bool   `json:"needsCredentials"`
}

// useProviders puts the providers of a set that has just been loaded into the catalogue.
func (b *bridge) useProviders(set *Set) error {
	b.streaming.Store(set)
	registered, err := b.providersOf(set)
	if err != nil {
		return err
	}
	return b.host.Models.Register(registered)
}

// updateProviders is [bridge.useProviders] for the set of the session in progress.
func (b *bridge) updateProviders(ctx context.Context, set *Set) error {
	registered, err := b.providersOf(set)
	if err != nil {
		return err
	}
	return b.host.Models.Reregister(ctx, registered)
}

// providersOf returns what a set adds to the catalogue. Its functions call the set that is in force, since a catalogue outlasts a set.
func (b *bridge) providersOf(set *Set) (catalog.Registered, error) {
	raw := set.Registered().Providers
	if len(raw) == 0 {
		return catalog.Registered{}, nil
	}
	var list providerList
	if err := jsonio.Unmarshal(raw, &list); err != nil {
		return catalog.Registered{}, fmt.Errorf("an extension's provider or virtual model has the wrong shape: %w", err)
	}
	registered := catalog.Registered{
		Version: string(raw),
		Configs: list.Configs,
		Custom:  map[string]*catalog.Custom{},
		Virtual: list.Virtual,
		Router:  b.routerOf,
	}
	for id, traits := range list.Traits {
		registered.Custom[id] = b.customOf(id, traits)
		if traits.Dynamic {
			registered.Refresh = b.refreshProviders
		}
	}
	return registered, nil
}

func (b *bridge) customOf(id string, traits providerTraits) *catalog.Custom {
	auth := providerAuth{bridge: b, id: id}
	custom := &catalog.Custom{
		Dynamic:          traits.Dynamic,
		NamesModels:      traits.NamesModels,
		NoKey:            traits.NoKey,
		Authorize:        auth.authorize,
		ResolvesKey:      traits.ResolvesKey,
		NeedsCredentials: traits.NeedsCredentials,
	}
	custom.Client = func(model llm.Model, credentials catalog.CredentialsFunc) llm.Provider {
		if !traits.StreamsAll && model.API != traits.StreamsAPI {
			return nil
		}
		return &streamer{bridge: b, credentials: credentials}
	}
	if traits.SignInWith != "" {
		custom.SignInWith = traits.SignInWith
		custom.SignIn = auth.signIn
		custom.Renew = auth.renew
	}
	if traits.AsksForKey {
		custom.AskKey = auth.askKey
	}
	return custom
}

// callProviders calls the set whose providers are in the catalogue.
func (b *bridge) callProviders(ctx context.Context, r request) error {
	set := b.streaming.Load()
	if set == nil {
		return errors.New("the model's extension is no longer loaded; choose another model with /model")
	}
	return set.call(ctx, r)
}

// refreshProviders implements [catalog.Registered.Refresh]. A provider that fails keeps the models that it had.
func (b *bridge) refreshProviders(ctx context.Context, id string, online bool) catalog.Registered {
	params := object{"allowNetwork": online}
	if id != "" {
		params["providers"] = []string{id}
	}
	var failures map[string]string
	set := b.streaming.Load()
	if set != nil {
		err := set.call(ctx, request{method: "refreshProviders", params: params, result: &failures, timeout: set.Timeout})
		if err != nil && ctx.Err() == nil {
			b.host.Notify("Cannot list the models of the extensions: " + err.Error())
		}
	}
	for _, id := range slices.Sorted(maps.Keys(failures)) {
		b.host.Notify(fmt.Sprintf("Cannot list the models of %s: %s", id, failures[id]))
	}
	registered, err := b.providersOf(set)
	if err != nil {
		b.host.Notify(err.Error())
		return b.host.Models.Catalog().Registered
	}
	return registered
}

// catalogue returns the models with all that the extensions have registered. The driver takes a change in only
// between its other work, and an extension must find a model as soon as it has registered it.
func (b *bridge) catalogue() *catalog.Catalog {
	inForce := b.host.Models.Catalog()
	set := b.streaming.Load()
	version := string(set.Registered().Providers)
	if version == inForce.Registered.Version {
		return inForce
	}
	if preview := b.preview.Load(); preview != nil && preview.Registered.Version == version {
		return preview
	}
	registered, err := b.providersOf(set)
	if err != nil {
		return inForce // The driver reports the fault.
	}
	preview, err := b.host.Models.Preview(registered)
	if err != nil {
		return inForce
	}
	b.preview.Store(preview)
	return preview
}

// storedModels is a provider's own note of its models, which lets it start without the network.
type storedModels struct {
	Provider string `json:"provider"`
	// Entry is nil to remove the note.
	Entry json.RawMessage `json:"entry"`
}

func (b *bridge) modelsFile() string { return filepath.Join(b.host.User.Dir, "extension-models.json") }

func (b *bridge) loadModels(_ context.Context, stored storedModels) (json.RawMessage, error) {
	file, err := jsonfile.Read(b.modelsFile())
	if err != nil {
		return nil, err
	}
	if entry := file.Root().Get(stored.Provider); entry.IsObject() {
		return entry.Raw(), nil
	}
	return json.RawMessage("null"), nil
}

func (b *bridge) storeModels(_ context.Context, stored storedModels) (any, error) {
	if stored.Entry == nil {
		return nil, jsonfile.Delete(b.modelsFile(), stored.Provider)
	}
	return nil, jsonfile.Set(b.modelsFile(), []string{stored.Provider}, stored.Entry, (*jsonfile.File).Err)
}
