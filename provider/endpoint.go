package provider

import (
	"context"
	"net/http"

	"github.com/pith/pith/internal/provider/bedrock"
	"github.com/pith/pith/internal/provider/clients"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
)

// Endpoint says where a model server is and how to authorize a request to it.
type Endpoint struct {
	// BaseURL is where the API starts, such as "http://127.0.0.1:8080/v1" or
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
	// AWS, if not nil, is called before each request to Bedrock that has no API key,
	// perhaps from several goroutines. The request is signed with what it returns.
	AWS func(context.Context) (AWSCredentials, error)
}

// AWSCredentials are those of an AWS identity. SessionToken is empty unless they are temporary.
type AWSCredentials struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	// Region is needed only if neither the base URL nor the model's ARN names one.
	Region string
}

// Credentials authorize one request.
type Credentials struct {
	APIKey string
	// Bearer sends APIKey as "Authorization: Bearer" whatever the API, as an
	// OAuth token must be.
	Bearer bool
	Header http.Header
}

// internal returns the endpoint in the form that the clients take.
func (e Endpoint) internal() clients.Endpoint {
	return clients.Endpoint{
		BaseURL:     e.BaseURL,
		Credentials: e.resolve,
		Sign:        bedrock.SignWith(e.resolveAWS),
		Client:      e.Client,
		Options:     wire.Options{LongCache: e.LongCache, Deployments: e.Deployments},
		Remedies:    server.LibraryRemedies(),
	}
}

func (e Endpoint) resolveAWS(ctx context.Context) (bedrock.Credentials, error) {
	if e.AWS == nil {
		return bedrock.Credentials{}, nil
	}
	given, err := e.AWS(ctx)
	return bedrock.Credentials(given), err
}

// resolve merges the fixed key and header with those that Credentials returns.
func (e Endpoint) resolve(ctx context.Context) (clients.Credentials, error) {
	given := Credentials{APIKey: e.APIKey}
	if e.Credentials != nil {
		var err error
		given, err = e.Credentials(ctx)
		if err != nil {
			return clients.Credentials{}, err
		}
	}
	header := http.Header{}
	for _, added := range []http.Header{e.Header, given.Header} {
		for name, values := range added {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	return clients.Credentials{APIKey: given.APIKey, Bearer: given.Bearer, Header: header}, nil
}
