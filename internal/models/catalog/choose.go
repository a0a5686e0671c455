package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/llm"
)

// Choice is a model, and the thinking level if one was named with it.
type Choice struct {
	*Entry
	Thinking llm.ThinkingLevel
}

// await lists a provider's models, or all models, until pick finds one. It waits for servers that are down or loading. Before the
// first wait it calls stalled, unless that is nil.
func (c *Catalog) await(ctx context.Context, provider string, pick func([]*Entry) *Entry, stalled func()) (*Entry, error) {
	var tries retry.Tries
	for {
		entries, err := c.list(ctx, provider)
		if entry := pick(entries); entry != nil {
			return entry, nil
		}
		if err != nil && stalled != nil {
			stalled()
		}
		stalled = nil
		delay, again := tries.Next(c.Retry, err)
		if !again {
			return nil, err
		}
		c.Notify(plain.Retry(err, tries.Count, tries.Limit, delay))
		if !retry.Sleep(ctx, delay) {
			return nil, ctx.Err()
		}
	}
}

// Exact returns a model by its ids, or nil. An empty provider stands for any.
func (c *Catalog) Exact(ctx context.Context, provider, id string) (*Entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if choice, ok := c.matchVirtual(provider, id); ok && choice.Unavailable() == nil {
		return choice.Entry, nil
	}
	if s := c.cloud(provider); s != nil {
		if s.notReady() != nil {
			return nil, nil
		}
		if entry := withID(c.cloudModels(ctx, s, id), id); entry != nil {
			return entry, nil
		}
		return c.guess(s, id), nil
	}
	entry, err := c.await(ctx, provider, func(entries []*Entry) *Entry { return withID(entries, id) }, nil)
	if entry == nil && err == nil && provider == "" {
		entry = c.inClouds(ctx, func(entries []*Entry) *Entry { return withID(entries, id) }, id)
	}
	if entry == nil && provider != "" && cloud.Find(provider) == nil && cloud.Lacking(provider) == "" {
		c.localMissing = true
	}
	return entry, err
}

// First returns the model to use when none is named: the first model that can call tools, of the first provider that is up. It waits
// for the server at LLAMA_BASE_URL. A cloud provider is chosen only for a user who has no server, and never because a server is
// down.
func (c *Catalog) First(ctx context.Context) (*Entry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.search(ctx)
	active := c.activeSources()
	if len(active) == 0 {
		if len(c.own) > 0 {
			return c.own[0].entries[0], nil
		}
		if !c.localMissing && !c.User.HasServers() {
			if entry := c.inClouds(ctx, firstOf); entry != nil {
				return c.announced(entry), nil
			}
		}
		return nil, c.ErrNoModel()
	}
	pick := func(entries []*Entry) *Entry {
		entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e.IsVirtual() || e.isHidden() })
		callsTools := first(entries, func(e *Entry) bool {
			e.describe(ctx)
			return !e.toolless
		})
		return cmp.Or(callsTools, firstOf(entries))
	}
	if c.Env("LLAMA_BASE_URL") != "" {
		return c.await(ctx, c.sources[0].ID, pick, nil)
	}
	var skipped error
	for _, s := range active {
		entries, err := c.list(ctx, s.ID)
		if entry := pick(entries); entry != nil {
			if skipped != nil {
				c.Notify(skipped.Error())
			}
			return entry, nil
		}
		skipped = errors.Join(skipped, err)
	}
	return c.await(ctx, "", pick, nil)
}

func (c *Catalog) source(id string) *source {
	if i := slices.IndexFunc(c.sources, func(s *source) bool { return strings.EqualFold(s.ID, id) }); i >= 0 {
		return c.sources[i]
	}
	return nil
}

// known is list without asking any server.
func (c *Catalog) known(provider string) []*Entry {
	var entries []*Entry
	for _, s := range slices.Concat(c.sources, c.own) {
		if provider == "" || strings.EqualFold(s.ID, provider) {
			entries = append(entries, s.entries...)
		}
	}
	return c.withVirtual(entries, provider)
}

func withID(entries []*Entry, id string) *Entry {
	return first(entries, func(e *Entry) bool { return e.model.ID == id })
}

func firstOf(entries []*Entry) *Entry { return first(entries, func(*Entry) bool { return true }) }

func first(entries []*Entry, wanted func(*Entry) bool) *Entry {
	if i := slices.IndexFunc(entries, wanted); i >= 0 {
		return entries[i]
	}
	return nil
}
