package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/llm"
)

func (c *Catalog) cloudHidden() bool {
	return c.Env.On("DISABLE_CLOUD_PROVIDERS")
}

// allClouds returns the built-in providers, without reading their models.
func (c *Catalog) allClouds() []*source {
	if c.clouds != nil || c.cloudHidden() {
		return c.clouds
	}
	for i := range cloud.Providers {
		p := &cloud.Providers[i]
		s := &source{Provider: config.Provider{ID: p.ID, Cloud: p}, custom: c.Registered.Custom[p.ID]}
		if at := slices.IndexFunc(c.changes, func(change config.Provider) bool { return change.Cloud == p }); at >= 0 {
			s.Provider = c.changes[at]
		}
		s.Name = p.Name
		c.loadKey(s, s.Provider)
		c.clouds = append(c.clouds, s)
	}
	return c.clouds
}

// cloud returns a built-in provider, or nil.
func (c *Catalog) cloud(id string) *source {
	if p := cloud.Find(strings.ToLower(id)); p != nil {
		for _, s := range c.allClouds() {
			if s.Cloud == p {
				return s
			}
		}
	}
	return nil
}

func (c *Catalog) readyClouds() []*source {
	return slices.DeleteFunc(slices.Clone(c.allClouds()), func(s *source) bool { return s.notReady() != nil })
}

// inClouds returns the first model that pick finds at a provider that may be used unnamed.
// Named is as for [Catalog.offered].
func (c *Catalog) inClouds(ctx context.Context, pick func([]*Entry) *Entry, named ...string) *Entry {
	for _, s := range c.readyClouds() {
		if !s.onRequest {
			if entry := pick(c.cloudModels(ctx, s, named...)); entry != nil {
				return entry
			}
		}
	}
	return nil
}

// announced tells the user of a cloud provider that they did not name.
func (c *Catalog) announced(e *Entry) *Entry {
	text := "Using " + e.model.String()
	if origin := e.source.APIKey.Origin; origin != "" {
		text += ", with the credentials in " + origin
	}
	c.Notify(text + ".")
	return e
}

// offered returns the models of a cloud provider as far as they are known without
// asking it: first those of models.json, then the catalogue's. A retired model is
// among them only once one of the named patterns has asked for it.
func (c *Catalog) offered(s *source, named ...string) []*Entry {
	if s.entries == nil {
		s.entries = c.configured(s)
		if !s.isReplaced() {
			s.add(s.Cloud.Models(s.env)...)
		}
	}
	if s.isReplaced() {
		return s.entries
	}
	for _, name := range named {
		s.addRetired(name)
	}
	return s.entries
}

// isReplaced reports whether an extension's chat models take the place of those that a cloud provider has in the catalogue.
func (s *source) isReplaced() bool {
	return s.custom != nil && s.custom.NamesModels && len(s.Models) > 0
}

// addRetired adds the retired models that a pattern means: the one with that id, or those that fit it if no listed model does.
func (s *source) addRetired(text string) {
	p := parsePattern(text)
	withoutProvider := parsePattern(strings.TrimPrefix(text, s.ID+"/"))
	if p.exact(s.entries) != nil || withoutProvider.exact(s.entries) != nil {
		return
	}
	var retired []*Entry
	for _, model := range s.Cloud.Retired(s.env) {
		if withID(s.entries, model.ID) == nil {
			retired = append(retired, &Entry{model: s.Adopt(model), source: s, described: true})
		}
	}
	if entry := cmp.Or(p.exact(retired), withoutProvider.exact(retired)); entry != nil {
		s.entries = append(s.entries, entry)
	} else if len(p.all(s.entries)) == 0 {
		s.entries = append(s.entries, p.all(retired)...)
	}
}

// cloudModels is offered, and asks a provider that has no catalogue.
func (c *Catalog) cloudModels(ctx context.Context, s *source, named ...string) []*Entry {
	c.offered(s, named...)
	if s.loaded || !s.Cloud.Lists || s.custom.namesItsModels() {
		return s.entries
	}
	listed, err := s.Cloud.List(ctx, NewServer(s.entries[0].Model().BaseURL, c.Client, s.credentials(s.Headers)))
	s.loaded = ctx.Err() == nil
	if err != nil && s.loaded {
		c.Notify(fmt.Sprintf("Cannot list the models of %s: %v", s.ID, err))
	}
	for _, model := range listed {
		// The default was a guess until now.
		e := withID(s.entries, model.ID)
		if e != nil && e.client == nil && !slices.ContainsFunc(s.Models, func(m config.Model) bool { return m.ID == model.ID }) {
			e.model = s.Adopt(model)
		}
	}
	s.add(listed...)
	return s.entries
}

func (s *source) add(models ...llm.Model) {
	for _, model := range models {
		if withID(s.entries, model.ID) == nil {
			s.entries = append(s.entries, &Entry{model: s.Adopt(model), source: s, described: true})
		}
	}
}

// guess adds a model that is newer than the catalogue, or mistyped.
func (c *Catalog) guess(s *source, id string) *Entry {
	s.add(s.Cloud.Guess(id)...)
	entry := withID(s.entries, id)
	if !s.Overrides(id) {
		c.Notify(fmt.Sprintf("pith does not know %s, and assumes a window of %d tokens and no prices; modelOverrides in models.json can set them.",
			entry.model, entry.model.ContextWindow))
	}
	return entry
}

// withAddress completes a cloud model with its address and the other fields that depend on the credentials.
func (s *source) withAddress(model llm.Model) (_ llm.Model, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ambient && model.BaseURL == "" {
		model.BaseURL, err = cloud.VertexProject(s.env)
	} else {
		model.BaseURL, err = s.Cloud.Address(model, s.env)
	}
	// A ChatGPT plan has no prices, and refuses these fields.
	if s.signedIn && s.ID == "openai" {
		compat := map[string]json.RawMessage{
			"supportsMaxOutputTokens":    []byte("false"),
			"supportsLongCacheRetention": []byte("false"),
		}
		maps.Copy(compat, model.Compat)
		model.Cost = llm.Rates{}
		model.Compat = compat
	}
	return model, err
}

// ownAddress returns the address that the user has given a provider, or "".
func (s *source) ownAddress() string {
	if len(s.Models) > 0 {
		return cmp.Or(s.BaseURL, s.Models[0].BaseURL)
	}
	return s.BaseURL
}

// notReady says what a cloud provider lacks. One with an address of the user's,
// such as a proxy's, may need no key.
func (s *source) notReady() error {
	address := s.ownAddress()
	if s.APIKey.IsZero() && address == "" || s.custom != nil && s.lacksKey() {
		return s.errNoKey()
	}
	if _, err := s.withAddress(llm.Model{BaseURL: address}); err != nil {
		return fmt.Errorf("%s has no address: %w", s.ID, err)
	}
	return nil
}

// ErrNoCredentials marks the error for a provider that the user has yet to sign in to.
var ErrNoCredentials = errors.New("there are no credentials")

func (s *source) errNoKey() error {
	remedy := "run pith auth login " + s.ID
	if s.APIKey.Unset != "" {
		remedy += ", or set " + s.APIKey.Unset
	} else if s.Cloud != nil {
		remedy += ", or set " + cmp.Or(s.Cloud.KeyVar, s.Cloud.BearerVar)
	}
	if s.ID == cloud.Bedrock {
		remedy += ". For AWS credentials, add --aws to that command, or set AWS_PROFILE"
	}
	return fmt.Errorf("%w for %s: %s", ErrNoCredentials, s.ID, remedy)
}
