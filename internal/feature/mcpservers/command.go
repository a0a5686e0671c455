package mcpservers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/accounts"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/models/oauth"
)

const usage = "[login|logout|reconnect SERVER]"

func manage(c *feature.Call) error {
	action, name, _ := strings.Cut(c.Args, " ")
	name = strings.TrimSpace(name)
	interactive := c.InTerminal()
	switch {
	case action == "login":
		return Login(c.Context(), c.Host, c.UI, name, false)
	case action == "logout":
		return Logout(c.Context(), c.Host, c.UI, name)
	case action == "reconnect":
		return reconnect(c, name)
	case action != "":
		return errors.New("usage: /mcp " + usage)
	case interactive && len(Configured(c.Host)) > 0:
		return pickServer(c)
	}
	Hub(c.Host).Await(c.Context())
	c.UI.Show(Describe(Reports(c.Host), c.User.Home))
	return nil
}

// findServer returns a server that is in force, with its entry.
func findServer(host *feature.Host, name string) (*hub.Server, config.MCPServer, error) {
	entries := Configured(host)
	var names []string
	for _, entry := range entries {
		if s := Hub(host).Server(name); s != nil && s.Name == entry.Name {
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

func reconnect(c *feature.Call, name string) error {
	s, _, err := findServer(c.Host, name)
	if err != nil {
		return err
	}
	s.Restart()
	return await(c, s)
}

func await(c *feature.Call, s *hub.Server) error {
	c.UI.Busy("Connecting to " + s.Name)
	if err := s.Settle(c.Context()); err != nil {
		return s.Explain(err)
	}
	c.Showf("%s is connected, with %s.", s.Name, plain.Count(len(s.Tools()), "tool"))
	return nil
}

// Login signs in to an MCP server, with or without a session.
func Login(ctx context.Context, host *feature.Host, ui feature.UI, name string, noBrowser bool) error {
	c := feature.NewCall(ctx, host, ui)
	s, entry, err := findServer(host, name)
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
	err = accounts.InBrowser(c, noBrowser, func(ctx context.Context, user oauth.UI) error {
		visit := func(ctx context.Context, page string) (url.Values, error) { return callback.Await(ctx, page, user) }
		return s.SignIn(ctx, client.Browser{RedirectURL: callback.URL.String(), Visit: visit})
	})
	if err != nil {
		return fmt.Errorf("cannot sign in to %s: %w", s.Name, err)
	}
	return await(c, s)
}

// Logout removes the sign-ins that are stored under a name, whether or not its server is in force.
func Logout(ctx context.Context, host *feature.Host, ui feature.UI, name string) error {
	had, err := host.User.ForgetMCPTokens(ctx, name)
	if err != nil {
		return err
	}
	if had {
		ui.Show("The sign-in for " + name + " is removed from this machine.")
	} else {
		ui.Show("No sign-in is stored for " + name + ".")
	}
	if s := Hub(host).Server(name); s != nil {
		s.SignedOut()
	}
	return nil
}

func pickServer(c *feature.Call) error {
	reports := Reports(c.Host)
	picker := feature.Picker{Title: "MCP servers", Verb: "choose"}
	for _, r := range reports {
		picker.Items = append(picker.Items, feature.Item{Label: r.Name, Detail: r.Summary(), Quiet: !r.Enabled})
	}
	pick, err := c.UI.Pick(c.Context(), picker)
	if err != nil {
		return err
	}
	return manageServer(c, reports[pick.Index])
}

func manageServer(c *feature.Call, r Report) error {
	q := pith.Question{Title: r.Name + ": " + r.Summary(), Body: r.Error}
	var actions []func() error
	offer := func(label string, action func() error) {
		q.Choices = append(q.Choices, label)
		actions = append(actions, action)
	}
	tune := func(label string, inProject bool, key string, value any) {
		// A server of an editor or an extension has no file in which to save a change.
		if filepath.IsAbs(r.Source) {
			offer(label, func() error { return saveChange(c, r.entry, inProject, key, value) })
		}
	}
	if r.Enabled {
		offer("Show its tools and its log", func() error {
			c.UI.Show(r.details(c.User.Home))
			return nil
		})
		offer("Reconnect", func() error { return reconnect(c, r.Name) })
		if r.entry.SignsIn() {
			offer("Sign in", func() error { return Login(c.Context(), c.Host, c.UI, r.Name, false) })
			offer("Sign out", func() error { return Logout(c.Context(), c.Host, c.UI, r.Name) })
		}
		for _, exposure := range []hub.Exposure{hub.Direct, hub.Deferred, hub.ForScripts, hub.Hidden} {
			if exposure != r.Exposure {
				tune("Make its tools "+string(exposure), false, "exposure", exposure)
			}
		}
	}
	turn := "Turn it on"
	if r.Enabled {
		turn = "Turn it off"
	}
	tune(turn, false, "enabled", !r.Enabled)
	if project := c.Project(); project.Trusted && r.entry.Tuned != c.User.MCPPath(project.Dir, true) {
		tune(turn+" in this project", true, "enabled", !r.Enabled)
	}
	if len(actions) == 0 {
		return errors.New(r.Name + " is turned off by " + r.Source)
	}
	answer, err := c.UI.Ask(c.Context(), q)
	if err != nil {
		return err
	}
	return actions[slices.Index(q.Choices, answer)]()
}

func saveChange(c *feature.Call, entry config.MCPServer, inProject bool, key string, value any) error {
	if err := c.NeedIdle(); err != nil {
		return err
	}
	if err := c.User.TuneMCPServer(entry, c.Project().Dir, inProject, key, value); err != nil {
		return err
	}
	c.UI.Busy("Reloading")
	if err := c.Sessions.Reload(c.Context()); err != nil {
		return err
	}
	c.UI.Show("Saved. If that changes the list of tools, the server reads the conversation anew.")
	return nil
}
