package catalog

import (
	"context"
	"net/http"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/llm"
)

// Lent is a model of the pith that has started this one. That pith makes the requests, and has the credentials.
type Lent struct {
	Model       llm.Model
	Client      llm.Provider
	Credentials func(context.Context) (string, http.Header, error)
}

// useLent fills the catalogue with the lent models, and keeps it from looking for any others. Of the
// configured providers, it takes only those of this pith's own extensions.
func (c *Catalog) useLent(configured []config.Provider) {
	c.searched = true
	c.clouds = []*source{}
	for _, lent := range c.Lent {
		s := c.sourceNamed(lent.Model.Provider)
		if s == nil {
			s = &source{Provider: config.Provider{ID: lent.Model.Provider}}
			c.sources = append(c.sources, s)
		}
		entry := &Entry{model: config.Model{Model: lent.Model}, source: s, described: true, client: lent.Client, lent: &lent}
		s.entries = append(s.entries, entry)
	}
	var registered jsonio.Object
	_ = jsonio.Unmarshal(c.Registered.Configs, &registered) // It is empty if no extension brings a provider.
	for _, p := range configured {
		if registered.Get(p.ID) != nil && c.sourceNamed(p.ID) == nil {
			c.addProvider(p)
		}
	}
}

func (c *Catalog) sourceNamed(id string) *source {
	at := slices.IndexFunc(c.sources, func(s *source) bool { return s.ID == id })
	if at < 0 {
		return nil
	}
	return c.sources[at]
}
