// Package executor connects a session to Executor, a gateway in whose sandbox the
// model's code calls the user's integrations. None of those enters the context.
package executor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/tool"
)

// The variables that configure Executor; no file does.
const (
	URLVariable   = "EXECUTOR_MCP_URL"
	KeyVariable   = "EXECUTOR_API_KEY"
	TokenVariable = "EXECUTOR_AUTH_TOKEN"
)

// timeout is generous, since an execution may call many services and reports no progress.
const timeout = 10 * time.Minute

// Options connect the gateway to its session.
type Options struct {
	Env  func(name string) string
	HTTP *http.Client
	// Offers says which of the tools are wanted.
	Offers func(name string) bool
	// AcceptUnattended lets the model accept a paused execution when nobody can be asked.
	AcceptUnattended bool
}

// gateway is one session's connection to Executor.
type gateway struct {
	Options
	session *pith.Session
	client  *client.Client
	// configErr is what is wrong with the configuration. It is reported at each use.
	configErr error
	endpoint  *url.URL
	// credential names the variable that the bearer comes from, if any.
	credential string
	// paused holds what each paused execution asks, by its id.
	paused sync.Map
}

// newHooks returns the tools and the command. It does not connect, so that a session starts even if Executor is down.
func newHooks(opts Options, s *pith.Session) pith.Hooks {
	g := newGateway(opts, s)
	command := pith.Command{
		Name:        "executor",
		Description: "Show Executor's endpoint and its tools",
		Run:         g.status,
	}
	return pith.Hooks{
		Tools:    slices.DeleteFunc(g.tools(), func(t tool.Tool) bool { return !opts.Offers(t.Name) }),
		Commands: func() []pith.Command { return []pith.Command{command} },
		Close: func() error {
			g.client.Close()
			return nil
		},
	}
}

func newGateway(opts Options, s *pith.Session) *gateway {
	g := &gateway{Options: opts, session: s, endpoint: new(url.URL)}
	headers := http.Header{}
	// If both variables are set, the key wins.
	for _, name := range []string{TokenVariable, KeyVariable} {
		if bearer := strings.TrimSpace(opts.Env(name)); bearer != "" {
			g.credential = name
			headers.Set("Authorization", "Bearer "+bearer)
		}
	}
	switch address := strings.TrimSpace(opts.Env(URLVariable)); {
	case client.CheckURL(address) != nil:
		g.configErr = errors.New(URLVariable + " must be a URL such as http://127.0.0.1:4788/mcp")
	case client.CheckHeaders(headers) != nil:
		g.configErr = errors.New(g.credential + " has a line break in it")
	default:
		g.endpoint, _ = url.Parse(address) // The address has been checked.
		query := g.endpoint.Query()
		query.Set("elicitation_mode", "model") // In any other mode, resume takes other arguments.
		g.endpoint.RawQuery = query.Encode()
	}
	g.client = client.New(client.Config{
		URL:      g.endpoint.String(),
		HTTP:     opts.HTTP,
		Timeout:  timeout,
		NoStream: true,
		Headers:  func(context.Context) (http.Header, error) { return headers, nil },
		Ended:    func(error) { g.paused.Clear() }, // After a restart, the same ids stand for other executions.
	})
	return g
}

// explain gives the remedy for a failure to reach Executor.
func (g *gateway) explain(err error) error {
	status := client.StatusOf(err)
	if status != http.StatusUnauthorized && status != http.StatusForbidden {
		return fmt.Errorf("the call to Executor at %s failed: %w", g.endpoint.Host, err)
	}
	const (
		hosted = "a key from the API Keys page of your Executor account"
		local  = "the token of your local server: the one given to --auth-token, or that in ~/.executor/server-control/auth.json"
	)
	switch g.credential {
	case KeyVariable:
		return fmt.Errorf("%s was refused (%d); set it to %s", KeyVariable, status, hosted)
	case TokenVariable:
		return fmt.Errorf("%s was refused (%d); set it to %s", TokenVariable, status, local)
	}
	return fmt.Errorf("a credential is needed (%d); set %s to %s, or %s to %s", status, KeyVariable, hosted, TokenVariable, local)
}

func (g *gateway) status(ctx context.Context, _ string) (pith.CommandResult, error) {
	if g.configErr != nil {
		return pith.CommandResult{}, g.configErr
	}
	show := "Executor: " + g.endpoint.Redacted()
	if g.credential != "" {
		show += "\nCredential: " + g.credential
	}
	offer, err := g.client.Relist(ctx)
	if err != nil {
		return pith.CommandResult{}, fmt.Errorf("%w\n%s", g.explain(err), show)
	}
	var names []string
	for _, t := range offer.Tools {
		names = append(names, t.Name)
	}
	return pith.CommandResult{Show: show + "\nTools: " + strings.Join(names, ", ")}, nil
}
