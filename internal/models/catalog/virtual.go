package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
)

// APIVirtual is the API of a model that routes each request to another, under Pi's name.
const APIVirtual = "pi-virtual"

// addVirtual lists the virtual models. They come after all others, and are never the default.
func (c *Catalog) addVirtual() {
	for _, model := range c.Registered.Virtual {
		model.API = APIVirtual
		entry := &Entry{
			model:     config.Model{Model: model},
			source:    &source{Provider: config.Provider{ID: model.Provider}},
			host:      cmp.Or(c.cloud(model.Provider), c.source(model.Provider)),
			described: true,
		}
		entry.client = c.Registered.Router(entry)
		c.virtual = append(c.virtual, entry)
	}
}

// IsVirtual reports whether the model routes each request to another.
func (e *Entry) IsVirtual() bool { return e.model.API == APIVirtual }

// withVirtual adds a provider's virtual models to its entries, or all if provider is empty. Each hides a model of the same name.
func (c *Catalog) withVirtual(entries []*Entry, provider string) []*Entry {
	for _, virtual := range c.virtual {
		if provider == "" || strings.EqualFold(virtual.model.Provider, provider) {
			entries = slices.DeleteFunc(entries, func(e *Entry) bool { return e.model.String() == virtual.model.String() })
			entries = append(entries, virtual)
		}
	}
	return entries
}

// matchVirtual returns the virtual model that a pattern names, with its provider.
func (c *Catalog) matchVirtual(provider, pattern string) (Choice, bool) {
	name, level := SplitThinking(pattern)
	entry := first(c.virtual, func(e *Entry) bool {
		return strings.EqualFold(e.model.String(), name) || strings.EqualFold(e.model.String(), provider+"/"+name)
	})
	return Choice{entry, level}, entry != nil
}

// RouteTo notes the model that a virtual one has last sent a request to, and reports whether that is news.
func (e *Entry) RouteTo(physical *Entry) (changed bool) { return e.routed.Swap(physical) != physical }

// physical returns the entry whose server gets the model's requests, as far as that is known.
func (e *Entry) physical() *Entry { return cmp.Or(e.routed.Load(), e) }

// IsOpen reports whether a model has been used. One that pith runs itself has then been loaded.
func (c *Catalog) IsOpen(e *Entry) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return e.client != nil
}

// HasPhysical reports whether a provider is known to have a model that is not virtual. It asks no server.
func (c *Catalog) HasPhysical(provider, id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.cloud(provider); s != nil {
		return withID(c.offered(s), id) != nil
	}
	s := c.source(provider)
	return s != nil && withID(s.entries, id) != nil
}
