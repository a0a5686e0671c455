// Package oauth signs in to a provider: through a browser with PKCE, by a pasted
// code, or by a device code. The providers differ only in data. It stores nothing.
package oauth

// Provider describes an authorization server.
type Provider struct {
	// Account names what one signs in with.
	Account string
	// Server is the origin of the paths. Either AuthorizePath or DevicePath is set.
	Server, AuthorizePath, DevicePath, TokenPath string
	// ClientID is set only where the provider offers one to any program.
	ClientID string
	// Scope is asked for. Without NeededScope, the token is of no use.
	Scope, NeededScope string
	// Resource is the API that the token is for, as in RFC 8707.
	Resource string
	// Port is the one to listen on for the browser, if it is free.
	Port int
	// Registers says that a sign-in under ClientID registers this program, and
	// that the browser brings back the client id to use from then on.
	Registers bool
	// IssuesKey says that the server knows no clients, and trades the code for an API key.
	IssuesKey bool
}

// For returns the sign-in of one of Pi's providers, if pith has it.
func For(providerID string) (Provider, bool) {
	switch providerID {
	case "openai":
		return Provider{
			Account:       "ChatGPT",
			Server:        "https://auth.openai.com",
			AuthorizePath: "/api/accounts/authorize",
			TokenPath:     "/api/accounts/oauth/token",
			ClientID:      "dynamic_agent_client",
			Registers:     true,
			Port:          1455,
			Resource:      "https://api.openai.com/v1",
			Scope:         "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct",
			NeededScope:   "chatgpt.tokens.use.direct",
		}, true
	case "openrouter":
		return Provider{
			Account:       "OpenRouter",
			Server:        "https://openrouter.ai",
			AuthorizePath: "/auth",
			TokenPath:     "/api/v1/auth/keys",
			IssuesKey:     true,
		}, true
	case "github-copilot":
		return Provider{
			Account:    "GitHub",
			Server:     "https://github.com",
			DevicePath: "/login/device/code",
			TokenPath:  "/login/oauth/access_token",
			Scope:      "read:user",
		}, true
	case "xai":
		return Provider{
			Account:    "xAI",
			Server:     "https://auth.x.ai",
			DevicePath: "/oauth2/device/code",
			TokenPath:  "/oauth2/token",
			Scope:      "openid profile email offline_access api:access",
		}, true
	case "kimi-coding":
		return Provider{
			Account:    "Kimi",
			Server:     "https://auth.kimi.com",
			DevicePath: "/api/oauth/device_authorization",
			TokenPath:  "/api/oauth/token",
		}, true
	}
	return Provider{}, false
}

// NeedsClientID reports whether a sign-in must wait for the user to set a client id.
func (p Provider) NeedsClientID() bool { return p.ClientID == "" && !p.IssuesKey }
