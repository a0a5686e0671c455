package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/llm"
)

// LoginOptions settle what /login would ask.
type LoginOptions struct {
	Provider string
	// ByKey and ByAccount choose how to sign in. ByAccount has an effect only if the provider has accounts.
	ByKey, ByAccount bool
	NoBrowser        bool
}

// Login stores credentials for a provider, with or without a session.
func Login(ctx context.Context, host *feature.Host, ui feature.UI, opts LoginOptions) (catalog.Account, error) {
	c := feature.NewCall(ctx, host, ui)
	c.Args = opts.Provider
	account, err := chooseAccount(c, "Sign in to", host.Models.Accounts())
	if err != nil {
		return account, err
	}
	byAccount, err := chooseMethod(c, account, opts)
	if err != nil {
		return account, err
	}
	outcome := "You are signed in to " + account.Name + "."
	if byAccount {
		err = account.SignIn(ctx, SignInUI(c, opts.NoBrowser))
	} else {
		outcome = "The key for " + account.Name + " is stored."
		err = askKey(c, account)
	}
	if err != nil {
		return account, err
	}
	c.UI.Busy("Storing the credentials")
	c.UI.Show(outcome)
	return account, host.Models.Reconnect(ctx, account.ID)
}

// AskToLogin is the command /login. Without a session, it makes the provider's model the default.
func AskToLogin(c *feature.Call) error {
	if !c.InTerminal() {
		return fmt.Errorf("%w; in a shell, there is: pith auth login", feature.ErrNeedsTerminal)
	}
	account, err := Login(c.Context(), c.Host, c.UI, LoginOptions{Provider: c.Args})
	if err != nil {
		return err
	}
	session := c.Session()
	if session == nil {
		return c.SaveDefaultModel(llm.Model{Provider: account.ID, ID: account.DefaultModel()})
	}
	if session.Model().Provider != account.ID {
		c.Showf("To choose one of its models: /model %s/", account.ID)
	}
	return nil
}

// chooseAccount returns the account that the arguments name, or else asks for one.
func chooseAccount(c *feature.Call, title string, accounts []catalog.Account) (catalog.Account, error) {
	if strings.Contains(c.Args, " ") {
		return catalog.Account{}, errors.New("name only the provider: pith asks for a key, so that it is not shown")
	}
	if c.Args != "" {
		return c.Models.Account(c.Context(), c.Args, "")
	}
	if len(accounts) == 0 {
		return catalog.Account{}, errors.New("there is no provider to sign in to; unset PI_DISABLE_CLOUD_PROVIDERS")
	}
	picker := feature.Picker{Title: title, Verb: "choose"}
	for _, account := range accounts {
		traits := []string{account.ID}
		if account.Origin != "" {
			traits = append(traits, "from "+c.Path(account.Origin))
		} else if account.SignInWith != "" && account.NoSignIn == nil {
			traits = append(traits, account.SignInWith+" account or API key")
		}
		picker.Items = append(picker.Items, feature.Item{
			Label:    account.Name,
			Detail:   strings.Join(traits, " · "),
			Keywords: account.ID + " " + account.SignInWith,
			Marked:   account.Origin != "",
		})
	}
	pick, err := c.UI.Pick(c.Context(), picker)
	if err != nil {
		return catalog.Account{}, err
	}
	return accounts[pick.Index], nil
}

// chooseMethod reports whether to sign in with an account, and not with a key. It asks if the options do not say.
func chooseMethod(c *feature.Call, account catalog.Account, opts LoginOptions) (byAccount bool, err error) {
	switch {
	case opts.ByKey || account.SignInWith == "":
		return false, nil
	case account.NoSignIn != nil && !opts.NoBrowser:
		c.UI.Show(account.NoSignIn.Error() + "\nA key works without that.")
		return false, nil
	case opts.ByAccount:
		return true, nil
	}
	signIn := "Sign in with " + account.SignInWith
	answer, err := c.UI.Ask(c.Context(), pith.Question{Title: account.Name, Choices: []string{signIn, "Use an API key"}})
	return answer == signIn, err
}

func askKey(c *feature.Call, account catalog.Account) error {
	key, err := c.UI.Ask(c.Context(), pith.Question{
		Title:  "API key for " + account.Name,
		Secret: true,
		Body:   "Or $VARIABLE, or !COMMAND. It is stored in " + c.Path(c.User.AuthPath()) + ".",
	})
	if err != nil {
		return err
	}
	variables := account.Variables()
	for i, variable := range variables {
		variables[i].Value, err = c.UI.Ask(c.Context(), pith.Question{Title: variable.Name, Text: variable.Value})
		if err != nil {
			return err
		}
	}
	return account.SaveKey(c.Context(), key, variables)
}

// SignInUI lets the user of a command attend to a sign-in in the browser.
func SignInUI(c *feature.Call, noBrowser bool) oauth.UI {
	return oauth.UI{
		Visit: func(address, code string) {
			text := "Sign in on this page:\n"
			if code != "" {
				text = "Enter the code " + code + " on this page:\n"
			}
			c.UI.Show(text + address)
			c.UI.Busy("Waiting for the sign-in")
			if !noBrowser {
				// If no browser opens, the user has the address.
				_ = oauth.OpenPage(c.Env("BROWSER"), address, c.Environ)
			}
		},
		Paste: func(ctx context.Context, problem string) (string, error) {
			defer c.UI.Busy("Waiting for the sign-in")
			text, err := c.UI.Ask(ctx, pith.Question{
				Title: "Waiting for the browser",
				Body:  cmp.Or(problem, "If it is on another machine, it ends on a page that does not load: paste that page's address here."),
			})
			if errors.Is(err, feature.ErrNeedsTerminal) {
				err = io.EOF
			}
			return text, err
		},
	}
}

// Logout removes a provider's stored credentials. It is no error if there are none.
func Logout(ctx context.Context, host *feature.Host, ui feature.UI, provider string) error {
	c := feature.NewCall(ctx, host, ui)
	c.Args = provider
	stored := slices.DeleteFunc(host.Models.Accounts(), func(account catalog.Account) bool { return !account.Stored })
	if provider == "" && len(stored) == 0 {
		c.UI.Show("No credentials are stored.")
		return nil
	}
	account, err := chooseAccount(c, "Sign out of", stored)
	if err != nil {
		return err
	}
	outcome := "Nothing is stored for " + account.Name + "."
	if account.Stored {
		if err := account.Forget(ctx); err != nil {
			return err
		}
		outcome = "The credentials for " + account.Name + " are removed from this machine."
	}
	if account, err := host.Models.Account(ctx, account.ID, ""); err == nil && account.Origin != "" {
		outcome += " Those in " + c.Path(account.Origin) + " still apply."
	}
	c.UI.Show(outcome)
	return host.Models.Reconnect(ctx, account.ID)
}

func logout(c *feature.Call) error { return Logout(c.Context(), c.Host, c.UI, c.Args) }
