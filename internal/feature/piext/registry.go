package piext

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

const (
	// Pi assumes these limits for a model that states none. Its extensions divide by them.
	assumedWindow    = 128000
	assumedMaxTokens = 16384
	// ownAddress stands for the server of a model that pith runs itself, which only pith can reach.
	ownAddress = "http://pith.invalid/v1"
	// listingTime bounds the wait for a server's models, during which Node can do nothing else.
	listingTime = 5 * time.Second
)

// modelName names a model, or all of a provider's if ID is empty, or all if Provider is empty too.
type modelName struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`
}

func (n modelName) String() string { return n.Provider + "/" + n.ID }

// modelMethods returns the methods behind ctx.modelRegistry, and those that the code of providers needs.
func (b *bridge) modelMethods() map[string]method {
	return map[string]method{
		"models":           early(slow(newMethod(b.listModels))),
		"provider":         early(slow(newMethod(b.describeProvider))),
		"credentials":      early(slow(newMethod(b.credentials))),
		"isPhysical":       early(newMethod(b.isPhysical)),
		"hasAddress":       early(newMethod(b.hasAddress)),
		"storedCredential": early(slow(newMethod(b.storedCredential))),
		"loadModels":       early(newMethod(b.loadModels)),
		"storeModels":      early(newMethod(b.storeModels)),
		"streamModel":      slow(newMethod(b.streamModel)),
	}
}

// inPiShape fills in the fields that every model has in Pi.
func inPiShape(model llm.Model) llm.Model {
	model.Name = cmp.Or(model.Name, model.ID)
	model.ContextWindow = cmp.Or(model.ContextWindow, assumedWindow)
	model.MaxTokens = cmp.Or(model.MaxTokens, min(assumedMaxTokens, model.ContextWindow))
	if len(model.Input) == 0 {
		model.Input = []string{"text"}
	}
	if model.Provider == catalog.Own {
		model.BaseURL = ownAddress
	}
	return model
}

// modelQuery asks for models.
type modelQuery struct {
	modelName
	// All adds those that lack credentials.
	All bool `json:"all"`
}

func (b *bridge) listModels(ctx context.Context, query modelQuery) ([]llm.Model, error) {
	models := []llm.Model{}
	for _, entry := range b.entriesFor(ctx, query) {
		models = append(models, inPiShape(entry.Model()))
	}
	return models, nil
}

func (b *bridge) entriesFor(ctx context.Context, query modelQuery) []*catalog.Entry {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	entries := b.catalogue().Listing(ctx, query.Provider, query.All)
	return slices.DeleteFunc(entries, func(e *catalog.Entry) bool { return query.ID != "" && e.Model().ID != query.ID })
}

// usableEntry returns a model that has credentials. It takes any model of the provider if the name has no ID.
func (b *bridge) usableEntry(ctx context.Context, name modelName) (*catalog.Entry, error) {
	var entries []*catalog.Entry
	if name.Provider != "" {
		entries = b.entriesFor(ctx, modelQuery{modelName: name, All: true})
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("the model %s is not available; pith --list-models shows those that are", name)
	}
	return entries[0], entries[0].Unavailable()
}

// isPhysical reports whether a name is taken by a model that is known without asking a server.
func (b *bridge) isPhysical(_ context.Context, name modelName) (bool, error) {
	return b.catalogue().HasPhysical(name.Provider, name.ID), nil
}

// hasAddress reports whether a provider has an address without any extension.
func (b *bridge) hasAddress(_ context.Context, name modelName) (bool, error) {
	configured, _, err := b.host.User.Providers(nil)
	isConfigured := slices.ContainsFunc(configured, func(p config.Provider) bool { return p.ID == name.Provider })
	return isConfigured || cloud.Find(name.Provider) != nil, err
}

// providerInfo describes a provider without its secrets.
type providerInfo struct {
	Name       string `json:"name"`
	Configured bool   `json:"configured"`
	// Origin is the file or the variable that has the credentials.
	Origin   string `json:"origin"`
	Stored   bool   `json:"stored"`
	SignedIn bool   `json:"signedIn"`
}

// describeProvider answers nil for a provider that pith does not know.
func (b *bridge) describeProvider(ctx context.Context, name modelName) (*providerInfo, error) {
	entries := b.entriesFor(ctx, modelQuery{modelName: modelName{Provider: name.Provider}, All: true})
	account, err := b.catalogue().Account(name.Provider)
	if name.Provider == "" || err != nil && len(entries) == 0 {
		return nil, nil //nolint:nilnil // The answer says that there is none.
	}
	configured := slices.ContainsFunc(entries, func(e *catalog.Entry) bool { return e.Unavailable() == nil })
	if len(entries) == 0 {
		configured = account.Unavailable() == nil
	}
	return &providerInfo{
		Name:       cmp.Or(account.Name, name.Provider),
		Configured: configured,
		Origin:     account.Origin,
		Stored:     account.Stored,
		SignedIn:   account.SignedIn,
	}, nil
}

// credentials reports a failure in its answer, as Pi does.
func (b *bridge) credentials(ctx context.Context, name modelName) (object, error) {
	answer, err := b.resolveCredentials(ctx, name)
	if err != nil {
		return object{"ok": false, "error": b.host.Mask(err.Error())}, nil
	}
	return answer, nil
}

func (b *bridge) resolveCredentials(ctx context.Context, name modelName) (object, error) {
	key, header, err := b.keyAndHeaders(ctx, name)
	if err != nil {
		return nil, err
	}
	headers := map[string]string{}
	for name := range header {
		headers[name] = header.Get(name)
	}
	variables := map[string]string{}
	if account, err := b.catalogue().Account(name.Provider); err == nil {
		for _, variable := range account.Variables() {
			variables[variable.Name] = variable.Value
		}
	}
	// Pi's clients refuse to go without a key.
	return object{"ok": true, "apiKey": cmp.Or(key, "none"), "keyless": key == "", "headers": headers, "env": variables}, nil
}

// keyAndHeaders returns those of a model, or of a provider if the name has no ID.
func (b *bridge) keyAndHeaders(ctx context.Context, name modelName) (string, http.Header, error) {
	if account, err := b.catalogue().Account(name.Provider); err == nil && name.ID == "" {
		return account.Credentials(ctx)
	}
	entry, err := b.usableEntry(ctx, name)
	if err == nil {
		return entry.Credentials(ctx)
	}
	// A provider that has only images or classifiers is not in the catalogue, but auth.json may have its key.
	stored := b.host.User.StoredKey(name.Provider)
	if name.ID != "" || stored.IsZero() {
		return "", nil, err
	}
	key, err := stored.Resolve(ctx)
	return key, nil, err
}
