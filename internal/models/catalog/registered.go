package catalog

import (
	"context"
	"net/http"
	"slices"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/llm"
)

// Registered is what extensions add to the catalogue. The zero value adds nothing.
type Registered struct {
	// Version differs between two values that differ.
	Version string
	// Configs is an object with the providers as models.json would have them.
	Configs []byte
	// Custom has an entry for each of those.
	Custom map[string]*Custom
	// Virtual are the models that route each request to another. Router returns the provider of one.
	Virtual []llm.Model
	Router  func(*Entry) llm.Provider
	// Refresh has a dynamic provider list its models anew, or all if the id is empty, and returns what is registered then.
	Refresh func(ctx context.Context, id string, online bool) Registered
}

// CredentialsFunc returns the key and the headers for a request.
type CredentialsFunc = func(context.Context) (string, http.Header, error)

// Custom is what an extension's code does for a provider. All parts are optional.
type Custom struct {
	// Client returns the client for a model whose requests the extension makes, and nil for any other.
	Client func(llm.Model, CredentialsFunc) llm.Provider
	// Dynamic says that the models depend on the credentials or on a service, and come through [Registered.Refresh].
	Dynamic bool
	// NamesModels says that the extension lists the models, even if none of them is for chat. They replace those of a built-in provider.
	NamesModels bool

	// SignInWith names the account that SignIn takes. Renew trades its token for the next.
	SignInWith string
	SignIn     func(context.Context, oauth.UI) (config.Token, error)
	Renew      func(context.Context, config.Token) (config.Token, error)
	// NoKey says that the sign-in is the only way in.
	NoKey bool
	// AskKey gets a key, or variables, or both, in the place of pith's own question.
	AskKey func(context.Context, oauth.UI) (key string, variables map[string]string, err error)

	// Authorize turns the stored token, or else the key, into what a request needs. It is used for a key only with ResolvesKey.
	Authorize   func(ctx context.Context, key string, signedIn bool) (string, http.Header, error)
	ResolvesKey bool
	// NeedsCredentials says that the provider cannot be used without a key or a token.
	NeedsCredentials bool
}

// OptionsWith returns the options of a catalogue that has these in the place of what is registered.
func (c *Catalog) OptionsWith(registered Registered) Options {
	c.mu.Lock()
	defer c.mu.Unlock()
	opts := c.Options
	opts.Registered = registered
	return opts
}

// clientFor returns the extension's client for a model, or nil if pith makes the requests.
func (s *source) clientFor(e *Entry) llm.Provider {
	if s.custom == nil || s.custom.Client == nil {
		return nil
	}
	return s.custom.Client(e.model.Model, e.Credentials)
}

// authorizes reports whether the extension has a part in the credentials of a request.
func (c *Custom) authorizes(signedIn bool) bool {
	return c != nil && (c.ResolvesKey || signedIn && c.signsIn())
}

func (c *Custom) signsIn() bool { return c != nil && c.SignIn != nil }

// namesItsModels reports whether the provider's server must not be asked for its models. Such a question would
// wait for the extension while the catalogue is locked, and the extension may be waiting for the catalogue.
func (c *Custom) namesItsModels() bool {
	return c != nil && (c.Dynamic || c.NamesModels || c.authorizes(true))
}

// isDormant reports whether s is an extension's provider that has nothing to offer yet. Its models can be named, but are not listed.
func (s *source) isDormant() bool {
	return s.custom != nil && (s.unavailable() != nil || s.server == nil && len(s.entries) == 0)
}

// activeSources returns the user's own servers, without the dormant ones.
func (c *Catalog) activeSources() []*source {
	return slices.DeleteFunc(slices.Clone(c.sources), (*source).isDormant)
}

// Lacks reports whether a dynamic provider may have a model that it has not listed yet. The
// pattern is as for [Catalog.Match]. An empty provider stands for any, unless the pattern names one.
func (c *Catalog) Lacks(provider, text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if named, _ := c.cloudPrefix(text); provider == "" && named != nil {
		provider = named.ID
	}
	isCandidate := false
	for id, custom := range c.Registered.Custom {
		isCandidate = isCandidate || custom.Dynamic && (provider == "" || provider == id)
	}
	if !isCandidate {
		return false
	}
	entries := c.known(provider)
	for _, s := range c.readyClouds() {
		if s.ID == provider || provider == "" && text != "" {
			entries = append(entries, c.offered(s)...)
		}
	}
	return parsePattern(text).find(entries) == nil
}
