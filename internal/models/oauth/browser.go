package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/config"
)

// attempt is one sign-in through a browser.
type attempt struct {
	Client
	verifier, state string
	redirect        url.URL
	// wholeAddress says that a code alone is not enough: a client id or an issuer comes with it.
	wholeAddress bool
}

func (c Client) signInByBrowser(ctx context.Context, ui UI) (config.Token, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(c.Port))
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return config.Token{}, fmt.Errorf("cannot listen for the browser: %w", err)
		}
	}
	a := attempt{
		Client:       c,
		verifier:     rand.Text() + rand.Text(),
		state:        rand.Text(),
		redirect:     url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/auth/callback"},
		wholeAddress: c.Registers,
	}
	// Such a server returns no state, so the path carries it.
	if c.IssuesKey {
		a.redirect.Path += "/" + a.state
	}
	outcome, err := a.await(ctx, listener, a.page(), ui)
	if err != nil {
		return config.Token{}, err
	}
	return a.redeem(ctx, outcome)
}

func (a attempt) page() string {
	challenge := sha256.Sum256([]byte(a.verifier))
	query := url.Values{}
	set := func(pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i+1] != "" {
				query.Set(pairs[i], pairs[i+1])
			}
		}
	}
	set("code_challenge", base64.RawURLEncoding.EncodeToString(challenge[:]), "code_challenge_method", "S256")
	if a.IssuesKey {
		set("callback_url", a.redirect.String(), "key_label", programName)
	} else {
		set("response_type", "code", "client_id", cmp.Or(a.Registered, a.ClientID), "redirect_uri", a.redirect.String(),
			"state", a.state, "scope", a.Scope, "resource", a.Resource)
	}
	if a.Registers {
		set("ext_agent_host_id", "urn:uuid:"+a.HostID, "nonce", rand.Text())
	}
	if a.Registers && a.Registered == "" {
		set("agent_name_hint", programName)
	}
	return a.Server + a.AuthorizePath + "?" + query.Encode()
}

// await returns the query that the server sent the browser back with, from the
// browser or from the user, whoever is first.
func (a attempt) await(ctx context.Context, listener net.Listener, page string, ui UI) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, errTooLate)
	defer cancel()
	arrived := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !a.owns(r.URL) {
			showText(w, http.StatusBadRequest, "This is not the sign-in that pith is waiting for.")
			return
		}
		showText(w, http.StatusOK, "pith has the answer. Close this page, and go back to the terminal.")
		select {
		case arrived <- r.URL.Query():
			cancel()
		default:
		}
	})
	// If the server fails, the user can still paste the address.
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	ui.Visit(page, "")
	problem := ""
	for ctx.Err() == nil {
		text, err := ui.Paste(ctx, problem)
		var outcome url.Values
		switch {
		case errors.Is(err, io.EOF), ctx.Err() != nil:
			<-ctx.Done()
		case err != nil:
			return nil, err
		default:
			outcome, problem = a.readPasted(strings.TrimSpace(text))
			if outcome != nil {
				return outcome, nil
			}
		}
	}
	select {
	case outcome := <-arrived:
		return outcome, nil
	default:
		return nil, context.Cause(ctx)
	}
}

// showText sends a whole answer now, since the server may be closed at once.
func showText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	// A browser that has left needs no page.
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

// owns reports whether an address is the server's answer to this attempt.
func (a attempt) owns(u *url.URL) bool {
	query := u.Query()
	stateMatches := a.IssuesKey || query.Get("state") == a.state
	hasOutcome := query.Has("code") || query.Has("error")
	return u.Path == a.redirect.Path && stateMatches && hasOutcome
}

func (a attempt) readPasted(text string) (outcome url.Values, problem string) {
	u, err := url.Parse(text)
	isAddress := err == nil && u.Host != ""
	switch {
	case isAddress && a.owns(u):
		return u.Query(), ""
	case isAddress:
		return nil, "That is not where this sign-in ends: the address starts with " + a.redirect.String()
	case strings.HasPrefix(text, "sk-"):
		return nil, "That is an API key, and not a sign-in's code. To store a key: pith auth login --api-key"
	case text == "" || a.wholeAddress || strings.ContainsAny(text, " ?&"):
		return nil, "Paste the whole address, from http:// on."
	}
	return url.Values{"code": {text}}, ""
}

func (a attempt) redeem(ctx context.Context, outcome url.Values) (config.Token, error) {
	if outcome.Has("error") {
		return config.Token{}, fmt.Errorf("%s answered: %.300s", a.Account, cmp.Or(outcome.Get("error_description"), outcome.Get("error")))
	}
	fields := url.Values{"code": {outcome.Get("code")}, "code_verifier": {a.verifier}}
	if a.IssuesKey {
		fields.Set("code_challenge_method", "S256")
	} else {
		fields.Set("grant_type", "authorization_code")
		fields.Set("redirect_uri", a.redirect.String())
	}
	if a.Registers {
		a.ClientID = cmp.Or(a.Registered, outcome.Get("client_id"))
		if a.ClientID == "" {
			return config.Token{}, fmt.Errorf("%s sent the browser back without a client id; sign in again", a.Account)
		}
	}
	return a.grant(ctx, fields)
}
