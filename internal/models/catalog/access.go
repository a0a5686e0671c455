package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/models/awschain"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/internal/provider/clients"
	"github.com/pith/pith/internal/provider/server"
)

const (
	// renewalMargin keeps a request from starting with a token that is about to expire.
	renewalMargin = 3 * time.Minute
	// gcloudToken is the command that prints Google's token.
	gcloudToken = "gcloud auth application-default print-access-token"
	// gcloudLifetime is how long such a token is reused. It lasts for an hour.
	gcloudLifetime = 20 * time.Minute
)

// access says where a provider's key came from.
type access struct {
	// env has the variables that are stored with the key, which override those of the process.
	env config.Env
	// signedIn says that the key is an OAuth token, and ambient that it is Google's Application Default Credentials.
	signedIn, ambient bool
	// onRequest says that the key may be meant for another program, so that the
	// provider is used only when it is named.
	onRequest bool
	// aws is set if requests are signed with AWS credentials, in place of a key.
	aws *awschain.Chain
}

// loadKey gives s its key: from auth.json, or else from models.json, or else from the environment.
func (c *Catalog) loadKey(s *source, configured config.Provider) {
	stored := c.User.Credential(s.ID)
	key := configured.APIKey
	bearer := configured.Bearer
	how := access{env: stored.Env}
	switch {
	case stored.SignedIn:
		key = config.SecretFunc(c.User.AuthPath(), func(ctx context.Context) (string, error) {
			return c.accessToken(ctx, s.ID, renewalMargin)
		})
		bearer = bearer || !s.custom.signsIn() // An extension turns its token into a key.
		how.signedIn = true
	case !key.IsZero():
	case !stored.Key.IsZero() || s.Cloud == nil:
		key = stored.Key
	case how.env(s.Cloud.KeyVar) != "":
		key = config.VariableSecret(how.env, s.Cloud.KeyVar)
		how.onRequest = s.Cloud.SharedVar
	case how.env(s.Cloud.BearerVar) != "":
		key = config.VariableSecret(how.env, s.Cloud.BearerVar)
		bearer = true
		how.onRequest = true
	case s.ID == cloud.Vertex && cloud.Value(how.env, "GOOGLE_CLOUD_PROJECT") != "" && how.env("GOOGLE_CLOUD_LOCATION") != "":
		key = config.CommandSecret(gcloudToken, gcloudLifetime)
		bearer = true
		how.ambient = true
		how.onRequest = true
	}
	s.setKey(key, bearer || s.ID == cloud.Copilot, how)
	c.useAWS(s)
}

func (s *source) setKey(key config.Secret, bearer bool, how access) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.APIKey = key
	s.Bearer = bearer
	s.access = how
}

// keyFlag is the origin of [Options.APIKey].
const keyFlag = "--api-key"

// assignAPIKey gives [Options.APIKey] to one provider, so that no other sees it.
func (c *Catalog) assignAPIKey(s *source) {
	if c.APIKey != "" && s != nil && cmp.Or(c.KeyOwner, s.ID) == s.ID {
		key := config.LiteralSecret(c.APIKey)
		key.Origin = keyFlag
		c.APIKey = ""
		c.KeyOwner = s.ID
		keepsBearer := s.Bearer && !s.signedIn && !s.onRequest
		s.setKey(key, keepsBearer || s.ID == cloud.Copilot, access{env: s.env})
	}
}

// resolve returns the credentials for one request.
func (s *source) resolve(ctx context.Context, headers map[string]config.Secret) (clients.Credentials, error) {
	s.mu.Lock()
	secret := s.APIKey
	bearer := s.Bearer
	signedIn := s.signedIn
	s.mu.Unlock()
	signedOut := secret.IsZero() && s.Cloud != nil
	if signedOut && s.BaseURL == "" && len(s.Models) == 0 || s.custom != nil && s.lacksKey() {
		return clients.Credentials{}, s.errNoKey()
	}
	key, err := secret.Resolve(ctx)
	header := http.Header{}
	if err == nil && s.custom.authorizes(signedIn) {
		key, header, err = s.custom.Authorize(ctx, key, signedIn)
		if err != nil {
			return clients.Credentials{}, err
		}
	}
	credentials := clients.Credentials{APIKey: key, Bearer: bearer, Header: header}
	if s.Cloud != nil && s.Cloud.KeyHeader != "" && key != "" {
		credentials.Header.Set(s.Cloud.KeyHeader, "Bearer "+key)
		credentials.APIKey = ""
	}
	for name, secret := range headers {
		value, headerErr := secret.Resolve(ctx)
		credentials.Header.Set(name, value)
		err = errors.Join(err, headerErr)
	}
	return credentials, err
}

// credentials is resolve for a server that takes its key as a bearer token.
func (s *source) credentials(headers map[string]config.Secret) func(context.Context) (server.Credentials, error) {
	return func(ctx context.Context) (server.Credentials, error) {
		resolved, err := s.resolve(ctx, headers)
		return server.Credentials{APIKey: resolved.APIKey, Header: resolved.Header}, err
	}
}

// accessToken returns a token, renewed if it would not last for margin.
func (c *Catalog) accessToken(ctx context.Context, providerID string, margin time.Duration) (string, error) {
	old, err := c.User.Token(providerID)
	renew := c.oauthClient(providerID).Renew
	if custom := c.Registered.Custom[providerID]; custom.signsIn() {
		renew = custom.Renew
	} else if old.Extension != "" {
		// The extension may have sent the provider's requests elsewhere, so this token is not for the usual address.
		return "", fmt.Errorf("the sign-in to %s was made by an extension that is not loaded; load it, or run pith auth logout %[1]s", providerID)
	}
	if err == nil && !old.Lasts(margin) {
		var renewed config.Token
		renewed, err = c.User.RenewToken(ctx, providerID, old, func() (config.Token, error) {
			// Once the server has the request, the old token may be spent: the answer must not be lost.
			return renew(context.WithoutCancel(ctx), old)
		})
		if err == nil {
			return renewed.Access, nil
		}
	}
	switch {
	case err == nil, old.Access != "" && old.Lasts(0) && !errors.Is(err, config.ErrSignedOut):
		return old.Access, nil
	case oauth.IsTransient(err), ctx.Err() != nil:
		return "", err
	}
	return "", fmt.Errorf("cannot renew the sign-in to %s (%w); run /login %[1]s, or pith auth login %[1]s", providerID, err)
}
