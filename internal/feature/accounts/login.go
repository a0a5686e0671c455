package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// LoginOptions settle what /login would ask.
type LoginOptions struct {
	Provider string
	// ByKey and ByAccount choose how to sign in. ByAccount has an effect only if the provider has accounts.
	ByKey, ByAccount bool
	NoBrowser        bool
	// ByAWS chooses AWS's credentials for Bedrock.
	ByAWS bool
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
	byAWS, err := choosesAWS(c, account, opts)
	if err != nil {
		return account, err
	}
	outcome := "You are signed in to " + account.Name + "."
	switch {
	case byAWS:
		outcome = account.Name + " uses your AWS credentials."
		err = askAWS(c, account)
	case byAccount:
		err = InBrowser(c, opts.NoBrowser, account.SignIn)
	default:
		outcome = "The key for " + account.Name + " is stored."
		err = askKey(c, account)
	}
	if err != nil {
		return account, err
	}
	c.UI.Busy("Storing the credentials")
	c.UI.Show(outcome)
	if err := host.Models.Reconnect(ctx, account.ID); err != nil {
		return account, err
	}
	return host.Models.Account(ctx, account.ID, "") // An extension's provider may have other models now.
}

// login is the command /login.
func login(c *feature.Call) error {
	if _, inEditor := c.UI.(Editor); !inEditor && !c.InTerminal() {
		return fmt.Errorf("%w; in a shell, there is: pith auth login", feature.ErrNeedsTerminal)
	}
	return AskToLogin(c)
}

// AskToLogin signs in as /login does. Without a session, it makes the provider's model the default.
func AskToLogin(c *feature.Call) error {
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
		switch {
		case account.Origin != "":
			traits = append(traits, "from "+c.Path(account.Origin))
		case account.NoKey:
			traits = append(traits, account.SignInWith+" account")
		case account.SignInWith != "" && account.NoSignIn == nil:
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
	_, inEditor := c.UI.(Editor)
	switch {
	case inEditor && (account.SignInWith == "" || account.NoSignIn != nil):
		return false, fmt.Errorf("%s takes an API key, for which an editor must not be asked; run in a shell: pith auth login %s", account.Name, account.ID)
	case inEditor:
		return true, nil
	case opts.ByKey || account.SignInWith == "":
		return false, nil
	case account.NoSignIn != nil && !opts.NoBrowser:
		c.UI.Show(account.NoSignIn.Error() + "\nA key works without that.")
		return false, nil
	case opts.ByAccount || account.NoKey:
		return true, nil
	}
	signIn := "Sign in with " + account.SignInWith
	answer, err := c.UI.Ask(c.Context(), pith.Question{Title: account.Name, Choices: []string{signIn, "Use an API key"}})
	return answer == signIn, err
}

func askKey(c *feature.Call, account catalog.Account) error {
	if account.AsksForKey {
		return InBrowser(c, true, account.AskKey)
	}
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
	if err != nil && host.User.Credential(provider).Ours {
		// The provider was that of an extension which has been removed.
		if err := host.User.Forget(ctx, provider); err != nil {
			return err
		}
		c.UI.Show("The credentials for " + provider + " are removed from this machine.")
		return nil
	}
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
