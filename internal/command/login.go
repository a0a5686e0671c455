package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/llm"
)

// LoginOptions settle what /login would ask.
type LoginOptions struct {
	Provider string
	// ByKey and ByAccount choose the way in; the account is taken only if the provider has one.
	ByKey, ByAccount bool
	NoBrowser        bool
}

// Login stores credentials for a provider, with or without a session.
func Login(ctx context.Context, a *app.App, ui UI, opts LoginOptions) (catalog.Account, error) {
	c := &call{ctx: ctx, app: a, ui: ui, args: opts.Provider}
	account, err := c.chooseAccount("Sign in to", a.Accounts())
	if err != nil {
		return account, err
	}
	byAccount, err := c.chooseWay(account, opts)
	if err != nil {
		return account, err
	}
	outcome := "You are signed in to " + account.Name + "."
	if byAccount {
		err = account.SignIn(ctx, c.signInUI(opts.NoBrowser))
	} else {
		outcome = "The key for " + account.Name + " is stored."
		err = c.askKey(account)
	}
	if err != nil {
		return account, err
	}
	c.ui.Busy("Storing the credentials")
	c.ui.Show(outcome)
	return account, a.Reconnect(ctx, account.ID)
}

// login is the command. Without a session, it makes the provider's model the default.
func (c *call) login() error {
	if _, ok := c.ui.(Terminal); !ok {
		return fmt.Errorf("%w; in a shell, there is: pith auth login", errNeedsTerminal)
	}
	account, err := Login(c.ctx, c.app, c.ui, LoginOptions{Provider: c.args})
	if err != nil {
		return err
	}
	if session := c.app.Session(); session == nil {
		return c.makeDefault(llm.Model{Provider: account.ID, ID: account.DefaultModel()})
	} else if session.Model().Provider != account.ID {
		c.showf("To choose one of its models: /model %s/", account.ID)
	}
	return nil
}

// chooseAccount takes the one that the arguments name, or else asks.
func (c *call) chooseAccount(title string, accounts []catalog.Account) (catalog.Account, error) {
	if strings.Contains(c.args, " ") {
		return catalog.Account{}, errors.New("name only the provider: pith asks for a key, so that it is not shown")
	}
	if c.args != "" {
		return c.app.Account(c.ctx, c.args, "")
	}
	if len(accounts) == 0 {
		return catalog.Account{}, errors.New("there is no provider to sign in to; unset PI_DISABLE_CLOUD_PROVIDERS")
	}
	picker := Picker{Title: title, Verb: "choose"}
	for _, account := range accounts {
		traits := []string{account.ID}
		if account.Origin != "" {
			traits = append(traits, "from "+plain.Path(account.Origin, c.app.User.Home))
		} else if account.SignInWith != "" && account.NoSignIn == nil {
			traits = append(traits, account.SignInWith+" account or API key")
		}
		picker.Items = append(picker.Items, Item{
			Label:    account.Name,
			Detail:   strings.Join(traits, " · "),
			Keywords: account.ID + " " + account.SignInWith,
			Marked:   account.Origin != "",
		})
	}
	pick, err := c.ui.Pick(c.ctx, picker)
	if err != nil {
		return catalog.Account{}, err
	}
	return accounts[pick.Index], nil
}

func (c *call) chooseWay(account catalog.Account, opts LoginOptions) (byAccount bool, err error) {
	switch {
	case opts.ByKey || account.SignInWith == "":
		return false, nil
	case account.NoSignIn != nil && !opts.NoBrowser:
		c.ui.Show(account.NoSignIn.Error() + "\nA key works without that.")
		return false, nil
	case opts.ByAccount:
		return true, nil
	}
	signIn := "Sign in with " + account.SignInWith
	answer, err := c.ui.Ask(c.ctx, Question{Title: account.Name, Choices: []string{signIn, "Use an API key"}})
	return answer == signIn, err
}

func (c *call) askKey(account catalog.Account) error {
	key, err := c.ui.Ask(c.ctx, Question{
		Title:  "API key for " + account.Name,
		Secret: true,
		Body:   "Or $VARIABLE, or !COMMAND. It is stored in " + plain.Path(c.app.User.AuthPath(), c.app.User.Home) + ".",
	})
	variables := account.Variables()
	for i := 0; err == nil && i < len(variables); i++ {
		variables[i].Value, err = c.ui.Ask(c.ctx, Question{Title: variables[i].Name, Text: variables[i].Value})
	}
	if err != nil {
		return err
	}
	return account.SaveKey(c.ctx, key, variables)
}

func (c *call) signInUI(noBrowser bool) oauth.UI {
	return oauth.UI{
		Visit: func(address, code string) {
			text := "Sign in on this page:\n"
			if code != "" {
				text = "Enter the code " + code + " on this page:\n"
			}
			c.ui.Show(text + address)
			c.ui.Busy("Waiting for the sign-in")
			if !noBrowser {
				_ = oauth.OpenPage(c.app.Env("BROWSER"), address, c.app.Environ) // the user has the address
			}
		},
		Paste: func(ctx context.Context, problem string) (string, error) {
			defer c.ui.Busy("Waiting for the sign-in")
			text, err := c.ui.Ask(ctx, Question{
				Title: "Waiting for the browser",
				Body:  cmp.Or(problem, "If it is on another machine, it ends on a page that does not load: paste that page's address here."),
			})
			if errors.Is(err, errNeedsTerminal) {
				err = io.EOF
			}
			return text, err
		},
	}
}

// Logout removes a provider's stored credentials. It is no error if there are none.
func Logout(ctx context.Context, a *app.App, ui UI, provider string) error {
	c := &call{ctx: ctx, app: a, ui: ui, args: provider}
	stored := slices.DeleteFunc(a.Accounts(), func(account catalog.Account) bool { return !account.Stored })
	if provider == "" && len(stored) == 0 {
		c.ui.Show("No credentials are stored.")
		return nil
	}
	account, err := c.chooseAccount("Sign out of", stored)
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
	if account, err := a.Account(ctx, account.ID, ""); err == nil && account.Origin != "" {
		outcome += " Those in " + plain.Path(account.Origin, a.User.Home) + " still apply."
	}
	c.ui.Show(outcome)
	return a.Reconnect(ctx, account.ID)
}

func (c *call) logout() error { return Logout(c.ctx, c.app, c.ui, c.args) }
