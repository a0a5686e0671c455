package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature/accounts"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// CommonFlags holds the flag that most subcommands have. Kong needs the names of embedded types to be exported.
type CommonFlags struct {
	AgentDir string `placeholder:"DIR" help:"Use this folder in place of ~/.pith and Pi's."`
}

// AccountFlags name an account.
type AccountFlags struct {
	ProviderFlags
	Provider string `placeholder:"NAME" help:"The provider."`
	Model    string `placeholder:"PATTERN" help:"A model, which stands for its provider."`
}

type authCommands struct {
	Login            loginCommand       `cmd:"" args:"[PROVIDER]" help:"Sign in, or store an API key."`
	Logout           logoutCommand      `cmd:"" args:"[PROVIDER]" help:"Remove what login has stored."`
	Check            checkAuthCommand   `cmd:"" help:"Print ready, not_ready or invalid, and exit with 0, 1 or 2."`
	PrintAPIKey      printSecretCommand `cmd:"" name:"print-api-key" help:"Print a provider's API key."`
	PrintBearerToken printSecretCommand `cmd:"" help:"Print the token of a sign-in."`
}

// userApp returns an app that has only the user's configuration. A project's files have no say in credentials.
func (c *cli) userApp(ctx context.Context, f CommonFlags) (*app.App, error) {
	return c.newApp(ctx, &flags{AgentDir: f.AgentDir, NoApprove: true}, func(llm.Event) {})
}

// ProviderFlags say where providers come from.
type ProviderFlags struct {
	CommonFlags
	Extension []string `short:"e" sep:"none" placeholder:"SOURCE" help:"Load this extension too, for its providers."`
}

// accountsApp is [cli.userApp] for a command about credentials. The caller closes it.
func (c *cli) accountsApp(ctx context.Context, f ProviderFlags) (*app.App, error) {
	return c.newApp(ctx, &flags{AgentDir: f.AgentDir, Extension: f.Extension, NoApprove: true}, func(llm.Event) {})
}

// addExtensions loads the providers of extensions. One that is broken must not keep the user from signing in to another provider.
func (c *cli) addExtensions(ctx context.Context, a *app.App) {
	if err := piext.LoadProviders(ctx, a.Host); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		c.status.Say("The providers of extensions are missing: " + cause)
	}
}

// findAccount starts Node only if the account may be an extension's, since scripts ask for keys often.
func (c *cli) findAccount(ctx context.Context, a *app.App, f AccountFlags) (catalog.Account, error) {
	account, err := a.Models.Account(ctx, f.Provider, f.Model)
	if err == nil {
		token, _ := a.User.Token(account.ID) // Without a sign-in, the token is empty.
		if token.Extension == "" {
			return account, nil
		}
	}
	c.addExtensions(ctx, a)
	return a.Models.Account(ctx, f.Provider, f.Model)
}

type loginCommand struct {
	ProviderFlags
	Provider  []string `arg:"" optional:"" sep:"none" help:"Without it, pith asks."`
	APIKey    bool     `xor:"way" help:"Store an API key, even if the provider has a sign-in. It is read from standard input."`
	AWS       bool     `xor:"way" help:"For Bedrock, use an AWS profile or AWS's default credentials in place of a key."`
	NoBrowser bool     `xor:"way" help:"Print the address of the sign-in, and open no browser."`
}

func (*loginCommand) Help() string {
	return "Sign in to a provider, or store its API key."
}

// checkArguments refuses a key on the command line, since Kong's error would quote it.
func (*loginCommand) checkArguments(args []string) error {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--api-key=") }) {
		return errors.New("--api-key takes no value here: pith asks for the key, or reads it from standard input")
	}
	return nil
}

func (f *loginCommand) Run(ctx context.Context, c *cli) error {
	a, err := c.accountsApp(ctx, f.ProviderFlags)
	if err != nil {
		return err
	}
	defer a.Close()
	c.addExtensions(ctx, a)
	opts := accounts.LoginOptions{
		Provider:  strings.Join(f.Provider, " "),
		ByKey:     f.APIKey,
		ByAWS:     f.AWS,
		ByAccount: len(f.Provider) > 0 || f.NoBrowser,
		NoBrowser: f.NoBrowser,
	}
	_, err = accounts.Login(ctx, a.Host, c.lines, opts)
	return err
}

type logoutCommand struct {
	ProviderFlags
	Provider string `arg:"" optional:"" help:"Without it, pith asks."`
}

func (*logoutCommand) Help() string {
	return "Remove what pith auth login or /login has stored."
}

func (f *logoutCommand) Run(ctx context.Context, c *cli) error {
	a, err := c.accountsApp(ctx, f.ProviderFlags)
	if err != nil {
		return err
	}
	defer a.Close()
	c.addExtensions(ctx, a)
	return accounts.Logout(ctx, a.Host, c.lines, f.Provider)
}

var errNoAccountNamed = errors.New("name the provider with --provider or --model")

type printSecretCommand struct {
	AccountFlags
	MinExpiry time.Duration `placeholder:"30m" help:"Renew a token that would not last this long."`
}

func (*printSecretCommand) Help() string {
	return "Print a secret on standard output."
}

func (f *printSecretCommand) Run(ctx context.Context, c *cli, parsed *kong.Context) error {
	name := parsed.Selected().Name
	if f.Provider == "" && f.Model == "" {
		return errNoAccountNamed
	}
	a, err := c.accountsApp(ctx, f.ProviderFlags)
	if err != nil {
		return err
	}
	defer a.Close()
	account, err := c.findAccount(ctx, a, f.AccountFlags)
	if err != nil {
		return err
	}
	if err := account.Ready(); err != nil {
		return err
	}
	switch {
	case account.SignedIn && name == "print-api-key":
		return fmt.Errorf("%s has a sign-in, not an API key; use pith auth print-bearer-token", account.ID)
	case !account.SignedIn && name == "print-bearer-token":
		return fmt.Errorf("%s has an API key, not a sign-in; use pith auth print-api-key", account.ID)
	}
	secret, err := account.Secret(ctx, max(f.MinExpiry, 0))
	if err == nil && secret == "" && account.TakesAWS() {
		return fmt.Errorf("%s has AWS credentials, not an API key; aws configure export-credentials prints them", account.ID)
	}
	if err == nil {
		err = c.say(secret)
	}
	return err
}

// authStatus is the outcome of pith auth check, in Pi's form.
type authStatus struct {
	Status      string `json:"status"`
	Provider    string `json:"provider"`
	Reason      string `json:"reason,omitempty"`
	AuthType    string `json:"authType,omitempty"`
	Credentials string `json:"credentials,omitempty"`
}

const statusInvalid = "invalid"

type checkAuthCommand struct {
	AccountFlags
	JSON        bool `help:"Print the outcome as JSON."`
	Credentials bool `help:"Print the key or token too."`
	NoRefresh   bool `help:"Do not renew a token that has expired."`
}

func (*checkAuthCommand) Help() string {
	return "Check that there are credentials, without trying them on the provider."
}

func (f *checkAuthCommand) Run(ctx context.Context, c *cli) error {
	if f.Provider == "" && f.Model == "" {
		return errNoAccountNamed
	}
	v, cause := c.checkCredentials(ctx, f.AccountFlags, f.NoRefresh)
	if !f.Credentials {
		v.Credentials = ""
	}
	line := cmp.Or(v.Credentials, v.Status)
	if f.JSON {
		line = string(jsonio.MustMarshal(v))
	}
	err := c.say(line)
	if v.Status == statusInvalid && ctx.Err() == nil {
		c.status.Say(cause.Error())
		return exitCode(2)
	}
	return errors.Join(cause, err)
}

// checkCredentials returns the state of an account's credentials, and the cause if they are not ready.
func (c *cli) checkCredentials(ctx context.Context, f AccountFlags, noRefresh bool) (authStatus, error) {
	named := cmp.Or(f.Provider, f.Model)
	a, err := c.accountsApp(ctx, f.ProviderFlags)
	if err != nil {
		return authStatus{Status: statusInvalid, Provider: named, Reason: "invalid_state"}, err
	}
	defer a.Close()
	account, err := c.findAccount(ctx, a, f)
	if err != nil {
		return authStatus{Status: "not_ready", Provider: named, Reason: "provider_not_found"}, err
	}
	if err := account.Ready(); err != nil {
		return authStatus{Status: "not_ready", Provider: account.ID, Reason: "credentials_not_configured"}, err
	}

	minLife := time.Duration(0)
	if noRefresh {
		minLife = catalog.AsItIs
	}
	secret, err := account.Secret(ctx, minLife)
	if err != nil {
		return authStatus{Status: statusInvalid, Provider: account.ID, Reason: "invalid_state"}, err
	}
	ready := authStatus{Status: "ready", Provider: account.ID, AuthType: "api_key", Credentials: secret}
	if account.SignedIn {
		ready.AuthType = "oauth"
	}
	return ready, nil
}
