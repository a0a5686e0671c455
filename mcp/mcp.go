// Package mcp gives a session the tools, resources and prompts of MCP servers.
//
// It reads and writes no configuration: the servers are those that it is given,
// and the tokens of a sign-in last as long as the session.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/mcp/hub"
)

// Exposure is how a server's tools reach the model.
type Exposure string

// The exposures.
const (
	// Direct tools are in the tool list from the first request on. This is the default.
	Direct Exposure = "direct"
	// Deferred tools cost no context until the model finds them with tool_search.
	Deferred Exposure = "deferred"
	// Hidden tools cannot be called.
	Hidden Exposure = "hidden"
)

// Rule gives another exposure to some of a server's tools.
type Rule struct {
	// Tool is the server's own name for a tool, or a pattern with "*".
	Tool     string
	Exposure Exposure
}

// Server is an MCP server, with either a Command or a URL.
type Server struct {
	// Name holds letters, digits, "_" and "-". Its tools are mcp__NAME__TOOL.
	Name string
	// Description tells the model what the server's deferred tools are for.
	Description string

	// Command is a program that speaks MCP on its standard input and output. It
	// runs on this machine, and ends with the session or with this process.
	Command string
	Args    []string
	Dir     string
	// Env holds the "NAME=value" pairs that the command gets; nil is this process's.
	Env []string
	// Sandboxed runs the command in the session's sandbox, with Env laid over its variables.
	Sandboxed bool

	// URL is the address of a server that speaks streamable HTTP.
	URL string
	// SSE selects the legacy transport, HTTP with server-sent events.
	SSE bool
	// Headers go with every request. With Authorization among them there is no sign-in.
	Headers http.Header
	// OAuth, if set, signs in when the server asks for it.
	OAuth *OAuth
	// HTTPClient is [http.DefaultClient] if nil.
	HTTPClient *http.Client

	// Timeout is how long the server may be silent on a request. Zero means a minute.
	Timeout time.Duration
	// Exposure is how the tools reach the model. The default is [Direct].
	Exposure Exposure
	// Rules override Exposure. A rule with a tool's exact name wins, and otherwise the first that matches.
	Rules []Rule
}

// OAuth says how to sign in. Without a ClientID or a ClientMetadataURL, the client registers itself.
type OAuth struct {
	// RedirectURL is where the user's browser is sent afterwards.
	RedirectURL string
	// Authorize sends the user to a page, and returns the address on which they end up.
	Authorize func(ctx context.Context, page string) (redirectedTo string, err error)

	ClientID, ClientSecret string
	ClientMetadataURL      string
	// Scopes are asked for in place of those that the server advertises.
	Scopes []string
}

// Extension connects each session that has it to these servers. Their questions go
// to [pith.Options.Ask], and their prompts are among [pith.Session.Commands].
//
// [pith.New] waits for the servers that have direct tools. It fails if one of those
// does not connect within 10 seconds, or if any entry is invalid.
func Extension(servers ...Server) pith.Extension {
	return pith.Extension{
		Name: "mcp",
		Setup: func(ctx context.Context, s *pith.Session) (pith.Hooks, error) {
			var entries []hub.Entry
			var names []string
			for _, server := range servers {
				if err := errors.Join(hub.CheckName(server.Name, names), server.check()); err != nil {
					return pith.Hooks{}, fmt.Errorf("server %q: %w", server.Name, err)
				}
				entries = append(entries, server.entry(s.Sandbox()))
				names = append(names, server.Name)
			}
			h := hub.New(hub.Options{Ask: s.Ask, OnError: func(err error) { s.Notify(err.Error()) }})
			h.Configure(entries)
			hooks, err := h.Hooks(ctx, s, hub.Selection{})
			if err != nil {
				h.Close()
				return pith.Hooks{}, err
			}
			hooks.Close = func() error {
				h.Close()
				return nil
			}
			return hooks, nil
		},
	}
}
