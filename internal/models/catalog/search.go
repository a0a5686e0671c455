package catalog

import (
	"context"
	"fmt"
	"net/url"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// search looks at the usual ports, and asks the user about another user's server if it finds no other. It does each once.
func (c *Catalog) search(ctx context.Context) {
	c.scanPorts(ctx)
	if c.searched && !c.asked {
		c.asked = true
		c.askAboutServers(ctx)
	}
}

// scanPorts does nothing if a model is configured. An extension's provider does not hide the servers that the user has worked with.
func (c *Catalog) scanPorts(ctx context.Context) {
	if c.searched {
		return
	}
	active := c.activeSources()
	hasOwn := slices.ContainsFunc(active, func(s *source) bool { return s.custom == nil })
	if hasOwn || len(active) > 0 && !c.User.HasServers() {
		return
	}
	c.searched = true
	for _, found := range server.Search(ctx, c.Ports) {
		switch {
		case c.User.ServerApproved(found.BaseURL(), found.Owner):
			c.addFound(found)
		case found.Mine():
			// The approval is stored for HasServers. A read-only home must not stop the run.
			_ = c.User.ApproveServer(found.BaseURL(), found.Owner)
			c.addFound(found)
		default:
			c.unapproved = append(c.unapproved, found)
		}
	}
}

func (c *Catalog) askAboutServers(ctx context.Context) {
	if len(c.activeSources()) > 0 || c.Confirm == nil {
		return
	}
	for _, found := range c.unapproved {
		if c.Confirm(ctx, describeFound(found)+" It would see your code and choose the commands that pith runs. Use it from now on?") {
			if err := c.User.ApproveServer(found.BaseURL(), found.Owner); err != nil {
				c.Notify("Your answer holds for this run only: " + err.Error())
			}
			c.addFound(found)
			return
		}
	}
}

func (c *Catalog) addFound(found server.Found) {
	found.SetRemedies(Remedies())
	id := found.Kind.Traits().Provider
	s := &source{
		server: found.Server,
		Provider: config.Provider{
			ID:      id,
			API:     llm.APIChatCompletions,
			BaseURL: found.BaseURL(),
			APIKey:  c.keyFor(server.Kind(id)),
		},
	}
	if slices.ContainsFunc(c.sources, func(other *source) bool { return other.ID == s.ID }) {
		s.ID += "-" + portOf(s.BaseURL)
	}
	if !s.APIKey.IsZero() || c.APIKey != "" {
		s.server = found.WithCredentials(s.credentials(nil))
	}
	c.shareFiles(s.server)
	c.sources = append(c.sources, s)
}

func portOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Port()
}

func describeFound(found server.Found) string {
	owner := "a user whom this system does not name"
	if found.Owner != server.UnknownOwner {
		owner = "user " + strconv.Itoa(found.Owner)
		if account, err := user.LookupId(strconv.Itoa(found.Owner)); err == nil {
			owner = "user " + account.Username
		}
	}
	return fmt.Sprintf("A model server (%s) listens on port %s, run by %s.", found.Kind, portOf(found.BaseURL()), owner)
}

// Approve remembers that the server now on a local port may be used.
func Approve(ctx context.Context, u *config.User, port int) (description string, err error) {
	found := server.Search(ctx, []int{port})
	if len(found) == 0 {
		return "", fmt.Errorf("no model server answers on 127.0.0.1:%d", port)
	}
	return describeFound(found[0]), u.ApproveServer(found[0].BaseURL(), found[0].Owner)
}

// ErrNoModel returns the error that says how to get a model.
func (c *Catalog) ErrNoModel() error {
	var b strings.Builder
	if len(c.unusable) > 0 {
		fmt.Fprintf(&b, "%s\n", errUnusable(c.unusable[0]))
	}
	b.WriteString("Run pith in a terminal, and it sets one up. Or have it download and run one:\n  pith --model hf:unsloth/Qwen3.5-9B-MTP-GGUF ...\n")
	for _, found := range c.unapproved {
		fmt.Fprintf(&b, "%s To use it from now on: pith trust --port %s\n", describeFound(found), portOf(found.BaseURL()))
	}
	ports := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.Ports), "[]"), " ", ", ")
	fmt.Fprintf(&b, "Or start a local server, and pith finds it (ports %s). For example:\n", ports)
	b.WriteString("  llama-server -hf ggml-org/gpt-oss-20b-GGUF -c 32768\n")
	b.WriteString("Or name one that runs elsewhere:\n  LLAMA_BASE_URL=http://HOST:8080 pith ...\n")
	fmt.Fprintf(&b, "Or list it in %s:\n", filepath.Join(c.User.Dir, "models.json"))
	b.WriteString(`  {"providers": {"mine": {"baseUrl": "http://HOST:8000/v1"}}}`)
	if ready := c.readyClouds(); len(ready) > 0 {
		fmt.Fprintf(&b, "\nOr name a model in the cloud:\n  pith --model %s/PATTERN", ready[0].ID)
	} else if !c.cloudHidden() {
		b.WriteString("\nOr sign in to a cloud provider:\n  pith auth login")
	}
	return fmt.Errorf("%w.\n%s", ErrNone, &b)
}

func errUnusable(model llm.Model) error {
	return fmt.Errorf("%s is configured for the API %q, which pith does not speak; a local server's is %s", model, model.API, llm.APIChatCompletions)
}
