package clients

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/pith/pith/internal/provider/bedrock"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
)

// Endpoint says where a model server is, and how to authorize a request to it.
type Endpoint struct {
	BaseURL string
	// Credentials is called before each request.
	Credentials func(context.Context) (Credentials, error)
	// Sign, if set, signs a request to Bedrock that has no key. ForceCache gives any model there cache points.
	Sign       bedrock.Signer
	ForceCache bool
	// Client may be nil.
	Client   *http.Client
	Options  wire.Options
	Remedies server.Remedies
}

// Credentials authorize one request.
type Credentials struct {
	APIKey string
	// Bearer sends APIKey as a bearer token, whatever the API.
	Bearer bool
	// Header replaces the request's fields of the same names.
	Header http.Header
}

// server returns the server at baseURL, which gets the API key in keyHeader.
func (e Endpoint) server(baseURL, keyHeader string) *server.Server {
	s := server.New(baseURL, e.Client, func(ctx context.Context) (server.Credentials, error) {
		given, err := e.Credentials(ctx)
		if err != nil {
			return server.Credentials{}, err
		}
		sent := server.Credentials{Header: http.Header{}}
		if keyHeader == asBearer || given.Bearer {
			sent.APIKey = given.APIKey
		} else if given.APIKey != "" {
			sent.Header.Set(keyHeader, given.APIKey)
		}
		maps.Copy(sent.Header, given.Header)
		return sent, nil
	})
	s.SetRemedies(e.Remedies)
	return s
}

// path returns the path of the base URL, without a slash at its end.
func (e Endpoint) path() string {
	u, err := url.Parse(e.BaseURL)
	if err != nil {
		return ""
	}
	return strings.TrimRight(u.Path, "/")
}

// withPath returns the base URL with another path.
func (e Endpoint) withPath(path string) string {
	u, err := url.Parse(e.BaseURL)
	if err != nil {
		return e.BaseURL // The first request says what is wrong with it.
	}
	u.Path = path
	return u.String()
}

// endIn adds a suffix to a path, unless it is there already.
func endIn(path, suffix string) string { return strings.TrimSuffix(path, suffix) + suffix }
