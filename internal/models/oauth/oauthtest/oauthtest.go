// Package oauthtest is an authorization server for tests. It refuses what RFC
// 6749, 7636 and 8628 have a server refuse, and takes each code and refresh token once.
package oauthtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// IssuedClient is the client id that a registration gets, and UserCode what the user enters for a device.
const (
	IssuedClient = "issued-client"
	UserCode     = "WDJB-MJHT"
)

// Server serves the paths of every provider. Set its fields before it is used.
type Server struct {
	URL string
	// Lifetimes, in seconds, are those of the first tokens. Later ones last for an hour.
	Lifetimes []int
	// Polls are the errors that the first polls for a device get.
	Polls []string
	// Interval is the time between polls, in seconds.
	Interval float64
	// Scope replaces the scope that was asked for.
	Scope string

	t  testing.TB
	mu sync.Mutex
	// asked is the query of the current sign-in.
	asked  url.Values
	client string
	issued int
	// hold, if set, delays each answer.
	hold func()
}

// New returns a server that is only a handler.
func New(t testing.TB) *Server { return &Server{t: t} }

// Start serves on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := New(t)
	s.Interval = 0.01
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Issued counts the tokens so far. The latest is "access-token-N", with "refresh-token-N".
func (s *Server) Issued() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issued
}

// Hold keeps answers back until release is called. Asked closes at the first request.
func (s *Server) Hold() (asked <-chan struct{}, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	arrived := make(chan struct{})
	released := make(chan struct{})
	s.hold = sync.OnceFunc(func() {
		close(arrived)
		select {
		case <-released:
		case <-s.t.Context().Done():
		}
	})
	return arrived, func() { close(released) }
}

// Approve plays the user on a sign-in page, and returns where the browser is sent.
func (s *Server) Approve(page string) string {
	s.t.Helper()
	u, err := url.Parse(page)
	if err != nil || !strings.HasPrefix(page, s.URL) {
		s.t.Fatalf("%q is not a page of this server", page)
	}
	q := u.Query()
	back := cmp.Or(q.Get("redirect_uri"), q.Get("callback_url"))
	answer := url.Values{"code": {"the-code"}}
	if q.Get("code_challenge_method") != "S256" || !strings.HasPrefix(back, "http://127.0.0.1:") {
		s.t.Errorf("the sign-in has no PKCE, or no loopback redirect: %s", page)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = q
	s.client = q.Get("client_id")
	if q.Has("state") {
		answer.Set("state", q.Get("state"))
	}
	if s.client == "dynamic_agent_client" {
		s.client = IssuedClient
		answer.Set("client_id", IssuedClient)
	}
	return back + "?" + answer.Encode()
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.UserAgent() != "pith" || r.Method != http.MethodPost {
		s.t.Errorf("got %s %s from %q", r.Method, r.URL, r.UserAgent())
	}
	if s.hold != nil {
		s.hold()
	}
	answer := s.answer(r)
	// GitHub refuses with status 200.
	if answer["error"] != nil && r.URL.Path != "/login/oauth/access_token" {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

type object = map[string]any

func (s *Server) answer(r *http.Request) object {
	if r.URL.Path == "/api/v1/auth/keys" {
		var body map[string]string
		if json.NewDecoder(r.Body).Decode(&body) != nil || body["code_challenge_method"] != "S256" || !s.redeem(body["code"], body["code_verifier"]) {
			return object{"error": object{"message": "Invalid code", "code": 400}}
		}
		return object{"key": "issued-api-key"}
	}
	form := r.PostFormValue
	asked := s.asked
	if strings.Contains(r.URL.Path, "device") {
		s.client = form("client_id")
		return object{
			"device_code":      "the-device",
			"user_code":        UserCode,
			"verification_uri": cmp.Or(s.URL, "http://127.0.0.1") + "/activate",
			"interval":         s.Interval,
			"expires_in":       600,
		}
	}
	valid := false
	switch form("grant_type") {
	case "authorization_code":
		redeemed := s.redeem(form("code"), form("code_verifier"))
		valid = redeemed && form("redirect_uri") == asked.Get("redirect_uri") && form("resource") == asked.Get("resource")
	case "refresh_token":
		valid = form("refresh_token") == fmt.Sprint("refresh-token-", s.issued)
	case "urn:ietf:params:oauth:grant-type:device_code":
		valid = form("device_code") == "the-device"
		if len(s.Polls) > 0 {
			defer func() { s.Polls = s.Polls[1:] }()
			return object{"error": s.Polls[0]}
		}
	}
	if !valid || s.client == "" || form("client_id") != s.client {
		return object{
			"error":             "invalid_grant",
			"error_description": "not valid: " + form("refresh_token") + form("code"),
		}
	}
	lifetime := 3600
	if s.issued < len(s.Lifetimes) {
		lifetime = s.Lifetimes[s.issued]
	}
	s.issued++
	return object{
		"access_token":  fmt.Sprint("access-token-", s.issued),
		"refresh_token": fmt.Sprint("refresh-token-", s.issued),
		"token_type":    "Bearer",
		"expires_in":    lifetime,
		"scope":         cmp.Or(s.Scope, asked.Get("scope")),
	}
}

func (s *Server) redeem(code, verifier string) bool {
	sum := sha256.Sum256([]byte(verifier))
	challenge := s.asked.Get("code_challenge")
	s.asked = nil
	return code == "the-code" && len(verifier) >= 43 && base64.RawURLEncoding.EncodeToString(sum[:]) == challenge
}
