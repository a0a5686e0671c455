package catalog

import (
	"context"
	"slices"
	"strings"
)

// Listing returns the models of one provider, or of all if provider is empty. Unlike [Catalog.All], it says nothing of a
// server that does not answer, and it can add the models that lack credentials.
func (c *Catalog) Listing(ctx context.Context, provider string, withUnavailable bool) []*Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, _ := c.list(ctx, provider) // A server that does not answer has no models.
	for _, entry := range entries {
		entry.describe(ctx)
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
	if withUnavailable {
		return entries
	}
	return slices.DeleteFunc(entries, func(e *Entry) bool { return e.Unavailable() != nil })
}

// Unavailable says which credentials the model lacks. It runs no command, and asks no server.
func (e *Entry) Unavailable() error { return e.source.unavailable() }

func (s *source) unavailable() error {
	s.mu.Lock()
	unset := s.APIKey.Unset
	s.mu.Unlock()
	switch {
	case unset:
		return s.errNoKey()
	case s.Cloud != nil:
		return s.notReady()
	}
	return nil
}
