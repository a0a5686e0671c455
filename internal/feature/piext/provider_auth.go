package piext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/llm"
)

// renewalTime bounds the renewal of a token. Other piths wait a minute for the lock that is held meanwhile.
const renewalTime = 45 * time.Second

// credential is an entry of auth.json as it crosses the pipe.
type credential struct {
	// Type is "oauth" or "api_key".
	Type string `json:"type"`

	Access  string `json:"access,omitzero"`
	Refresh string `json:"refresh,omitzero"`
	Expires int64  `json:"expires,omitzero"`
	// Others is an object with the fields that the extension has added to a token.
	Others json.RawMessage `json:"others,omitzero"`

	Key       string            `json:"key,omitzero"`
	Variables map[string]string `json:"env,omitempty"`
}

func credentialOf(token config.Token) *credential {
	c := &credential{Type: "oauth", Access: token.Access, Refresh: token.Refresh, Expires: token.Expires}
	if token.Extension != "" {
		c.Others = json.RawMessage(token.Extension)
	}
	return c
}

func (c credential) token() config.Token {
	return config.Token{Access: c.Access, Refresh: c.Refresh, Expires: c.Expires, Extension: string(c.Others)}
}

// storedCredential returns what auth.json has for a provider, or nil. It renews no token.
func (b *bridge) storedCredential(ctx context.Context, name modelName) (*credential, error) {
	stored := b.host.User.Credential(name.Provider)
	if stored.SignedIn {
		token, err := b.host.User.Token(name.Provider)
		return credentialOf(token), err
	}
	if stored.Key.IsZero() && len(stored.Variables) == 0 {
		return nil, nil //nolint:nilnil // The answer says that there is none.
	}
	key, err := stored.Key.Resolve(ctx)
	return &credential{Type: "api_key", Key: key, Variables: stored.Variables}, err
}

// providerAuth has the functions of a [catalog.Custom] that deal with credentials.
type providerAuth struct {
	*bridge
	id string
}

func (a providerAuth) signIn(ctx context.Context, ui oauth.UI) (config.Token, error) {
	obtained, err := a.login(ctx, "oauth", ui)
	return obtained.token(), err
}

func (a providerAuth) askKey(ctx context.Context, ui oauth.UI) (key string, variables map[string]string, err error) {
	obtained, err := a.login(ctx, "api_key", ui)
	return obtained.Key, obtained.Variables, err
}

func (a providerAuth) renew(ctx context.Context, old config.Token) (config.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, renewalTime)
	defer cancel()
	var renewed credential
	params := object{"provider": a.id, "credential": credentialOf(old)}
	err := a.callProviders(ctx, request{method: "renewToken", params: params, result: &renewed})
	if err != nil && (ctx.Err() != nil || strings.Contains(err.Error(), "fetch failed")) {
		// The sign-in may well be good, so this is tried again.
		err = &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf("cannot renew the sign-in to %s: %v", a.id, err)}
	}
	return renewed.token(), err
}

func (a providerAuth) authorize(ctx context.Context, key string, signedIn bool) (string, http.Header, error) {
	var given *credential
	if signedIn {
		token, err := a.host.User.Token(a.id)
		if err != nil {
			return "", nil, err
		}
		given = credentialOf(token)
	} else if variables := a.host.User.Credential(a.id).Variables; key != "" || len(variables) > 0 {
		given = &credential{Type: "api_key", Key: key, Variables: variables}
	}
	var auth *struct {
		Key     string             `json:"apiKey"`
		Headers map[string]*string `json:"headers"`
	}
	err := a.callProviders(ctx, request{method: "authorize", params: object{"provider": a.id, "credential": given}, result: &auth})
	if err != nil {
		return "", nil, fmt.Errorf("the extension cannot authorize a request to %s: %w", a.id, err)
	}
	if auth == nil {
		return "", nil, errors.New("there are no credentials for " + a.id + ": run pith auth login " + a.id)
	}
	config.NoteUse(a.id, "key", auth.Key)
	header := http.Header{}
	for name, value := range auth.Headers {
		if value != nil {
			header.Set(name, *value)
			config.NoteUse(a.id, name, *value)
		}
	}
	return auth.Key, header, nil
}
