package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

const (
	// renewEarly keeps a token from expiring on its way.
	renewEarly   = 30 * time.Second
	renewTimeout = 30 * time.Second
)

// Credentials are the outcome of a sign-in, with all that it takes to renew them.
type Credentials struct {
	Access  string `json:"access,omitzero"`
	Refresh string `json:"refresh,omitzero"`
	// Expires is in Unix milliseconds; zero for never.
	Expires      int64  `json:"expires,omitzero"`
	ClientID     string `json:"clientId,omitzero"`
	ClientSecret string `json:"clientSecret,omitzero"`
	TokenURL     string `json:"tokenUrl,omitzero"`
	// AuthStyle says where the secret goes: 1 in the body, 2 in a header, 0 if unknown.
	AuthStyle int `json:"authStyle,omitzero"`
	// Scopes are asked for at the next sign-in.
	Scopes []string `json:"scopes,omitempty"`
}

func (c *Credentials) setToken(token *oauth2.Token) {
	c.Access = token.AccessToken
	c.Refresh = cmp.Or(token.RefreshToken, c.Refresh)
	c.Expires = 0
	if !token.Expiry.IsZero() {
		c.Expires = token.Expiry.UnixMilli()
	}
}

func (c *Credentials) needsRenewal(refused string) bool {
	expiring := c.Expires != 0 && time.Until(time.UnixMilli(c.Expires)) < renewEarly
	return c.Refresh != "" && (c.Access == refused || expiring)
}

// Store keeps one server's credentials.
type Store interface {
	Load() (Credentials, error)
	// Update stores the credentials as change leaves them, unless change fails. Updates run one
	// at a time, because a refresh token may be valid only once.
	Update(ctx context.Context, change func(*Credentials) error) error
}

type memoryStore struct {
	mu     sync.Mutex
	stored Credentials
}

func (m *memoryStore) Load() (Credentials, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stored, nil
}

func (m *memoryStore) Update(_ context.Context, change func(*Credentials) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := m.stored
	err := change(&next)
	if err == nil {
		m.stored = next
	}
	return err
}

// token returns the access token, renewed if it is old or has been refused, or "" if there is none to try.
func (a *authorizer) token(ctx context.Context, refused string) (string, error) {
	current, err := a.Store.Load()
	if err == nil && current.needsRenewal(refused) {
		err = a.Store.Update(ctx, func(c *Credentials) (err error) {
			// Another process may have renewed the token meanwhile.
			if c.needsRenewal(refused) {
				err = a.renew(ctx, c)
			}
			current = *c
			return err
		})
	}
	if err != nil || current.Access == refused {
		return "", err
	}
	return current.Access, nil
}

// renew exchanges the refresh token. It finishes even if ctx ends, because the server may
// already have invalidated the old token.
func (a *authorizer) renew(ctx context.Context, c *Credentials) error {
	secret, err := a.secret(ctx)
	if err != nil {
		return err
	}
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, a.httpClient)
	ctx, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	client := oauth2.Config{
		ClientID:     c.ClientID,
		ClientSecret: cmp.Or(c.ClientSecret, secret),
		Endpoint:     oauth2.Endpoint{TokenURL: c.TokenURL, AuthStyle: oauth2.AuthStyle(c.AuthStyle)},
	}
	token, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: c.Refresh}).Token()
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		c.setToken(token)
	case answered && (refusal.Response.StatusCode == http.StatusBadRequest || refusal.Response.StatusCode == http.StatusUnauthorized):
		*c = Credentials{Scopes: c.Scopes}
	default:
		return fmt.Errorf("cannot renew the sign-in: %w", err)
	}
	return nil
}
