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
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/accounts"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// AuthFlags are those of every auth command. The parser needs the names of embedded types exported.
type AuthFlags struct {
	AgentDir string `placeholder:"DIR" help:"Use this folder in place of ~/.pith and Pi's."`
}

// AccountFlags name an account.
type AccountFlags struct {
	AuthFlags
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

// authApp reads none of the project's files: they have no say in credentials.
func (c *cli) authApp(ctx context.Context, f AuthFlags) (*app.App, error) {
	return c.newApp(ctx, &flags{AgentDir: f.AgentDir, NoApprove: true}, func(llm.Event) {})
}

type loginCommand struct {
	AuthFlags
	Provider  []string `arg:"" optional:"" sep:"none" help:"Without it, pith asks."`
	APIKey    bool     `xor:"way" help:"Store an API key, even if the provider has a sign-in. It is read from standard input."`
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
	a, err := c.authApp(ctx, f.AuthFlags)
	if err != nil {
		return err
	}
	opts := accounts.LoginOptions{
		Provider:  strings.Join(f.Provider, " "),
		ByKey:     f.APIKey,
		ByAccount: len(f.Provider) > 0 || f.NoBrowser,
		NoBrowser: f.NoBrowser,
	}
	_, err = accounts.Login(ctx, a.Host, c.lines, opts)
	return err
}

type logoutCommand struct {
	AuthFlags
	Provider string `arg:"" optional:"" help:"Without it, pith asks."`
}

func (*logoutCommand) Help() string {
	return "Remove what pith auth login or /login has stored."
}

func (f *logoutCommand) Run(ctx context.Context, c *cli) error {
	a, err := c.authApp(ctx, f.AuthFlags)
	if err != nil {
		return err
	}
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
	a, err := c.authApp(ctx, f.AuthFlags)
	if err != nil {
		return err
	}
	account, err := a.Models.Account(ctx, f.Provider, f.Model)
	if err != nil {
		return err
	}
	switch err := account.Ready(); {
	case err != nil:
		return err
	case account.SignedIn && name == "print-api-key":
		return fmt.Errorf("%s has a sign-in, not an API key; use pith auth print-bearer-token", account.ID)
	case !account.SignedIn && name == "print-bearer-token":
		return fmt.Errorf("%s has an API key, not a sign-in; use pith auth print-api-key", account.ID)
	}
	secret, err := account.Secret(ctx, max(f.MinExpiry, 0))
	if err == nil {
		_, err = fmt.Fprintln(c.stdout, plain.Text(secret))
	}
	return err
}

// verdict is the outcome of pith auth check, in Pi's form.
type verdict struct {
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
	v, cause := c.judge(ctx, f.AccountFlags, f.NoRefresh)
	if !f.Credentials {
		v.Credentials = ""
	}
	line := cmp.Or(v.Credentials, v.Status)
	if f.JSON {
		line = string(jsonio.MustMarshal(v))
	}
	_, err := fmt.Fprintln(c.stdout, plain.Text(line))
	if v.Status == statusInvalid && ctx.Err() == nil {
		c.status.Say(cause.Error())
		return exitCode(2)
	}
	return errors.Join(cause, err)
}

func (c *cli) judge(ctx context.Context, f AccountFlags, noRefresh bool) (v verdict, cause error) {
	v = verdict{Status: statusInvalid, Provider: cmp.Or(f.Provider, f.Model), Reason: "invalid_state"}
	a, err := c.authApp(ctx, f.AuthFlags)
	if err != nil {
		return v, err
	}
	var account catalog.Account
	account, err = a.Models.Account(ctx, f.Provider, f.Model)
	if err != nil {
		return verdict{Status: "not_ready", Provider: v.Provider, Reason: "provider_not_found"}, err
	}
	v.Provider = account.ID
	if account.Ready() != nil {
		return verdict{Status: "not_ready", Provider: v.Provider, Reason: "credentials_not_configured"}, account.Ready()
	}
	ready := verdict{Status: "ready", Provider: account.ID, AuthType: "api_key"}
	minLife := time.Duration(0)
	if account.SignedIn {
		ready.AuthType = "oauth"
	}
	if noRefresh {
		minLife = catalog.AsItIs
	}
	ready.Credentials, err = account.Secret(ctx, minLife)
	if err != nil {
		return v, err
	}
	return ready, nil
}
