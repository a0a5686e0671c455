package catalog

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/clients"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// Entry is a model of the catalog.
type Entry struct {
	model  config.Model
	source *source
	// described says that the model's abilities are known or configured, and toolless that it cannot call tools.
	described, toolless bool
	server              *server.Server
	client              llm.Provider
	own                 *config.LocalModel
	// A virtual model has the provider that it is listed under, if that has models of its own, and its latest route.
	host   *source
	routed atomic.Pointer[Entry]
	// lent is set if the pith that has started this one makes the requests.
	lent *Lent
}

// Model describes the model. Its ContextWindow is the usable one, as far as
// the server has told.
func (e *Entry) Model() llm.Model {
	model := e.model.Model
	if e.source.Cloud != nil {
		// A model that has no address is never offered.
		model, _ = e.source.withAddress(model)
	}
	if s := cmp.Or(e.server, e.source.server); s != nil {
		model.ContextWindow = model.Window(chat.New(s))
	}
	return model
}

func (e *Entry) describe(ctx context.Context) {
	if e.described {
		return
	}
	info := e.source.server.Known()
	offer := info.Offer(e.model.ID)
	offer.ID = e.model.ID
	found, callsTools := e.source.server.Describe(ctx, info.Kind, offer)
	e.model = e.source.Complete(llm.Model{ID: found.ID, Input: found.Input})
	e.described = true
	e.toolless = !callsTools
	e.offerLevels(e.source.server.Profile(found.ID).Thinking)
}

// offerLevels gives the model the thinking levels that its server has for it, below what the user has written.
func (e *Entry) offerLevels(thinking server.Thinking) {
	if e.model.Reasoning || !e.model.SaysReasoning {
		e.model.Model = thinking.Offer(e.model.Model)
	}
}

// Open returns what a session needs to use a model. It waits briefly for a
// configured server to tell the model's thinking levels.
func (c *Catalog) Open(ctx context.Context, e *Entry) (llm.Model, llm.Provider) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !e.IsVirtual() {
		c.assignAPIKey(e.source)
	}
	if e.client == nil {
		e.client = e.source.clientFor(e)
	}
	if e.client == nil {
		c.shareFiles(e.source.server)
		e.describe(ctx)
		e.client = c.connect(ctx, e)
		if ignored := clients.IgnoredCompat(e.model.Model); len(ignored) > 0 {
			c.Notify(fmt.Sprintf("These compat settings of %s have no effect in pith: %s.", e.model, strings.Join(ignored, ", ")))
		}
	}
	if e.source.Cloud != nil {
		return e.Model(), e.client
	}
	return e.model.Model, e.client
}

func (c *Catalog) connect(ctx context.Context, e *Entry) llm.Provider {
	s := e.source
	switch {
	case s.server != nil:
		e.server = s.server
		c.Notify(e.announcement())
	case s.Cloud == nil && e.model.API == llm.APIChatCompletions && !chat.Hosted(e.model.BaseURL):
		e.server = NewServer(e.model.BaseURL, c.Client, s.credentials(e.model.Headers))
		c.shareFiles(e.server)
		e.server.Survey()
		if chat.Awaited(e.model.Model, e.server) {
			e.offerLevels(e.server.AwaitProfile(ctx, e.model.ID).Thinking)
		}
	default:
		client, err := clients.New(e.model.API, c.endpoint(e))
		if err != nil {
			return unsupportedAPI{err}
		}
		return client
	}
	return c.chatClient(e.server)
}

// shareFiles lets a server, which may be nil, be described from the files of its models.
func (c *Catalog) shareFiles(s *server.Server) {
	if s != nil {
		s.ShareFiles(huggingface.Cache(c.Env, c.User.Home))
	}
}

func (c *Catalog) endpoint(e *Entry) clients.Endpoint {
	s := e.source
	endpoint := clients.Endpoint{
		BaseURL:     e.Model().BaseURL,
		Client:      c.Client,
		Options:     wire.Options{LongCache: c.Env.Var("CACHE_RETENTION") == "long"},
		Remedies:    Remedies(),
		Sign:        e.Signer(),
		ForceCache:  c.User.Credential(s.ID).Env("AWS_BEDROCK_FORCE_CACHE") == "1",
		Credentials: func(ctx context.Context) (clients.Credentials, error) { return s.resolve(ctx, e.model.Headers) },
	}
	if s.ID == cloud.Azure || e.model.API == llm.APIAzureResponses {
		endpoint.Options.Deployments = cloud.AzureDeployments(c.User.Credential(s.ID).Env)
	}
	return endpoint
}

// Credentials returns the key and the headers for a request to the model.
func (e *Entry) Credentials(ctx context.Context) (string, http.Header, error) {
	if e.lent != nil {
		return e.lent.Credentials(ctx)
	}
	resolved, err := e.source.resolve(ctx, e.model.Headers)
	return resolved.APIKey, resolved.Header, err
}

// unsupportedAPI stands in for the client of an API that pith does not speak.
type unsupportedAPI struct{ err error }

func (r unsupportedAPI) Stream(context.Context, *llm.Request, func(llm.Delta)) (*llm.Message, error) {
	return nil, r.err
}

func (e *Entry) announcement() string {
	text := fmt.Sprintf("Using %s at %s", e.model, e.source.address())
	if window := e.Model().ContextWindow; window > 0 {
		text += fmt.Sprintf(", with a window of %d tokens", window)
	}
	if e.toolless {
		text += ". The server says that this model cannot call tools"
	}
	return text + "."
}

// AwaitServer waits until the server of an open model has been recognized, or
// has failed to be, or ctx ends.
func (e *Entry) AwaitServer(ctx context.Context) {
	if s := e.physical().server; s != nil {
		// If this fails, what is not known stays at its default.
		_, _ = s.Recognize(ctx)
	}
}

// Slots returns how many agents may use an open model at once.
func (e *Entry) Slots(ctx context.Context) int {
	const hosted = 4
	e = e.physical()
	if e.server == nil {
		return hosted
	}
	return e.server.Slots(ctx, e.model.ID)
}

// SharesCache reports whether requests that run side by side can use the same cached prefix. It is
// false for a server that keeps each conversation in a slot, and for one that pith does not know.
func (e *Entry) SharesCache(ctx context.Context) bool {
	e = e.physical()
	return e.server == nil || e.server.SharesCache(ctx, e.model.ID)
}
