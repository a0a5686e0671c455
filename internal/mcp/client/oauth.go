package client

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

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// ErrSignIn is the error for a server that wants a sign-in, where none can be made unasked.
var ErrSignIn = errors.New("it needs a sign-in")

// OAuth says how to sign in. Without a ClientID or a ClientMetadataURL, pith registers itself.
type OAuth struct {
	ClientID          string
	ClientSecret      func(context.Context) (string, error)
	ClientMetadataURL string
	ClientName        string
	// Scopes are asked for in place of those that the server advertises.
	Scopes []string
	// Store is nil to keep the credentials in memory.
	Store Store
	// Browser, if set, signs in whenever the server asks.
	Browser *Browser
}

// Browser is the user's side of a sign-in.
type Browser struct {
	RedirectURL string
	// Visit sends the user to a page, and returns the query with which they came back.
	Visit func(ctx context.Context, page string) (url.Values, error)
}

// authorizer holds the tokens for one server.
type authorizer struct {
	OAuth
	url        string
	httpClient *http.Client
	clock      *clock
	// signingIn makes requests that are refused at the same time share one sign-in.
	signingIn sync.Mutex
}

func newAuthorizer(config OAuth, url string, httpClient *http.Client, clock *clock) *authorizer {
	if config.Store == nil {
		config.Store = new(memoryStore)
	}
	return &authorizer{OAuth: config, url: url, httpClient: httpClient, clock: clock}
}

// isChallenge reports whether a response asks for a sign-in, or for one with more scopes.
func isChallenge(resp *http.Response) bool {
	if resp.StatusCode == http.StatusForbidden {
		return challengeParameter(resp, "error") == "insufficient_scope"
	}
	return resp.StatusCode == http.StatusUnauthorized
}

func challengeParameter(resp *http.Response, name string) string {
	// A header that cannot be parsed counts as having no challenge.
	parsed, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate"))
	for _, challenge := range parsed {
		if challenge.Scheme == "bearer" && challenge.Params[name] != "" {
			return challenge.Params[name]
		}
	}
	return ""
}

// answerChallenge returns a new token after the server has refused one. It signs in, unless
// another request has just done so.
func (a *authorizer) answerChallenge(ctx context.Context, challenge *http.Response, refused string) (string, error) {
	a.signingIn.Lock()
	defer a.signingIn.Unlock()
	token, err := a.token(ctx, "")
	if err != nil || (token != "" && token != refused) {
		return token, err
	}
	// The server wants more scopes, which the next sign-in must ask for.
	if challenge.StatusCode == http.StatusForbidden {
		err := a.Store.Update(ctx, func(c *Credentials) error {
			c.Scopes = union(c.Scopes, strings.Fields(challengeParameter(challenge, "scope")))
			return nil
		})
		if err != nil {
			return "", err
		}
	}
	if a.Browser == nil {
		return "", &statusError{code: challenge.StatusCode, cause: ErrSignIn}
	}
	if err := a.signIn(ctx, challenge, *a.Browser); err != nil {
		return "", fmt.Errorf("%w, which failed: %w", ErrSignIn, err)
	}
	return a.token(ctx, "")
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (a *authorizer) secret(ctx context.Context) (string, error) {
	if a.ClientSecret == nil {
		return "", nil
	}
	return a.ClientSecret(ctx)
}

func (a *authorizer) signIn(ctx context.Context, challenge *http.Response, browser Browser) error {
	resume := a.clock.pause()
	defer resume()
	before, err := a.Store.Load()
	if err != nil {
		return err
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              browser.RedirectURL,
		Client:                   a.httpClient,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		AuthorizationCodeFetcher: browser.fetchCode,
		ScopeFilter: func(advertised []string) []string {
			if len(a.Scopes) > 0 {
				advertised = a.Scopes
			}
			return union(advertised, before.Scopes)
		},
		NewTokenSource: func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), a.save(ctx, client, token)
		},
	}
	if err := a.setClientIdentity(ctx, config); err != nil {
		return err
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, nil)
	if err != nil {
		return err
	}
	err = handler.Authorize(ctx, req, &http.Response{
		StatusCode: challenge.StatusCode,
		Header:     challenge.Header,
		Body:       http.NoBody,
	})
	// Only the first line of this error is shown, since the rest may be a whole web page.
	if err != nil && strings.HasPrefix(err.Error(), "failed to register client") {
		line, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("%.200s. If it has a sign-in at all, it needs the id of a client that is registered already", line)
	}
	return err
}

// save stores the outcome of a sign-in.
func (a *authorizer) save(ctx context.Context, client *oauth2.Config, token *oauth2.Token) error {
	return a.Store.Update(ctx, func(c *Credentials) error {
		*c = Credentials{
			ClientID:  client.ClientID,
			TokenURL:  client.Endpoint.TokenURL,
			AuthStyle: int(client.Endpoint.AuthStyle),
			Scopes:    client.Scopes,
		}
		c.setToken(token)
		if a.ClientID == "" { // A secret from the configuration is not copied into the store.
			c.ClientSecret = client.ClientSecret
		}
		return nil
	})
}

// setClientIdentity says who the client is: one that is registered already, or one that registers itself.
func (a *authorizer) setClientIdentity(ctx context.Context, config *auth.AuthorizationCodeHandlerConfig) error {
	if a.ClientID != "" {
		secret, err := a.secret(ctx)
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: a.ClientID}
		if secret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
		}
		return err
	}
	if a.ClientMetadataURL != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: a.ClientMetadataURL}
	}
	config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
		ClientName:              cmp.Or(a.ClientName, "pith"),
		RedirectURIs:            []string{config.RedirectURL},
		TokenEndpointAuthMethod: "none",
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		ResponseTypes:           []string{"code"},
	}}
	return nil
}

func (b Browser) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	query, err := b.Visit(ctx, args.URL)
	if err != nil {
		return nil, err
	}
	if query.Has("error") {
		return nil, fmt.Errorf("the server answered: %.300s", cmp.Or(query.Get("error_description"), query.Get("error")))
	}
	return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
}

// SignIn gets new credentials, whether or not the server insists, and connects with them.
func (c *Client) SignIn(ctx context.Context, browser Browser) error {
	if c.auth == nil {
		return errors.New("it has no sign-in: that is for servers with a URL and no Authorization header")
	}
	challenge, err := c.challenge(ctx) //nolint:bodyclose // it has none
	if err == nil {
		err = c.auth.signIn(ctx, challenge, browser)
	}
	if err != nil {
		return rootCause(err)
	}
	c.Restart()
	return nil
}

// challenge sends a request without a token, because the refusal says where to sign in.
func (c *Client) challenge(ctx context.Context) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	method := http.MethodPost
	if c.config.SSE {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, c.config.URL, strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"ping"}`))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	resp, err := newRoundTripper(c, nil, c.config.SSE).send(req, "")
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusUnauthorized, Header: resp.Header}, resp.Body.Close()
}

// SignedOut ends a connection that was made with credentials which are gone from the store.
func (c *Client) SignedOut() {
	state, _ := c.State()
	if state != Idle && c.auth != nil {
		c.Restart()
	}
}
