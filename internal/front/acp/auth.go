package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/llm"
)

// authMethods returns the ways to get a model that this editor can offer.
func (a *agent) authMethods(editor sdk.ClientCapabilities) []sdk.AuthMethod {
	methods := []sdk.AuthMethod{}
	if editor.Auth.Terminal {
		methods = append(methods,
			inTerminal("setup", "Set up a model", "Run one here, point at a server, or sign in. It becomes the default model"),
			inTerminal("login", "Sign in, or store an API key", "For any provider"))
	}
	lister, err := a.userApp(true)
	if err != nil {
		return methods // The first session reports what is wrong with the configuration.
	}
	defer lister.Close()
	for _, account := range lister.Models.Accounts() {
		if needsOnlyBrowser(account) {
			methods = append(methods, sdk.AuthMethod{Agent: &sdk.AuthMethodAgent{
				Id:          sdk.AuthMethodId(account.ID),
				Name:        "Sign in with " + account.SignInWith,
				Description: new("Opens your browser"),
			}})
		}
	}
	return methods
}

// inTerminal returns a method for which the editor runs pith acp once more, with the flag of that name.
func inTerminal(flag, name, description string) sdk.AuthMethod {
	return sdk.AuthMethod{Terminal: &sdk.AuthMethodTerminalInline{
		Type:        "terminal",
		Id:          sdk.AuthMethodId("terminal-" + flag),
		Name:        name,
		Description: &description,
		Args:        []string{"--" + flag},
	}}
}

// needsOnlyBrowser reports whether a sign-in has no code to show the user. Outside a session, there is no place for one.
func needsOnlyBrowser(account catalog.Account) bool {
	provider, found := oauth.For(account.ID)
	return found && provider.DevicePath == "" && account.NoSignIn == nil
}

// currentOptions returns the base options. Once the user may have signed in, it reads the user's files anew.
func (a *agent) currentOptions() (opts feature.Options, err error) {
	opts = a.base
	if a.signIns.Load() > 0 {
		opts.User, err = opts.User.Reload()
	}
	return opts, err
}

// userApp returns an app without a session. A project's files have no say in credentials.
func (a *agent) userApp(offline bool) (*app.App, error) {
	opts, err := a.currentOptions()
	if err != nil {
		return nil, err
	}
	opts.OnEvent = func(llm.Event) {}
	opts.Offline = opts.Offline || offline
	opts.Load.Approve = new(false)
	return app.New(a.life, opts)
}

func (a *agent) Authenticate(ctx context.Context, r sdk.AuthenticateRequest) (response sdk.AuthenticateResponse, err error) {
	host, err := a.userApp(false)
	if err != nil {
		return response, fault(err)
	}
	defer host.Close()
	account, err := host.Models.Account(ctx, string(r.MethodId), "")
	if err != nil || !needsOnlyBrowser(account) {
		return response, invalid("that is no method for authenticate; choose one from initialize, or run in a shell: pith auth login")
	}
	var noBrowser error
	err = account.SignIn(ctx, oauth.UI{
		Visit: func(address, _ string) { noBrowser = oauth.OpenPage(host.Env("BROWSER"), address, host.Environ) },
		Paste: func(context.Context, string) (string, error) {
			if noBrowser != nil {
				return "", fmt.Errorf("no browser opens (%w); run in a shell: pith auth login %s", noBrowser, account.ID)
			}
			return "", io.EOF
		},
	})
	a.signIns.Add(1)
	return response, fault(host.MaskError(err))
}

// Logout is not advertised. It names no provider, and the keys of all of them could not be brought back.
func (a *agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, invalid("sign out with /logout PROVIDER, or in a shell: pith auth logout")
}

// faultOfModel is [fault] for a request that needs a model. If a sign-in could help, the editor is told to offer one.
func (a *agent) faultOfModel(err error) error {
	failure, _ := errors.AsType[*llm.Error](err)
	isRejected := failure != nil && failure.Status == http.StatusUnauthorized
	if !isRejected && !errors.Is(err, catalog.ErrNone) && !errors.Is(err, catalog.ErrNoCredentials) {
		return fault(err)
	}
	a.signIns.Add(1) // The user may sign in at a terminal, of which the editor says nothing.
	const authRequired = -32000
	return sdk.NewRequestError(authRequired, err.Error(), nil)
}

// catchUpOnSignIns reads the configuration anew if the user may have signed in since the session last did. It is for the driver.
func (s *session) catchUpOnSignIns(ctx context.Context, signIns int64) error {
	if signIns == s.signIns || s.app.Session().Running() != nil {
		return nil
	}
	s.signIns = signIns
	return s.app.Sessions.Reload(ctx)
}
