package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/internal/models/oauth/oauthtest"
	. "github.com/pith/pith/internal/testkit"
)

// direct hands requests to a handler, with no network.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w.Result(), nil
}

func client(id string, server http.Handler) oauth.Client {
	p, _ := oauth.For(id)
	p.Server, p.Port = "http://127.0.0.1", 0
	if p.NeedsClientID() {
		p.ClientID = "my-app"
	}
	return oauth.Client{Provider: p, HTTP: &http.Client{Transport: direct{server}}, HostID: "host"}
}

func visit(t *testing.T, address string) int {
	resp, err := http.Get(address)
	NoError(t, err)
	defer resp.Body.Close()
	_, err = io.ReadAll(resp.Body)
	NoError(t, err)
	return resp.StatusCode
}

// browsing has a browser, and nobody who pastes.
func browsing(browse func(page string)) oauth.UI {
	return oauth.UI{
		Visit: func(page, _ string) { browse(page) },
		Paste: func(context.Context, string) (string, error) { return "", io.EOF },
	}
}

func TestChatGPTRegistersOnce(t *testing.T) {
	server := oauthtest.New(t)
	c, page := client("openai", server), ""
	ui := browsing(func(address string) {
		page = address
		back := server.Approve(page)
		Equal(t, visit(t, strings.Replace(back, "state=", "state=other", 1)), 400)
		Equal(t, visit(t, back), 200)
	})
	token, err := c.SignIn(t.Context(), ui)
	NoError(t, err)
	Contains(t, page, "client_id=dynamic_agent_client", "agent_name_hint=pith", "ext_agent_host_id=urn%3Auuid%3Ahost")
	Equal(t, token.Access+" "+token.ClientID, "access-token-1 "+oauthtest.IssuedClient)
	Equal(t, token.Lasts(59*time.Minute) && !token.Lasts(time.Hour), true)
	Lacks(t, fmt.Sprintf("%v %+v %#v", token, token, token), "token-1")

	renewed, err := c.Renew(t.Context(), token)
	NoError(t, err)
	Equal(t, renewed.Access+" "+renewed.Refresh+" "+renewed.ClientID, "access-token-2 refresh-token-2 "+oauthtest.IssuedClient)
	_, err = c.Renew(t.Context(), token)
	ErrorContains(t, err, "ChatGPT answered: not valid: [secret]")

	c.Registered = token.ClientID
	_, err = c.SignIn(t.Context(), ui)
	NoError(t, err)
	Lacks(t, page, "dynamic_agent_client", "agent_name_hint")

	server.Scope = "openid"
	_, err = c.SignIn(t.Context(), ui)
	ErrorContains(t, err, "did not grant the use of your plan")
}

func TestBusyPortIsPassedOver(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	defer busy.Close()
	server := oauthtest.New(t)
	c := client("openai", server)
	c.Port = busy.Addr().(*net.TCPAddr).Port
	_, err = c.SignIn(t.Context(), browsing(func(page string) { visit(t, server.Approve(page)) }))
	NoError(t, err)
}

func TestPasting(t *testing.T) {
	for id, want := range map[string]string{"openai": "access-token-1", "openrouter": "issued-api-key"} {
		server := oauthtest.New(t)
		var answers, problems []string
		token, err := client(id, server).SignIn(t.Context(), oauth.UI{
			Visit: func(page, _ string) {
				back := server.Approve(page)
				answers = []string{"", page, "sk-a-key", " the-code\r", back}
			},
			Paste: func(_ context.Context, problem string) (string, error) {
				problems = append(problems, problem)
				return answers[len(problems)-1], nil
			},
		})
		NoError(t, err)
		Equal(t, token.Access, want)
		Contains(t, problems[1], "whole address")
		Contains(t, problems[2], "not where this sign-in ends")
		Contains(t, problems[3], "--api-key")
		Equal(t, len(problems) == 4, id == "openrouter") // only it can do with a bare code
	}
}

func TestBrowserSignInEnds(t *testing.T) {
	server := oauthtest.New(t)
	c := client("openrouter", server)
	_, err := c.SignIn(t.Context(), browsing(func(page string) {
		back := server.Approve(page)
		u, _ := url.Parse(back)
		Equal(t, visit(t, "http://"+u.Host+"/auth/callback?code=stray"), 400)
		visit(t, strings.Replace(back, "code=the-code", "error=access_denied", 1))
	}))
	ErrorContains(t, err, "OpenRouter answered: access_denied")

	_, err = c.SignIn(t.Context(), browsing(func(page string) { visit(t, server.Approve(page)+"x") }))
	ErrorContains(t, err, "OpenRouter answered: Invalid code")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = c.SignIn(ctx, browsing(func(string) { cancel() }))
	Equal(t, errors.Is(err, context.Canceled), true)
}

func TestDeviceCode(t *testing.T) {
	for _, test := range []struct {
		id, polls, failure string
		took               time.Duration
	}{
		{"github-copilot", "authorization_pending slow_down authorization_pending", "", 30 * time.Second},
		{"xai", "", "", 5 * time.Second},
		{"kimi-coding", "authorization_pending access_denied", "Kimi answered: access_denied", 10 * time.Second},
		{"xai", "expired_token", "not finished in time", 5 * time.Second},
		{"xai", strings.Repeat("authorization_pending ", 200), "not finished in time", 10 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			server, start := oauthtest.New(t), time.Now()
			server.Polls = strings.Fields(test.polls)
			token, err := client(test.id, server).SignIn(t.Context(), oauth.UI{Visit: func(page, code string) {
				Equal(t, page+" "+code, "http://127.0.0.1/activate "+oauthtest.UserCode)
			}})
			Equal(t, time.Since(start), test.took)
			if test.failure != "" {
				ErrorContains(t, err, test.failure)
				return
			}
			NoError(t, err)
			Equal(t, token.Access+" "+token.ClientID, "access-token-1 my-app")
		})
	}
}

func TestOddAnswers(t *testing.T) {
	old := config.Token{Refresh: "private-refresh"}
	answering := func(status int, body string) oauth.Client {
		return client("xai", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			Lacks(t, r.URL.Path, "elsewhere")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}))
	}
	for _, test := range []struct {
		status     int
		body, want string
		passing    bool
	}{
		{503, "<html>private-refresh</html>", "status 503", true},
		{307, "", "status 307", false},
		{200, `{"refresh_token": "private-next"}`, "without a token", false},
		{200, `{"access_token": "private-next", "expires_in": []}`, "nothing that pith can read", false},
	} {
		_, err := answering(test.status, test.body).Renew(t.Context(), old)
		ErrorContains(t, err, test.want)
		Lacks(t, err.Error(), "private")
		Equal(t, oauth.IsTransient(err), test.passing)
	}
	kept, err := answering(200, `{"access_token": "a"}`).Renew(t.Context(), old)
	NoError(t, err)
	Equal(t, kept.Refresh == old.Refresh && kept.Lasts(1000*time.Hour), true)

	_, err = answering(200, `{"device_code": "d", "user_code": "u", "verification_uri": "file:///program"}`).SignIn(t.Context(), oauth.UI{})
	ErrorContains(t, err, "without a code and a web page")
}
