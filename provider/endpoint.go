package provider

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
)

// Endpoint says where a model server is and how to get in.
type Endpoint struct {
	// BaseURL is as in Pi's models.json, such as "http://127.0.0.1:8080/v1" or
	// "https://api.anthropic.com". Its query, if any, goes with every request.
	BaseURL string
	// APIKey, if not empty, is sent in the header that the API has for it.
	APIKey string
	// Header is added to every request, and replaces pith's own of the same name.
	Header http.Header
	// Credentials, if not nil, is called before each request, perhaps from several
	// goroutines. Its key replaces APIKey, and its header is added to Header.
	Credentials func(context.Context) (Credentials, error)
	// Client defaults to [http.DefaultClient]. It should have no timeout: a
	// local server can take many minutes over a long prompt.
	Client *http.Client
	// LongCache asks a provider to keep prompts cached for longer, at its price.
	LongCache bool
	// Deployments gives Azure's name for a model id, where the two differ.
	Deployments map[string]string
}

// Credentials get one request in.
type Credentials struct {
	APIKey string
	// Bearer sends APIKey as "Authorization: Bearer" whatever the API, as an
	// OAuth token must be.
	Bearer bool
	Header http.Header
}

// server returns the server at baseURL. An API key goes in keyHeader, or as a
// bearer token if that is empty.
func (e Endpoint) server(baseURL, keyHeader string) *server.Server {
	return server.New(baseURL, e.Client, func(ctx context.Context) (server.Credentials, error) {
		given := Credentials{APIKey: e.APIKey}
		if e.Credentials != nil {
			var err error
			given, err = e.Credentials(ctx)
			if err != nil {
				return server.Credentials{}, err
			}
		}
		header := http.Header{}
		if keyHeader != "" && !given.Bearer && given.APIKey != "" {
			header.Set(keyHeader, given.APIKey)
			given.APIKey = ""
		}
		for _, added := range []http.Header{e.Header, given.Header} {
			for name, values := range added {
				header[http.CanonicalHeaderKey(name)] = values
			}
		}
		return server.Credentials{APIKey: given.APIKey, Header: header}, nil
	})
}

func (e Endpoint) options() wire.Options {
	return wire.Options{LongCache: e.LongCache, Deployments: e.Deployments}
}

// base returns the base URL with its path changed.
func (e Endpoint) base(change func(path string) string) string {
	u, err := url.Parse(e.BaseURL)
	if err != nil {
		return e.BaseURL // the first request says what is wrong with it
	}
	u.Path = change(strings.TrimRight(u.Path, "/"))
	return u.String()
}

func ending(suffix string) func(string) string {
	return func(path string) string { return strings.TrimSuffix(path, suffix) + suffix }
}

func orElse(usual string) func(string) string {
	return func(path string) string { return cmp.Or(path, usual) }
}

// asEvents asks Google for server-sent events, in place of one long JSON list.
func asEvents(baseURL string) string {
	if strings.Contains(baseURL, "?") {
		return baseURL + "&alt=sse"
	}
	return baseURL + "?alt=sse"
}
