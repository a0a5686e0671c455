//go:build unix

package acp_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/oauth/oauthtest"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

const authRequired = -32000

// withSignIn returns the options of a pith that signs in to a provider at a stand-in, and has browser as its browser.
func withSignIn(t *testing.T, script *Script, provider, browser string) (feature.Options, *oauthtest.Server) {
	server := oauthtest.Start(t)
	opts := apptest.Options(t, script, fmt.Sprintf(`{"signIn": {%q: {"server": %q, "clientId": "mine"}}}`, provider, server.URL))
	env := opts.Env
	opts.Env = func(name string) string {
		if name == "BROWSER" {
			return browser
		}
		return env(name)
	}
	return opts, server
}

func browse(t *testing.T, address string) {
	response, err := http.Get(address)
	if err != nil {
		t.Error(err)
		return
	}
	_ = response.Body.Close()
}

func codeOf(err error) int {
	if failure, ok := errors.AsType[*sdk.RequestError](err); ok {
		return failure.Code
	}
	return 0
}

func TestOnlyAnEditorWithATerminalIsOfferedOne(t *testing.T) {
	plain := JSON(connect(t, StartScript(t), `{}`).methods)
	Contains(t, plain, `"id":"openai"`, "Sign in with OpenRouter")
	Lacks(t, plain, "terminal", "xai")
	can := sdk.ClientCapabilities{Auth: sdk.AuthCapabilities{Terminal: true}}
	Contains(t, JSON(connectWith(t, apptest.Options(t, StartScript(t), `{}`), can).methods), `"args":["--setup"]`, `"args":["--login"]`)
}

func TestAuthenticateSignsInThroughTheBrowser(t *testing.T) {
	browser := filepath.Join(t.TempDir(), "browser")
	NoError(t, syscall.Mkfifo(browser+".page", 0o600))
	NoError(t, os.WriteFile(browser, []byte("#!/bin/sh\necho \"$1\" >\"$0.page\"\n"), 0o700))
	opts, server := withSignIn(t, StartScript(t), "openrouter", browser)
	e := connectWith(t, opts, sdk.ClientCapabilities{})
	ended := make(chan error)
	go func() {
		_, err := e.conn.Authenticate(t.Context(), sdk.AuthenticateRequest{MethodId: "openrouter"})
		ended <- err
	}()
	browse(t, server.Approve(strings.TrimSpace(ReadFile(t, browser+".page"))))
	NoError(t, <-ended)
	Contains(t, ReadFile(t, opts.User.AuthPath()), "openrouter")
}

func TestAuthenticateSaysWhatElseToDo(t *testing.T) {
	opts, _ := withSignIn(t, StartScript(t), "openrouter", filepath.Join(t.TempDir(), "missing"))
	e := connectWith(t, opts, sdk.ClientCapabilities{})
	for _, method := range []sdk.AuthMethodId{"openrouter", "deepseek", "terminal-login"} {
		_, err := e.conn.Authenticate(t.Context(), sdk.AuthenticateRequest{MethodId: method})
		Contains(t, fmt.Sprint(err), "pith auth login")
	}
}

func TestLoginSendsTheUserToAPage(t *testing.T) {
	opts, server := withSignIn(t, StartScript(t), "openrouter", "false")
	e := connectWith(t, opts, withPages)
	id := e.newSession()
	e.answerWith(declined)
	e.prompt(id, "/login openrouter")
	Lacks(t, e.take(id), "signed in")

	var elicitation sdk.ElicitationId
	e.elicited = func(r sdk.CreateElicitationRequest) sdk.CreateElicitationResponse {
		elicitation = r.Url.ElicitationId
		browse(t, server.Approve(r.Url.Url))
		return sdk.CreateElicitationResponse{Accept: &sdk.CreateElicitationAccept{Action: "accept"}}
	}
	e.prompt(id, "/login openrouter")
	Contains(t, e.take(id), "You are signed in to OpenRouter")
	Contains(t, e.asked(), `{"elicitationId":"`+string(elicitation)+`"}`)
}

func TestLoginShowsTheCodeOfADevice(t *testing.T) {
	opts, _ := withSignIn(t, StartScript(t), "xai", "false")
	e := connectWith(t, opts, withPages)
	e.answerWith(declined)
	id := e.newSession()
	e.prompt(id, "/login xai")
	Contains(t, e.asked(), "Enter the code "+oauthtest.UserCode)
	Lacks(t, e.take(id), "signed in")
}

func TestLoginAsksNoEditorForAKey(t *testing.T) {
	e := connectWith(t, apptest.Options(t, StartScript(t), `{}`), withForms)
	_, err := e.try(e.newSession(), "/login deepseek")
	Contains(t, fmt.Sprint(err), "pith auth login deepseek")
	Equal(t, e.asked(), "")
}

func TestASessionGoesOnWithTheKeyThatWasStoredAfterARejection(t *testing.T) {
	script := StartScript(t, Fail(http.StatusUnauthorized, "bad key"), Say("fine"))
	opts := apptest.Options(t, script, `{}`)
	e := connectWith(t, opts, sdk.ClientCapabilities{})
	id := e.newSession()
	_, err := e.try(id, "go")
	Equal(t, codeOf(err), authRequired)

	NoError(t, os.WriteFile(opts.User.AuthPath(), []byte(`{"test": {"type": "api_key", "key": "the-new-key"}}`), 0o600))
	e.prompt(id, "again")
	Equal(t, script.Last().HTTP.Header.Get("Authorization"), "Bearer the-new-key")
}

func TestARejectionReloadsNoOtherSession(t *testing.T) {
	script := StartScript(t, Say("one"), Fail(http.StatusUnauthorized, "bad key"), Say("two"), Say("three"))
	opts := apptest.Options(t, script, `{}`)
	e := connectWith(t, opts, sdk.ClientCapabilities{})
	healthy := e.newSession()
	rejected := e.newSession()
	e.prompt(healthy, "go")
	_, err := e.try(rejected, "go")
	Equal(t, codeOf(err), authRequired)

	NoError(t, os.WriteFile(filepath.Join(opts.Dir, "AGENTS.md"), []byte("Mind the beds."), 0o600))
	keys := `{"test": {"type": "api_key", "key": "the-new-key"}, "deepseek": {"type": "api_key", "key": "another-key"}}`
	NoError(t, os.WriteFile(opts.User.AuthPath(), []byte(keys), 0o600))
	e.prompt(healthy, "again")
	Lacks(t, script.Last().Prompt(), "Mind the beds.")
	Equal(t, strings.HasPrefix(script.Last().Prompt(), script.Requests()[0].Prompt()), true)
	Equal(t, script.Last().HTTP.Header.Get("Authorization"), "Bearer the-new-key")
	set := &sdk.SetSessionConfigOptionValueId{SessionId: healthy, ConfigId: "thinking", Value: "off"}
	offered, err := e.conn.SetSessionConfigOption(t.Context(), sdk.SetSessionConfigOptionRequest{ValueId: set})
	NoError(t, err)
	Contains(t, JSON(offered), "deepseek/")

	e.prompt(rejected, "again")
	Contains(t, script.Last().Prompt(), "Mind the beds.")
}

func TestInitializeReadsNoConfiguration(t *testing.T) {
	opts := apptest.Options(t, StartScript(t), `{}`)
	NoError(t, os.WriteFile(filepath.Join(opts.User.Dir, "models.json"), []byte("broken"), 0o600))
	Contains(t, JSON(connectWith(t, opts, sdk.ClientCapabilities{}).methods), "Sign in with ChatGPT", "Sign in with OpenRouter")
}
