package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/wildcard"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/llm"
)

// pattern is what the user calls a model: an id, or words from an id or name,
// with an optional ":thinking" level.
type pattern struct {
	whole, name string
	level       llm.ThinkingLevel
}

func parsePattern(text string) pattern {
	if i := strings.LastIndexByte(text, ':'); i > 0 {
		if level, err := llm.ParseThinkingLevel(text[i+1:]); err == nil {
			return pattern{text, text[:i], level}
		}
	}
	return pattern{whole: text, name: text}
}

func (p pattern) exact(entries []*Entry) *Entry {
	return cmp.Or(withID(entries, p.whole), first(entries, func(e *Entry) bool { return strings.EqualFold(e.model.ID, p.name) }))
}

// find returns the model that fits best, which is the exact one if there is one. Among a server's other matches it takes the first,
// since the loaded models come first. Among a cloud provider's it takes the one that has this name after its maker's name, or else
// the default, or else the latest.
func (p pattern) find(entries []*Entry) *Entry {
	near := slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !e.Resembles(p.name) })
	if exact := p.exact(entries); exact != nil || len(near) == 0 {
		return exact
	}
	if near[0].source.Cloud == nil {
		return near[0]
	}
	named := first(near, func(e *Entry) bool { return strings.EqualFold(path.Base(e.model.ID), path.Base(p.name)) })
	if named != nil {
		return named
	}
	if near[0] == firstOf(near[0].source.entries) {
		return near[0]
	}
	return slices.MaxFunc(near, func(a, b *Entry) int { return strings.Compare(recency(a.model.ID), recency(b.model.ID)) })
}

// recency sorts a later version after an earlier one, an alias after its dated
// snapshots, and a model after its variants, such as "-mini".
func recency(id string) string {
	id, _, _ = strings.Cut(id, "-202")
	return strings.Map(func(r rune) rune {
		switch {
		case r == '.':
			return '~'
		case r >= '0' && r <= '9':
			return r + 0x100
		}
		return r
	}, id) + "-}"
}

func (p pattern) choice(e *Entry) Choice {
	// If the id is the whole pattern, the suffix was a part of the id, and not a level.
	if e.model.ID == p.whole {
		return Choice{Entry: e}
	}
	return Choice{e, p.level}
}

// Resembles reports whether each word of text is a part of the model's id or name, in any case.
func (e *Entry) Resembles(text string) bool {
	names := strings.ToLower(e.model.String() + "\n" + e.model.Name)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(text)), func(word string) bool { return !strings.Contains(names, word) })
}

// Match returns the model that a pattern names: "id", "provider/id" or a part
// of an id or name, with an optional ":thinking" level. Unless it names a cloud
// provider, it reaches the cloud only when every server of the user's has
// answered that it has no such model.
func (c *Catalog) Match(ctx context.Context, provider, text string) (Choice, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if choice, ok := c.matchOwn(provider, text); ok {
		return choice, nil
	}
	if choice, ok := c.matchVirtual(provider, text); ok {
		c.assignAPIKey(choice.host)
		return choice, choice.Unavailable()
	}
	if s := c.cloud(provider); s != nil {
		return c.matchAt(ctx, s, text)
	}
	p := parsePattern(text)
	// The id of a model on the user's server can start like this too: "openai/gpt-oss-20b".
	named, rest := c.cloudPrefix(text)
	if provider != "" || p.exact(c.known("")) != nil {
		named = nil
	}
	if named != nil && (c.APIKey != "" || named.notReady() == nil) {
		if len(c.activeSources()) == 0 && c.APIKey != "" || parsePattern(rest).find(c.offered(named, p.name)) != nil {
			return c.matchAt(ctx, named, rest)
		}
		if c.APIKey != "" {
			return Choice{}, fmt.Errorf("%q could be at %s or on your server; add --provider, so that the key goes to the right one", text, named.ID)
		}
	}
	keyGiven := c.APIKey != ""
	choice, err := c.matchLocal(ctx, provider, text, func() {
		if named != nil && named.notReady() == nil {
			c.Notify(fmt.Sprintf("If the model at %s is meant, add --provider %[1]s.", named.ID))
		} else if ready := c.readyClouds(); provider == "" && len(ready) > 0 {
			c.Notify(fmt.Sprintf("If a model in the cloud is meant, name its provider, as in --provider %s.", ready[0].ID))
		}
	})
	switch {
	case choice.Entry != nil || err != nil:
		return choice, err
	case keyGiven:
		return Choice{}, fmt.Errorf("no server of yours has %q; for a model in the cloud, --api-key needs --model PROVIDER/ID", p.name)
	}
	return c.matchCloud(ctx, text)
}

// matchLocal returns neither a model nor an error if the user's servers have no such model.
func (c *Catalog) matchLocal(ctx context.Context, provider, text string, stalled func()) (Choice, error) {
	c.search(ctx)
	before, after, hasSlash := strings.Cut(text, "/")
	if hasSlash && c.source(before) != nil && (provider == "" || provider == before) {
		if withID(c.known(provider), text) == nil {
			provider = before
			text = after
		}
	}
	p := parsePattern(text)
	s := c.source(provider)
	for _, model := range c.unusable {
		if model.String() == p.name || model.ID == p.name && provider == model.Provider {
			return Choice{}, errUnusable(model)
		}
	}
	if provider != "" && s == nil {
		return Choice{}, c.errNoProvider(provider)
	}
	if active := c.activeSources(); len(active) == 1 && s == nil {
		c.assignAPIKey(active[0])
	}
	c.assignAPIKey(s)
	// A provider that the user has not signed in to must be named, or it would hide the models that can be used.
	usable := func(entries []*Entry) []*Entry {
		return slices.DeleteFunc(entries, func(e *Entry) bool { return provider == "" && e.isHidden() })
	}
	if entry := p.exact(usable(c.known(provider))); entry != nil {
		return p.choice(entry), nil
	}
	entry, err := c.await(ctx, provider, func(entries []*Entry) *Entry { return p.find(usable(entries)) }, stalled)
	if entry == nil && s != nil && ctx.Err() == nil {
		c.Notify(fmt.Sprintf("%s does not list the model %q; its id is sent as it is.", s.ID, p.name))
		entry = &Entry{model: s.Complete(llm.Model{ID: p.name}), source: s, described: true}
		s.entries = append(s.entries, entry)
	}
	switch {
	case entry != nil:
		return p.choice(entry), nil
	case err != nil:
		return Choice{}, errors.Join(errNoMatch(p), err)
	}
	return Choice{}, nil
}

// matchCloud looks for a model at all the providers that there are credentials for.
func (c *Catalog) matchCloud(ctx context.Context, text string) (Choice, error) {
	p := parsePattern(text)
	entry := c.inClouds(ctx, p.exact, p.name)
	if entry == nil {
		if named, rest := c.cloudPrefix(text); named != nil {
			return c.matchAt(ctx, named, rest)
		}
		entry = c.inClouds(ctx, p.find)
	}
	if entry != nil {
		return p.choice(c.announced(entry)), nil
	}
	id, _, hasSlash := strings.Cut(text, "/")
	if hasSlash && (cloud.Find(id) != nil || cloud.Lacking(id) != "") {
		return Choice{}, c.errNoProvider(id)
	}
	if len(c.activeSources())+len(c.own)+len(c.readyClouds()) == 0 {
		return Choice{}, c.ErrNoModel()
	}
	return Choice{}, errNoMatch(p)
}

// matchAt returns a model of one cloud provider, even if the catalogue lacks it.
func (c *Catalog) matchAt(ctx context.Context, s *source, text string) (Choice, error) {
	c.assignAPIKey(s)
	if err := s.notReady(); err != nil {
		return Choice{}, err
	}
	p := parsePattern(text)
	entries := c.cloudModels(ctx, s, p.name)
	if rest, ok := strings.CutPrefix(text, s.ID+"/"); ok && p.exact(entries) == nil {
		p = parsePattern(rest)
	}
	if i := slices.IndexFunc(c.unusable, func(m llm.Model) bool { return m.Provider == s.ID && m.ID == p.name }); i >= 0 {
		return Choice{}, errUnusable(c.unusable[i])
	}
	if entry := p.find(entries); entry != nil {
		return p.choice(entry), nil
	}
	return p.choice(c.guess(s, p.name)), nil
}

// cloudPrefix returns the cloud provider that text starts with, if any, and the rest.
func (c *Catalog) cloudPrefix(text string) (*source, string) {
	if id, rest, ok := strings.Cut(text, "/"); ok {
		return c.cloud(id), rest
	}
	return nil, ""
}

func errNoMatch(p pattern) error {
	return fmt.Errorf("no model matches %q; pith --list-models shows them", p.name)
}

func (c *Catalog) errNoProvider(id string) error {
	switch {
	case cloud.Find(id) != nil:
		return fmt.Errorf("%s is hidden, as are all cloud providers; unset PI_DISABLE_CLOUD_PROVIDERS to use it", id)
	case cloud.Lacking(id) != "":
		return fmt.Errorf("pith does not have Pi's provider %s: %s", id, cloud.Lacking(id))
	}
	return fmt.Errorf("there is no provider %q; pith --list-models shows the models", id)
}

// Scope returns the models that these patterns name, in their order. A pattern
// is as for [Catalog.Match], or has * in it.
func (c *Catalog) Scope(ctx context.Context, patterns []string) []Choice {
	if len(patterns) == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	local, complete := c.local(ctx)
	var scope []Choice
	for _, text := range patterns {
		p := parsePattern(text)
		matches := p.all(local)
		if len(matches) == 0 {
			matches = c.scopeInCloud(ctx, p, complete)
		}
		if len(matches) == 0 {
			c.Notify(fmt.Sprintf("No model matches %q.", text))
		}
		for _, entry := range matches {
			if !slices.ContainsFunc(scope, func(other Choice) bool { return other.Entry == entry }) {
				scope = append(scope, p.choice(entry))
			}
		}
	}
	return scope
}

// scopeInCloud returns the cloud's models for a pattern. Unless it is sure that the pattern means no model of the user's, it looks
// only at a provider that the pattern names.
func (c *Catalog) scopeInCloud(ctx context.Context, p pattern, sure bool) []*Entry {
	named, id := c.cloudPrefix(p.name)
	c.assignAPIKey(named)
	if named != nil && named.notReady() == nil {
		matches := p.all(c.cloudModels(ctx, named, p.name))
		if len(matches) == 0 && sure && !strings.ContainsAny(id, "*?[") {
			return []*Entry{c.guess(named, id)}
		}
		return matches
	}
	if !sure {
		return nil
	}
	var entries []*Entry
	for _, s := range c.readyClouds() {
		if !s.onRequest {
			entries = append(entries, c.cloudModels(ctx, s, p.name)...)
		}
	}
	return p.all(entries)
}

// all returns every model that the pattern fits as a glob, else the one that it finds.
func (p pattern) all(entries []*Entry) []*Entry {
	glob := strings.ToLower(p.name)
	matches := slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool {
		return !wildcard.Match(glob, strings.ToLower(e.model.ID)) && !wildcard.Match(glob, strings.ToLower(e.model.String()))
	})
	if near := p.find(entries); len(matches) == 0 && near != nil {
		return []*Entry{near}
	}
	return matches
}
