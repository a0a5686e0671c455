package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/models/oauth"
)

// Account is a provider that one can have credentials for, as it was when it was looked up.
type Account struct {
	ID, Name string
	// Origin names the file or variable that the credentials come from; it is empty if there are none.
	Origin string
	// Stored says that there is something for [Account.Forget] to remove.
	Stored bool
	// SignedIn says that the credentials are an OAuth token.
	SignedIn bool
	// SignInWith names the account that [Account.SignIn] takes; it is empty if there are only keys.
	SignInWith string
	// NoSignIn says what that sign-in lacks, if anything.
	NoSignIn error
	// NoKey says that the sign-in is the only way in, and AsksForKey that [Account.AskKey] takes the place of pith's question.
	NoKey, AsksForKey bool

	catalog *Catalog
	source  *source
}

// Accounts returns the cloud providers, and then the user's own that are configured.
func (c *Catalog) Accounts() []Account {
	c.mu.Lock()
	defer c.mu.Unlock()
	var accounts []Account
	for _, s := range slices.Concat(c.allClouds(), c.sources) {
		if s.Cloud != nil || s.Name != "" {
			accounts = append(accounts, c.account(s))
		}
	}
	return accounts
}

// Account returns one of [Catalog.Accounts]. The error does not quote an id that
// pith does not know, which may be a key in the wrong place.
func (c *Catalog) Account(id string) (Account, error) {
	var ids []string
	for _, account := range c.Accounts() {
		ids = append(ids, account.ID)
		if strings.EqualFold(account.ID, id) {
			return account, nil
		}
	}
	if cloud.Find(id) != nil || cloud.Lacking(id) != "" {
		return Account{}, c.errNoProvider(id)
	}
	if guess := spelling.Nearest(id, ids); guess != "" {
		return Account{}, fmt.Errorf("there is no such provider. Did you mean %s?", guess)
	}
	return Account{}, errors.New("there is no such provider; leave its name out, and choose from the list")
}

// AccountOf returns the account of the model that a pattern names, as for [Catalog.Match].
func (c *Catalog) AccountOf(ctx context.Context, provider, pattern string) (Account, error) {
	if id, _, ok := strings.Cut(pattern, "/"); ok && provider == "" {
		provider = id
	}
	if account, err := c.Account(provider); err == nil || pattern == "" {
		return account, err
	}
	choice, err := c.Match(ctx, "", pattern)
	if err != nil {
		return Account{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.account(choice.source), nil
}

func (c *Catalog) account(s *source) Account {
	a := Account{
		ID:       s.ID,
		Name:     s.Name,
		Stored:   c.User.Credential(s.ID).Ours,
		SignedIn: s.signedIn,
		catalog:  c,
		source:   s,
	}
	if !s.APIKey.IsZero() {
		a.Origin = cmp.Or(s.APIKey.Origin, "the environment")
	}
	if custom := s.custom; custom != nil {
		a.AsksForKey = custom.AskKey != nil
		if s.lacksKey() {
			a.Origin = ""
		} else if custom.ResolvesKey {
			a.Origin = cmp.Or(a.Origin, "the extension")
		}
		if custom.signsIn() {
			a.SignInWith = custom.SignInWith
			a.NoKey = custom.NoKey && s.Cloud == nil
			return a
		}
	}
	client := c.oauthClient(s.ID)
	a.SignInWith = client.Account
	if client.Account != "" && client.NeedsClientID() {
		a.NoSignIn = fmt.Errorf(`%s offers no client id to other programs, so a sign-in needs that of an app of your own. `+
			`Put it in %s: {"signIn": {%q: {"clientId": "..."}}}`,
			client.Account, filepath.Join(c.User.Dir, "settings.json"), s.ID)
	}
	return a
}

func (c *Catalog) oauthClient(providerID string) oauth.Client {
	p, _ := oauth.For(providerID)
	own := c.User.Settings().SignIn[providerID]
	p.Server = cmp.Or(own.Server, p.Server)
	p.Scope = cmp.Or(own.Scope, p.Scope)
	if own.ClientID != "" {
		p.ClientID = own.ClientID
		p.Registers = false
	}
	return oauth.Client{Provider: p, HTTP: c.Client}
}

// Variable is a value that a provider's address is made of.
type Variable struct{ Name, Value string }

// Variables returns what to store with a key, with the values that are in force.
func (a Account) Variables() []Variable {
	s := a.source
	if s.Cloud == nil || s.BaseURL != "" {
		return nil
	}
	names := s.Cloud.Variables()
	if s.ID == cloud.Azure && s.env("AZURE_OPENAI_BASE_URL") != "" {
		names = []string{"AZURE_OPENAI_BASE_URL"}
	}
	var variables []Variable
	for _, name := range names {
		variables = append(variables, Variable{name, cloud.Value(s.env, name)})
	}
	return variables
}

// SaveKey stores an API key, a $VARIABLE or a !command, and puts it to use.
func (a Account) SaveKey(ctx context.Context, key string, variables []Variable) error {
	values := map[string]string{}
	for _, v := range variables {
		values[v.Name] = strings.TrimSpace(v.Value)
	}
	if len(values) > 0 {
		if err := a.source.Cloud.Check(func(name string) string { return values[name] }); err != nil {
			return fmt.Errorf("nothing is stored: %w", err)
		}
	}
	if err := a.catalog.User.SaveKey(ctx, a.ID, key, values); err != nil {
		return fmt.Errorf("nothing is stored: %w", err)
	}
	return a.reloadKey()
}

// SignIn gets a token, stores it, and puts it to use.
func (a Account) SignIn(ctx context.Context, ui oauth.UI) (err error) {
	user := a.catalog.User
	client := a.catalog.oauthClient(a.ID)
	if err := cmp.Or(a.NoSignIn, user.CheckStorable(a.ID)); err != nil {
		return err
	}
	if client.Registers {
		if earlier, err := user.Token(a.ID); err == nil {
			client.Registered = earlier.ClientID
		}
		client.HostID, err = user.HostID(ctx)
		if err != nil {
			return err
		}
	}
	signIn := client.SignIn
	if a.source.custom.signsIn() {
		signIn = a.source.custom.SignIn
	}
	token, err := signIn(ctx, ui)
	if err == nil {
		err = user.SaveToken(context.WithoutCancel(ctx), a.ID, token)
	}
	if err != nil {
		return fmt.Errorf("cannot sign in to %s: %w", a.ID, err)
	}
	return a.reloadKey()
}

// AskKey has the provider's extension ask for a key, stores that, and puts it to use.
func (a Account) AskKey(ctx context.Context, ui oauth.UI) error {
	key, variables, err := a.source.custom.AskKey(ctx, ui)
	switch {
	case err != nil:
	case key == "":
		err = a.catalog.User.SaveVariables(ctx, a.ID, variables)
	default:
		err = a.catalog.User.SaveKey(ctx, a.ID, key, variables)
	}
	if err != nil {
		return fmt.Errorf("nothing is stored: %w", err)
	}
	return a.reloadKey()
}

// Unavailable is as [Entry.Unavailable].
func (a Account) Unavailable() error { return a.source.unavailable() }

// Credentials returns the key and the headers that all of the provider's models have.
func (a Account) Credentials(ctx context.Context) (string, http.Header, error) {
	if err := a.Unavailable(); err != nil {
		return "", nil, err
	}
	resolved, err := a.source.resolve(ctx, a.source.Headers)
	return resolved.APIKey, resolved.Header, err
}

// Forget removes the stored credentials.
func (a Account) Forget(ctx context.Context) error {
	if err := a.catalog.User.Forget(ctx, a.ID); err != nil {
		return err
	}
	return a.reloadKey()
}

// reloadKey applies a change of auth.json. Open clients get the new key. A cloud provider's models are read again, since they and
// their address depend on the key.
func (a Account) reloadKey() error {
	c := a.catalog
	s := a.source
	providers, _, err := c.User.Providers(c.Registered.Configs)
	if err != nil {
		return err
	}
	var configured config.Provider
	if i := slices.IndexFunc(providers, func(p config.Provider) bool { return p.ID == s.ID }); i >= 0 {
		configured = providers[i]
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loadKey(s, configured)
	if s.Cloud != nil {
		s.entries = nil
		s.loaded = false
	}
	return nil
}

// Ready says what keeps the provider's models from being used, without resolving its key.
func (a Account) Ready() error {
	switch {
	case a.Origin == "":
		return a.source.errNoKey()
	case a.source.Cloud != nil:
		return a.source.notReady()
	}
	return nil
}

// DefaultModel returns the id of the model to start with, or "" if that takes asking a server.
func (a Account) DefaultModel() string {
	a.catalog.mu.Lock()
	defer a.catalog.mu.Unlock()
	if a.source.Cloud != nil {
		a.catalog.offered(a.source)
	}
	if entry := firstOf(a.source.entries); entry != nil {
		return entry.model.ID
	}
	return ""
}

// AsItIs is the minLife that leaves a token alone, even one that has expired.
const AsItIs time.Duration = -1

// Secret returns the key or the token. A token is renewed if it would not last for minLife.
// For AWS credentials it returns "", once it has found them.
func (a Account) Secret(ctx context.Context, minLife time.Duration) (string, error) {
	user := a.catalog.User
	if a.source.custom.authorizes(a.SignedIn) && minLife != AsItIs {
		return a.customSecret(ctx, minLife)
	}
	if !a.SignedIn {
		if _, err := a.source.awsCredentials(ctx); err != nil {
			return "", err
		}
		return a.source.APIKey.Resolve(ctx)
	}
	if minLife != AsItIs {
		if _, err := a.catalog.accessToken(ctx, a.ID, max(minLife, renewalMargin)); err != nil {
			return "", err
		}
	}
	token, err := user.Token(a.ID)
	if err == nil && minLife != AsItIs && !token.Lasts(minLife) {
		return "", fmt.Errorf("%s gives no token that lasts for %v; ask for less", a.ID, minLife)
	}
	return token.Access, err
}

// customSecret is [Account.Secret] for a provider whose extension makes the key.
func (a Account) customSecret(ctx context.Context, minLife time.Duration) (string, error) {
	if a.SignedIn {
		if _, err := a.catalog.accessToken(ctx, a.ID, minLife); err != nil {
			return "", err
		}
	}
	key, _, err := a.Credentials(ctx)
	return key, err
}
