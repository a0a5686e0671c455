// Package catalog knows which models there are: those in models.json, those of
// the servers that are configured or found, and those of the cloud providers
// that there are credentials for. It asks a server only when it has to.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/provider/clients"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// Options say where to look for models.
type Options struct {
	User   *config.User
	Env    config.Env
	Client *http.Client
	// APIKey, if set, replaces the key of the provider that is named to
	// [Catalog.Match], or else of the first that is opened.
	APIKey string
	// KeyOwner is the provider that has got it, if one has.
	KeyOwner string
	// Registered is what extensions bring.
	Registered Registered
	// Ports are searched if no model is configured.
	Ports []int
	// Confirm asks whether to use a server that is not this user's. It is nil if
	// nobody can be asked.
	Confirm func(ctx context.Context, question string) bool
	// Retry is for waiting on a server that must be asked for its models.
	Retry  retry.Policy
	Notify func(string)
	// NotifyOnce, if set, gets the notices about models.json, which are the same each time that it is read.
	NotifyOnce func(...string)
	// Runner runs the models of [Own].
	Runner *localmodel.Runner
	// Lent, unless it is nil, takes the place of all the models that the user's files name, and of the search for others.
	Lent []Lent
}

// Catalog lists and opens models. Its methods may be called concurrently.
type Catalog struct {
	Options
	mu sync.Mutex
	// sources are the user's own servers. They come before the cloud.
	sources []*source
	// own has a source for each model of [Own]. They come after all others, and do not count as configured.
	own []*source
	// virtual has the models that route to others.
	virtual []*Entry
	// clouds are the built-in providers, once they are needed.
	clouds []*source
	// changes are what models.json says of the built-in providers.
	changes []config.Provider
	// localMissing says that a model on a server of the user's was wanted, and is not there.
	localMissing bool
	// unusable names the configured models whose API pith does not speak.
	unusable []llm.Model
	// unapproved are servers that were found, and that nobody has approved.
	unapproved []server.Found
	// searched says that the ports have been scanned, and asked that the user has had a say on the unapproved servers.
	searched, asked bool
}

// source is a provider with the models that are known of it so far.
type source struct {
	config.Provider
	// server is nil if the models are configured, and is asked for them otherwise.
	server  *server.Server
	entries []*Entry
	// custom is nil unless an extension has registered the provider.
	custom *Custom
	// loaded says that the entries of a cloud provider are complete.
	loaded bool

	// mu guards the access, and the provider's APIKey and Bearer, which a sign-in changes.
	mu sync.Mutex
	access
}

// New reads the configuration, and contacts nothing.
func New(opts Options) (*Catalog, error) {
	providers, notices, err := opts.User.Providers(opts.Registered.Configs)
	if err != nil {
		return nil, err
	}
	if opts.NotifyOnce != nil {
		opts.NotifyOnce(notices...)
	}
	c := &Catalog{Options: opts}
	if opts.Lent != nil {
		c.useLent(providers)
		return c, nil
	}
	providers, err = c.withLlamaFromEnv(providers)
	if err != nil {
		return nil, err
	}
	for _, p := range providers {
		c.addProvider(p)
	}
	c.addVirtual()
	if c.KeyOwner != "" {
		c.assignAPIKey(cmp.Or(c.cloud(c.KeyOwner), c.source(c.KeyOwner)))
	}
	return c, c.readOwn()
}

// withLlamaFromEnv puts the server at LLAMA_BASE_URL first.
func (c *Catalog) withLlamaFromEnv(providers []config.Provider) ([]config.Provider, error) {
	address := strings.TrimRight(strings.TrimSpace(c.Env("LLAMA_BASE_URL")), "/")
	if address == "" {
		return providers, nil
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("LLAMA_BASE_URL is not a server's address; set it to one such as http://127.0.0.1:8080")
	}
	llama := config.Provider{ID: string(server.LlamaCpp), API: llm.APIChatCompletions}
	if i := slices.IndexFunc(providers, func(p config.Provider) bool { return p.ID == llama.ID }); i >= 0 {
		llama = providers[i]
		providers = slices.Delete(providers, i, i+1)
	}
	llama.BaseURL = strings.TrimSuffix(address, "/v1") + "/v1"
	for i := range llama.Models {
		llama.Models[i].BaseURL = llama.BaseURL
	}
	if key := c.keyFor(server.LlamaCpp); !key.IsZero() {
		llama.APIKey = key
	}
	return append([]config.Provider{llama}, providers...), nil
}

// keyFor returns the key for a server that is not in models.json.
func (c *Catalog) keyFor(kind server.Kind) config.Secret {
	if key := c.Env("LLAMA_API_KEY"); key != "" && kind == server.LlamaCpp {
		return config.LiteralSecret(key)
	}
	return c.User.StoredKey(string(kind))
}

func (c *Catalog) addProvider(p config.Provider) {
	if p.Cloud != nil {
		c.changes = append(c.changes, p)
		return
	}
	s := &source{Provider: p, custom: c.Registered.Custom[p.ID]}
	if s.custom != nil {
		c.loadKey(s, p)
	} else {
		c.useAWS(s)
	}
	s.entries = c.configured(s)
	if s.custom.namesItsModels() {
		c.sources = append(c.sources, s) // Even without models, it can be signed in to.
		return
	}
	if len(p.Models) == 0 && p.API == llm.APIChatCompletions {
		s.server = NewServer(p.BaseURL, c.Client, s.credentials(p.Headers))
	} else if len(p.Models) == 0 {
		c.Notify(fmt.Sprintf(`%s is skipped: with the API %s, it needs a list of "models" in models.json.`, p.ID, p.API))
	}
	if s.server != nil || len(s.entries) > 0 {
		c.sources = append(c.sources, s)
	}
}

// configured returns the models that models.json lists for s, and that pith can talk to.
func (c *Catalog) configured(s *source) []*Entry {
	var entries []*Entry
	for _, model := range s.Models {
		entry := &Entry{model: model, source: s, described: true}
		entry.client = s.clientFor(entry)
		if _, err := clients.New(model.API, clients.Endpoint{}); err == nil || entry.client != nil {
			entries = append(entries, entry)
		} else {
			c.unusable = append(c.unusable, model.Model)
		}
	}
	return entries
}

// list returns the models of one provider, or of all if id is empty. A
// server that does not answer adds an error, and does not hide the others.
func (c *Catalog) list(ctx context.Context, id string) ([]*Entry, error) {
	if id != Own {
		c.search(ctx)
	}
	return c.loadSources(ctx, id)
}

// loadSources is [Catalog.list] without a search.
func (c *Catalog) loadSources(ctx context.Context, id string) ([]*Entry, error) {
	var errs []error
	for _, s := range c.sources {
		if id == "" && !s.isDormant() || strings.EqualFold(s.ID, id) {
			errs = append(errs, s.load(ctx))
		}
	}
	return c.known(id), errors.Join(errs...)
}

func (s *source) load(ctx context.Context) error {
	if len(s.entries) > 0 || s.server == nil {
		return nil
	}
	info, err := s.server.Recognize(ctx)
	if err != nil {
		s.server.Forget()
		return s.errListing(err)
	}
	if len(info.Models) == 0 {
		s.server.Forget()
		return fmt.Errorf("the server at %s has no model; load or pull one there", s.address())
	}
	for _, offer := range info.Models {
		s.entries = append(s.entries, &Entry{model: s.Complete(llm.Model{ID: offer.ID}), source: s})
	}
	return nil
}

// errListing explains why a server has not listed its models. Without a model pith does not start,
// and /login is out of reach, so the error for a refused key names the command that stores one.
func (s *source) errListing(err error) error {
	err = fmt.Errorf("cannot list the models of %s: %w", s.ID, err)
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Status == http.StatusUnauthorized && s.Name != "" {
		return fmt.Errorf("%w\nTo store a key: pith auth login %s", err, words.Quote(s.ID))
	}
	return err
}

// address returns the base URL without a password.
func (s *source) address() string {
	u, err := url.Parse(s.BaseURL)
	if err != nil {
		return s.ID
	}
	return u.Scheme + "://" + u.Host
}

// All returns every model that can be reached now, with what each can do.
func (c *Catalog) All(ctx context.Context) []*Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, _ := c.local(ctx)
	for _, s := range c.readyClouds() {
		entries = append(entries, c.cloudModels(ctx, s)...)
	}
	return slices.DeleteFunc(c.withVirtual(entries, ""), (*Entry).isHidden)
}

// local returns the models of the user's servers, and whether each has answered.
func (c *Catalog) local(ctx context.Context) (entries []*Entry, complete bool) {
	entries, err := c.list(ctx, "")
	if err != nil {
		c.Notify(err.Error())
	}
	entries = slices.DeleteFunc(entries, (*Entry).isHidden)
	for _, entry := range entries {
		entry.describe(ctx)
	}
	return entries, err == nil
}
