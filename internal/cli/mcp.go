package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature/mcpservers"
	"github.com/pith/pith/internal/feature/sandboxing"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/llm"
)

// MCPFlags name a server. The parser needs the names of embedded types exported.
type MCPFlags struct {
	CommonFlags
	Name  string `arg:"" help:"The server."`
	Local bool   `short:"l" help:"It is the project's, in .pi/mcp.json."`
}

type mcpCommands struct {
	Add    addMCPCommand    `cmd:"" args:"NAME" help:"Add a server: -- PROGRAM [ARGUMENT...], or --url URL."`
	Remove removeMCPCommand `cmd:"" args:"NAME" help:"Remove a server."`
	List   listMCPCommand   `cmd:"" help:"Connect to each server, and show how it stands."`
	Login  signMCPCommand   `cmd:"" args:"NAME" help:"Sign in to a server."`
	Logout signMCPCommand   `cmd:"" args:"NAME" help:"Remove what login has stored."`
}

// mcpEntry is an entry of mcp.json, and the flags that make it.
type mcpEntry struct {
	Command string            `json:"command,omitzero" kong:"-"`
	Args    []string          `json:"args,omitempty" kong:"-"`
	Env     map[string]string `json:"env,omitempty" mapsep:"none" placeholder:"KEY=VALUE" help:"A variable for the program. The value may be $${VARIABLE} or !COMMAND."`
	Cwd     string            `json:"cwd,omitzero" placeholder:"DIR" help:"The folder to start the program in."`

	URL    string            `json:"url,omitzero" help:"The server's address."`
	Header map[string]string `json:"headers,omitempty" mapsep:"none" placeholder:"KEY=VALUE" help:"A header for each request."`
	OAuth  struct {
		ClientID           string `json:"clientId,omitzero" placeholder:"ID" help:"A client that is registered already."`
		ClientSecret       string `json:"clientSecret,omitzero" placeholder:"SECRET" help:"Its secret."`
		CallbackPort       int    `json:"callbackPort,omitzero" placeholder:"PORT" help:"The port that the browser comes back to."`
		ClientName         string `json:"clientName,omitzero" placeholder:"NAME" help:"The name to register under."`
		ClientRegistration string `json:"clientRegistration,omitzero" hidden:""`
	} `json:"oauth,omitzero" embed:"" prefix:"oauth-"`

	Exposure    string `json:"exposure,omitzero" placeholder:"MODE" values:"deferred,direct,codemode,hidden" help:"deferred (the default), direct, codemode or hidden."`
	Description string `json:"description,omitzero" placeholder:"TEXT" help:"What the server offers, for the model."`
}

type addMCPCommand struct {
	MCPFlags
	Entry             mcpEntry `embed:""`
	BearerTokenEnvVar string   `placeholder:"NAME" help:"Send this variable as the bearer token."`
	Program           []string `arg:"" optional:"" sep:"none" help:"After --, the program and its arguments."`
}

func (*addMCPCommand) Help() string {
	return "Add an MCP server, or replace the one of that name."
}

func (f *addMCPCommand) Run(ctx context.Context, c *cli) error {
	entry := f.Entry
	if f.BearerTokenEnvVar != "" {
		if entry.Header == nil {
			entry.Header = map[string]string{}
		}
		entry.Header["Authorization"] = "Bearer ${" + f.BearerTokenEnvVar + "}"
	}
	switch {
	case (len(f.Program) == 0) == (entry.URL == ""):
		return errors.New("give either --url, or a program after --")
	case entry.URL != "" && (len(entry.Env) > 0 || entry.Cwd != ""):
		return errors.New("--env and --cwd are for a program, not a --url")
	case entry.URL == "" && (len(entry.Header) > 0 || entry.OAuth != (mcpEntry{}).OAuth):
		return errors.New("headers and OAuth are for a --url, not a program")
	case entry.URL == "" && client.CheckURL(f.Program[0]) == nil:
		return errors.New("put --url before an address")
	case entry.URL == "":
		entry.Command = f.Program[0]
		entry.Args = f.Program[1:]
	}
	for name, value := range entry.Header {
		if err := client.CheckHeaders(http.Header{name: {value}}); err != nil {
			return fmt.Errorf("%w; write it as NAME=VALUE", err)
		}
	}
	a, err := c.userApp(ctx, f.CommonFlags)
	if err != nil {
		return err
	}
	path := a.User.MCPPath(a.Dir, f.Local)
	backup, err := a.User.BackUpMCPServer(path, f.Name, entry)
	if err != nil {
		return fmt.Errorf("%s is not added: %w", f.Name, err)
	}
	save := func() error { return a.User.SaveMCPServer(path, f.Name, entry) }
	if err := a.User.KeepApproved(a.Dir, f.Local, save); err != nil {
		return fmt.Errorf("%s is not added: %w", f.Name, err)
	}
	outcome := fmt.Sprintf("%s is in %s. To try it: pith mcp list", f.Name, plain.Path(path, a.User.Home))
	if backup != "" {
		outcome += "\nThe entry that it replaces is in " + plain.Path(backup, a.User.Home) + "."
	}
	if f.Local && !a.User.Approves(a.User.Approval(a.Dir)) {
		outcome += "\nThe project's files load once you trust it: pith trust"
	}
	return c.say(outcome)
}

type removeMCPCommand struct {
	MCPFlags
}

func (*removeMCPCommand) Help() string {
	return "Remove an MCP server. Its sign-in is kept."
}

func (f *removeMCPCommand) Run(ctx context.Context, c *cli) error {
	a, err := c.userApp(ctx, f.CommonFlags)
	if err != nil {
		return err
	}
	path := a.User.MCPPath(a.Dir, f.Local)
	had, err := a.User.RemoveMCPServer(path, f.Name)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(a.Project().MCPServers, func(s config.MCPServer) bool { return s.Name == f.Name && s.Path != path })
	switch {
	case had:
		return c.say(f.Name + " is removed from " + plain.Path(path, a.User.Home) + ".")
	case at >= 0 && !f.Local:
		return fmt.Errorf("%s is in %s, which pith does not change; /mcp can turn it off", f.Name, a.Project().MCPServers[at].Path)
	}
	return fmt.Errorf("%s has no server %q; --local says whether it is the project's", path, f.Name)
}

// mcpApp calls use with an app that has started the servers of the user and of a trusted project, and has no session.
func (c *cli) mcpApp(ctx context.Context, f CommonFlags, use func(*app.App) error) (err error) {
	given := c.leading.forServers()
	given.AgentDir = f.AgentDir
	a, err := c.newApp(ctx, given, func(llm.Event) {})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if err := mcpservers.OpenWithoutSession(ctx, a.Host, sandboxing.Open); err != nil {
		return err
	}
	return use(a)
}

type listMCPCommand struct {
	CommonFlags
	JSON bool `help:"Print JSON."`
}

func (*listMCPCommand) Help() string {
	return "Connect to each MCP server. The exit code is 1 if an entry is invalid, or a server does not connect."
}

func (f *listMCPCommand) Run(ctx context.Context, c *cli) error {
	return c.mcpApp(ctx, f.CommonFlags, func(a *app.App) error {
		reports := mcpservers.Settle(ctx, a.Host)
		text := mcpservers.Describe(reports, a.User.Home)
		if f.JSON {
			text = string(jsonio.MustMarshal(map[string]any{"servers": reports, "errors": a.Project().MCPFaults}))
		}
		var troubled []string
		for _, r := range reports {
			if r.Troubled() {
				troubled = append(troubled, r.Name)
			}
		}
		switch err := errors.Join(ctx.Err(), c.say(text)); {
		case err != nil:
			return err
		case len(troubled) > 0:
			return errors.New("not connected: " + strings.Join(troubled, ", "))
		case len(a.Project().MCPFaults) > 0:
			return errors.New("the configuration has a fault")
		}
		return nil
	})
}

type signMCPCommand struct {
	MCPFlags
	NoBrowser bool `help:"Print the address of the sign-in, and open no browser."`
	Timeout   int  `default:"300" placeholder:"SECONDS" help:"Give up after this long."`
}

func (*signMCPCommand) Help() string {
	return "Sign in to an MCP server, or out of it."
}

func (f *signMCPCommand) Run(ctx context.Context, c *cli, parsed *kong.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(f.Timeout)*time.Second, errors.New("the time is up; --timeout gives more"))
	defer cancel()
	return c.mcpApp(ctx, f.CommonFlags, func(a *app.App) error {
		isProjects := func(s config.MCPServer) bool { return s.Name == f.Name && s.FromProject }
		if f.Local && !slices.ContainsFunc(a.Project().MCPServers, isProjects) {
			return fmt.Errorf("this project has no MCP server %q, or is not trusted", f.Name)
		}
		if parsed.Selected().Name == "logout" {
			return mcpservers.Logout(ctx, a.Host, c.lines, f.Name)
		}
		return mcpservers.Login(ctx, a.Host, c.lines, f.Name, f.NoBrowser)
	})
}
