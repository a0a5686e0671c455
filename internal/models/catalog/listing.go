package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Listing returns the models of one provider, or of all if provider is empty. Unlike [Catalog.All], it asks the user nothing,
// is silent about a server that does not answer, and can add the models that lack credentials.
func (c *Catalog) Listing(ctx context.Context, provider string, withUnavailable bool) []*Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	// What is learned here is kept, so it must not be cut short.
	patient := context.WithoutCancel(ctx)
	if provider != Own && c.cloud(provider) == nil {
		c.scanPorts(patient)
	}
	entries, _ := c.loadSources(ctx, provider) // A server that does not answer has no models.
	for _, entry := range entries {
		entry.describe(patient)
	}
	for _, s := range c.allClouds() {
		switch {
		case provider != "" && !strings.EqualFold(s.ID, provider):
		case s.notReady() == nil:
			entries = append(entries, c.cloudModels(ctx, s)...)
		case withUnavailable:
			entries = append(entries, c.offered(s)...)
		}
	}
	entries = c.withVirtual(entries, provider)
	if withUnavailable {
		return entries
	}
	return slices.DeleteFunc(entries, func(e *Entry) bool { return e.Unavailable() != nil })
}

// Unavailable says which credentials the model lacks. It runs no command, and asks no server.
func (e *Entry) Unavailable() error { return cmp.Or(e.host, e.source).unavailable() }

// isHidden reports whether a model of an extension's is left out of lists, since it lacks credentials.
func (e *Entry) isHidden() bool {
	return (e.IsVirtual() || e.source.custom != nil) && e.Unavailable() != nil
}

func (s *source) unavailable() error {
	if s.lacksKey() {
		return s.errNoKey()
	}
	if s.Cloud != nil {
		return s.notReady()
	}
	return nil
}

// lacksKey reports whether the key names a variable that is not set, or an extension needs one that is not there.
func (s *source) lacksKey() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.APIKey.Unset != "" || s.APIKey.IsZero() && s.custom != nil && s.custom.NeedsCredentials
}
