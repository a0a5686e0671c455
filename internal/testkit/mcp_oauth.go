package testkit

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// MCPAuthority is the authorization server of an [MCP]. It agrees to every sign-in, and each refresh token is good once.
type MCPAuthority struct {
	mu              sync.Mutex
	access, refresh string
	// granted are the scopes of the last sign-in, and needed is one that calls must have.
	granted, needed string
	grants          []string
}

// RequireSignIn refuses requests without a token from now on.
func (m *MCP) RequireSignIn() *MCPAuthority {
	a := new(MCPAuthority)
	root := m.server.URL
	answer := func(path string, body func(*http.Request) string) {
		m.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			text := body(r)
			w.Header().Set("Content-Type", "application/json")
			if strings.HasPrefix(text, `{"error"`) {
				w.WriteHeader(http.StatusBadRequest)
			}
			_, _ = w.Write([]byte(text))
		})
	}
	answer("/resource", func(*http.Request) string {
		return fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read"]}`, m.URL, root)
	})
	answer("/.well-known/oauth-authorization-server", func(*http.Request) string {
		return strings.ReplaceAll(`{"issuer":"@","authorization_endpoint":"@/authorize","token_endpoint":"@/token","registration_endpoint":"@/register",`+
			`"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, "@", root)
	})
	answer("/register", func(*http.Request) string { return `{"client_id":"registered","token_endpoint_auth_method":"none"}` })
	answer("/token", a.grant)
	m.mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		back := url.Values{"code": {"for " + r.FormValue("scope")}, "state": {r.FormValue("state")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	m.Guard(func(w http.ResponseWriter, r *http.Request) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		challenge := fmt.Sprintf(`Bearer resource_metadata="%s/resource"`, root)
		switch {
		case a.access == "" || r.Header.Get("Authorization") != "Bearer "+a.access:
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
		case !strings.Contains(a.granted, a.needed):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`%s, error="insufficient_scope", scope=%q`, challenge, a.needed))
			w.WriteHeader(http.StatusForbidden)
		default:
			return true
		}
		return false
	})
	return a
}

func (a *MCPAuthority) grant(r *http.Request) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if scope, ok := strings.CutPrefix(r.FormValue("code"), "for "); ok {
		a.granted = strings.Join(slices.Sorted(strings.FieldsSeq(scope)), " ")
	} else if r.FormValue("refresh_token") != a.refresh {
		return `{"error":"invalid_grant"}`
	}
	a.access = "access1" + rand.Text()
	a.refresh = "refresh1" + rand.Text()
	a.grants = append(a.grants, r.FormValue("grant_type"))
	return fmt.Sprintf(`{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, a.access, a.refresh)
}

// Revoke withdraws the access token, and with all the refresh token too.
func (a *MCPAuthority) Revoke(all bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.access = ""
	if all {
		a.refresh = ""
	}
}

// Demand makes a scope necessary.
func (a *MCPAuthority) Demand(scope string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.needed = scope
}

// Grants returns the types of the grants so far, and the scopes of the last sign-in.
func (a *MCPAuthority) Grants() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.Join(a.grants, " ") + ": " + a.granted
}

// Redirection returns where a page sends a browser.
func Redirection(page string) (string, error) {
	stay := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := stay.Get(page)
	if err != nil {
		return "", err
	}
	return resp.Header.Get("Location"), resp.Body.Close()
}
