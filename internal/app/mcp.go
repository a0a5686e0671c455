package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/models/oauth"
	"github.com/pith/pith/tool"
)

// MCP returns the servers in force. They outlast a session, for as long as their entries stay the same.
func (a *App) MCP() *hub.Hub { return a.hub }

// MCPServers returns the project's entries, and those that the editor and extensions have added.
func (a *App) MCPServers() []config.MCPServer {
	return slices.Concat(a.project.MCPServers, a.addedServers)
}

func (a *App) newHub() *hub.Hub {
	return hub.New(hub.Options{
		SignInHint: "run pith mcp login",
		Trouble: func(err error) {
			if !a.quietMCP {
				a.notify(err.Error())
			}
		},
		Open: func(page string) { _ = oauth.OpenPage(a.Env("BROWSER"), page, a.Environ) }, // the user has seen the address
		Ask: func(ctx context.Context, q pith.Question) (string, error) {
			if a.Ask == nil {
				return "", pith.ErrUnattended
			}
			return a.Ask(ctx, q)
		},
	})
}

// mcpExtension changes the servers as late as it can, when little else can fail.
func (a *App) mcpExtension(next *current) pith.Extension {
	return pith.Extension{
		Name: "mcp",
		Setup: func(ctx context.Context, s *pith.Session) (pith.Hooks, error) {
			a.startServers(ctx, next, s)
			latest := &next.features.mcp
			hooks := *latest.Load()
			hooks.RouteTool = func(ctx context.Context, call *tool.Call) (*tool.Tool, error) { // an extension may bring a server later
				if route := latest.Load().RouteTool; route != nil {
					return route(ctx, call)
				}
				return nil, nil
			}
			return hooks, ctx.Err()
		},
	}
}

func (a *App) startServers(ctx context.Context, c *current, s *pith.Session) {
	project := c.project
	if c.extensions.HasCommand("mcp") { // as in Pi, such an extension takes over
		project = &config.Project{Dir: project.Dir}
	}
	own := len(project.MCPServers)
	if project.MCP {
		project = a.User.WithServers(project, "the editor", a.Servers, true)
		a.tellOnce(project.Notices...)
		project = a.User.WithServers(project, "an extension", c.extensions.Registered().Servers, false)
		a.tellOnce(project.Notices...)
		c.addedServers = project.MCPServers[own:]
	}
	c.servers = a.mcpEntries(project, c.box)
	a.hub.Configure(c.servers)
	hooks, _ := a.hub.Hooks(ctx, s, c.features.choice.forMCP(c.features.Policy.Hides)) // what is absent is reported as it fails, and is sought again at its use
	c.features.mcp.Store(&hooks)
}

// OpenMCP puts the project's servers in force without a session, and starts none.
// Their failures are the caller's to report.
func (a *App) OpenMCP(ctx context.Context) (err error) {
	a.quietMCP = true
	a.tellOnce(a.project.Notices...)
	if slices.ContainsFunc(a.project.MCPServers, isConfined) {
		a.box, err = a.provideSandbox(ctx, &a.current, a.project.Settings.Sandboxes.Choose(a.Sandbox), nil, new(pith.Options))
	}
	if err == nil {
		a.hub.Configure(a.mcpEntries(a.project, a.box))
	}
	return err
}

// isConfined reports whether a server obeys the sandbox. A project's must, since the model can rewrite its code.
func isConfined(s config.MCPServer) bool { return s.FromProject || s.Sandboxed }

func (a *App) mcpEntries(project *config.Project, sandbox *box) (entries []hub.Entry) {
	for _, s := range project.MCPServers {
		confinedBy := sandbox
		if !isConfined(s) {
			confinedBy = nil
		}
		if s.Disabled {
			continue
		}
		if confinedBy != nil && s.FromProject && s.RunsCommands {
			a.tellOnce(fmt.Sprintf("MCP server %s is skipped: its !command would run outside the sandbox. Use a ${VARIABLE}, or move it to your own mcp.json.", s.Name))
			continue
		}
		type key struct {
			identity, dir string
			sandbox       *box
		}
		entries = append(entries, hub.Entry{
			Name:        s.Name,
			Description: s.Description,
			Exposure:    s.Exposure,
			Rules:       s.Rules,
			Key:         key{s.Identity, project.Dir, confinedBy},
			Config:      a.mcpConfig(s, project.Dir, a.hostEnv(project, sandbox != nil), confinedBy),
		})
	}
	return entries
}

func (a *App) mcpConfig(s config.MCPServer, dir string, environ []string, confinedBy *box) client.Config {
	c := client.Config{
		Command:   s.Command,
		Args:      s.Args,
		Dir:       s.Dir,
		URL:       s.URL,
		SSE:       s.SSE,
		Headers:   a.mcpHeaders(s),
		HTTP:      a.web,
		Stateless: s.Stateless,
		Timeout:   s.Timeout,
		Root:      dir,
	}
	var inherited []string
	if confinedBy != nil && s.URL == "" {
		c.Sandbox = confinedBy
		c.Root = confinedBy.Dir()
	} else if inherited = environ; !filepath.IsAbs(c.Dir) {
		c.Dir = filepath.Join(dir, c.Dir)
	}
	c.Env = func(ctx context.Context) ([]string, error) {
		if err := verify(s); err != nil {
			return nil, err
		}
		env := append([]string{}, inherited...)
		for _, name := range slices.Sorted(maps.Keys(s.Env)) {
			value, err := s.Env[name].Resolve(ctx)
			if err != nil {
				return nil, err
			}
			config.NoteUse(s.Name, name, value)
			env = append(env, name+"="+value)
		}
		return env, nil
	}
	o := s.OAuth
	if s.SignsIn() {
		c.OAuth = &client.OAuth{
			ClientID:          o.ClientID,
			ClientSecret:      o.ClientSecret.Resolve,
			ClientName:        o.ClientName,
			ClientMetadataURL: o.ClientMetadataURL,
			Scopes:            o.Scopes,
			Store:             a.User.MCPTokens(s),
		}
	}
	return c
}

func verify(s config.MCPServer) error {
	if s.Verify == nil {
		return nil
	}
	return s.Verify()
}

func (a *App) mcpHeaders(s config.MCPServer) func(context.Context) (http.Header, error) {
	models := a.catalog
	return func(ctx context.Context) (http.Header, error) {
		if s.RunsCommands {
			if err := verify(s); err != nil {
				return nil, err
			}
		}
		headers := http.Header{}
		for name, secret := range s.Headers {
			value, err := secret.Resolve(ctx)
			if err != nil {
				return nil, err
			}
			headers.Set(name, value)
		}
		if !s.HeadersHelper.IsZero() {
			var more map[string]string
			if printed, err := s.HeadersHelper.Resolve(ctx); err != nil || jsonio.Unmarshal([]byte(printed), &more) != nil {
				return nil, cmp.Or(err, errors.New("its headersHelper must print a JSON object of strings"))
			}
			for name, value := range more {
				headers.Set(name, value)
			}
		}
		for name := range headers {
			config.NoteUse(s.Name, name, headers.Get(name))
		}
		if s.Provider == "" {
			return headers, client.CheckHeaders(headers)
		}
		account, err := models.Account(s.Provider)
		if err == nil {
			err = account.Ready()
		}
		if err != nil {
			return nil, err
		}
		token, err := account.Secret(ctx, 0)
		headers.Set("Authorization", "Bearer "+token)
		return headers, err
	}
}
