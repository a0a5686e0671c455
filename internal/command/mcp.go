package command

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/models/oauth"
)

const mcpUsage = "[login|logout|reconnect SERVER]"

func (c *call) mcp() error {
	action, name, _ := strings.Cut(c.args, " ")
	name = strings.TrimSpace(name)
	_, interactive := c.ui.(Terminal)
	switch {
	case action == "login":
		return MCPLogin(c.ctx, c.app, c.ui, name, false)
	case action == "logout":
		return MCPLogout(c.ctx, c.app, c.ui, name)
	case action == "reconnect":
		return c.reconnectMCP(name)
	case action != "":
		return errors.New("usage: /mcp " + mcpUsage)
	case interactive && len(c.app.MCPServers()) > 0:
		return c.pickMCPServer()
	}
	c.app.MCP().Await(c.ctx)
	c.ui.Show(DescribeMCP(MCPReports(c.app), c.app.User.Home))
	return nil
}

// mcpServer returns a server that is in force, with its entry.
func mcpServer(a *app.App, name string) (*hub.Server, config.MCPServer, error) {
	entries := a.MCPServers()
	var names []string
	for _, entry := range entries {
		if s := a.MCP().Server(name); s != nil && s.Name == entry.Name {
			return s, entry, nil
		}
		names = append(names, entry.Name)
		if entry.Name == name {
			return nil, entry, fmt.Errorf("MCP server %s is turned off; /mcp turns it on", name)
		}
	}
	if len(names) == 0 {
		return nil, config.MCPServer{}, errors.New("no MCP server is configured; see pith mcp add --help")
	}
	return nil, config.MCPServer{}, fmt.Errorf("name one of the MCP servers: %s", strings.Join(names, ", "))
}

func (c *call) reconnectMCP(name string) error {
	s, _, err := mcpServer(c.app, name)
	if err != nil {
		return err
	}
	s.Restart()
	return c.awaitMCP(s)
}

func (c *call) awaitMCP(s *hub.Server) error {
	c.ui.Busy("Connecting to " + s.Name)
	if err := s.Settle(c.ctx); err != nil {
		return s.Explain(err)
	}
	c.showf("%s is connected, with %s.", s.Name, plain.Count(len(s.Tools()), "tool"))
	return nil
}

// MCPLogin signs in to an MCP server, with or without a session.
func MCPLogin(ctx context.Context, a *app.App, ui UI, name string, noBrowser bool) error {
	c := &call{ctx: ctx, app: a, ui: ui}
	s, entry, err := mcpServer(a, name)
	if err != nil {
		return err
	}
	if !entry.SignsIn() {
		return fmt.Errorf("MCP server %s has no sign-in: that is for servers with a URL and no credential in their entry", s.Name)
	}
	callback, err := oauth.Listen(entry.OAuth.Callback)
	if err != nil {
		return err
	}
	defer callback.Close()
	ui.Busy("Signing in to " + s.Name)
	visit := func(ctx context.Context, page string) (url.Values, error) {
		return callback.Await(ctx, page, c.signInUI(noBrowser))
	}
	if err := s.SignIn(ctx, client.Browser{RedirectURL: callback.URL.String(), Visit: visit}); err != nil {
		return fmt.Errorf("cannot sign in to %s: %w", s.Name, err)
	}
	return c.awaitMCP(s)
}

// MCPLogout removes the sign-ins that are stored under a name, whether or not its server is in force.
func MCPLogout(ctx context.Context, a *app.App, ui UI, name string) error {
	had, err := a.User.ForgetMCPTokens(ctx, name)
	if err != nil {
		return err
	}
	if had {
		ui.Show("The sign-in for " + name + " is removed from this machine.")
	} else {
		ui.Show("No sign-in is stored for " + name + ".")
	}
	if s := a.MCP().Server(name); s != nil {
		s.SignedOut()
	}
	return nil
}

func (c *call) pickMCPServer() error {
	reports := MCPReports(c.app)
	picker := Picker{Title: "MCP servers", Verb: "choose"}
	for _, r := range reports {
		picker.Items = append(picker.Items, Item{Label: r.Name, Detail: r.Summary(), Quiet: !r.Enabled})
	}
	pick, err := c.ui.Pick(c.ctx, picker)
	if err != nil {
		return err
	}
	return c.manageMCP(reports[pick.Index])
}

func (c *call) manageMCP(r MCPReport) error {
	q := Question{Title: r.Name + ": " + r.Summary(), Body: r.Error}
	var actions []func() error
	offer := func(label string, action func() error) {
		q.Choices = append(q.Choices, label)
		actions = append(actions, action)
	}
	tune := func(label string, inProject bool, key string, value any) {
		if filepath.IsAbs(r.Source) { // an editor's or an extension's has no file
			offer(label, func() error { return c.tuneMCP(r.entry, inProject, key, value) })
		}
	}
	if r.Enabled {
		offer("Show its tools and its log", func() error {
			c.ui.Show(r.details(c.app.User.Home))
			return nil
		})
		offer("Reconnect", func() error { return c.reconnectMCP(r.Name) })
		if r.entry.SignsIn() {
			offer("Sign in", func() error { return MCPLogin(c.ctx, c.app, c.ui, r.Name, false) })
			offer("Sign out", func() error { return MCPLogout(c.ctx, c.app, c.ui, r.Name) })
		}
		for _, exposure := range []hub.Exposure{hub.Direct, hub.Deferred, hub.Hidden} {
			if exposure != r.Exposure {
				tune("Make its tools "+string(exposure), false, "exposure", exposure)
			}
		}
	}
	turn := map[bool]string{true: "Turn it off", false: "Turn it on"}[r.Enabled]
	tune(turn, false, "enabled", !r.Enabled)
	if project := c.app.Project(); project.Trusted && r.entry.Tuned != c.app.User.MCPPath(project.Dir, true) {
		tune(turn+" in this project", true, "enabled", !r.Enabled)
	}
	if len(actions) == 0 {
		return errors.New(r.Name + " is turned off by " + r.Source)
	}
	answer, err := c.ui.Ask(c.ctx, q)
	if err != nil {
		return err
	}
	return actions[slices.Index(q.Choices, answer)]()
}

func (c *call) tuneMCP(entry config.MCPServer, inProject bool, key string, value any) error {
	return whenIdle(func(c *call) error {
		if err := c.app.User.TuneMCPServer(entry, c.app.Project().Dir, inProject, key, value); err != nil {
			return err
		}
		c.ui.Busy("Reloading")
		if err := c.app.Reload(c.ctx); err != nil {
			return err
		}
		c.ui.Show("Saved. If that changes the list of tools, the server reads the conversation anew.")
		return nil
	})(c)
}
