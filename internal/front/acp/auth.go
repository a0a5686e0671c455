package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/llm"
)

// authMethods returns the ways to get a model that this editor can offer. It reads no file.
func (a *agent) authMethods(editor sdk.ClientCapabilities) []sdk.AuthMethod {
	methods := []sdk.AuthMethod{}
	if editor.Auth.Terminal {
		methods = append(methods,
			inTerminal("setup", "Set up a model", "Run one here, point at a server, or sign in. It becomes the default model"),
			inTerminal("login", "Sign in, or store an API key", "For any provider"))
	}
	if a.base.Env.On("DISABLE_CLOUD_PROVIDERS") {
		return methods
	}
	for i := range cloud.Providers {
		id := cloud.Providers[i].ID
		if signIn, found := browserSignIn(id); found {
			methods = append(methods, sdk.AuthMethod{Agent: &sdk.AuthMethodAgent{
				Id:          sdk.AuthMethodId(id),
				Name:        "Sign in with " + signIn.Account,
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

// browserSignIn returns a provider's sign-in if that needs only a browser. Outside a session, there is no place to show a code.
func browserSignIn(providerID string) (signIn oauth.Provider, found bool) {
	signIn, found = oauth.For(providerID)
	return signIn, found && signIn.DevicePath == "" && !signIn.NeedsClientID()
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
func (a *agent) userApp() (*app.App, error) {
	opts, err := a.currentOptions()
	if err != nil {
		return nil, err
	}
	opts.OnEvent = func(llm.Event) {}
	opts.Load.Approve = new(false)
	return app.New(a.life, opts)
}

func (a *agent) Authenticate(ctx context.Context, r sdk.AuthenticateRequest) (response sdk.AuthenticateResponse, err error) {
	host, err := a.userApp()
	if err != nil {
		return response, fault(err)
	}
	defer host.Close()
	account, err := host.Models.Account(ctx, string(r.MethodId), "")
	_, isOffered := browserSignIn(account.ID)
	if err != nil || !isOffered {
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
	if !isRejection(err) && !errors.Is(err, catalog.ErrNone) && !errors.Is(err, catalog.ErrNoCredentials) {
		return fault(err)
	}
	a.signIns.Add(1) // The user may sign in at a terminal, of which the editor says nothing.
	const authRequired = -32000
	return sdk.NewRequestError(authRequired, err.Error(), nil)
}

// isRejection reports whether a server has refused the credentials.
func isRejection(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Status == http.StatusUnauthorized
}

// catchUpOnSignIns takes in what the user may have done to sign in since the session last looked. It is for the driver.
// Only a session whose own server has refused it is reloaded, since a reload can change the prompt and so cost the cache.
func (s *session) catchUpOnSignIns(ctx context.Context, signIns int64) error {
	if signIns == s.signIns || s.app.Session().Running() != nil {
		return nil
	}
	s.signIns = signIns
	if s.rejected {
		return s.app.Sessions.Reload(ctx)
	}
	if err := s.takeNewCredentials(ctx); err != nil {
		s.Show("This session keeps the credentials that it had: " + s.app.Mask(err.Error()))
	}
	return nil
}

func (s *session) takeNewCredentials(ctx context.Context) error {
	changed, err := s.app.Models.Catalog().RereadCredentials()
	for _, provider := range changed {
		err = errors.Join(err, s.app.Models.Reconnect(ctx, provider))
	}
	return err
}
