package mcpservers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/models/catalog"
)

// isConfined reports whether a server obeys the sandbox. A project's must, since the model can rewrite its code.
func isConfined(s config.MCPServer) bool { return s.FromProject || s.Sandboxed }

func entriesOf(host *feature.Host, project *config.Project, sandbox *feature.Sandbox) (entries []hub.Entry) {
	for _, s := range project.MCPServers {
		confinedBy := sandbox
		if !isConfined(s) {
			confinedBy = nil
		}
		if s.Disabled {
			continue
		}
		if confinedBy != nil && s.FromProject && s.RunsCommands {
			host.NotifyOnce(fmt.Sprintf("MCP server %s is skipped: its !command would run outside the sandbox. "+
				"Use a ${VARIABLE}, or move it to your own mcp.json.", s.Name))
			continue
		}
		type key struct {
			identity, dir string
			sandbox       *feature.Sandbox
		}
		entries = append(entries, hub.Entry{
			Name:        s.Name,
			Description: s.Description,
			Exposure:    s.Exposure,
			Rules:       s.Rules,
			Key:         key{s.Identity, project.Dir, confinedBy},
			Config:      clientConfig(host, s, project.Dir, host.ProgramEnv(project, sandbox != nil), confinedBy),
		})
	}
	return entries
}

func clientConfig(host *feature.Host, s config.MCPServer, dir string, environ []string, confinedBy *feature.Sandbox) client.Config {
	models := host.Models.Catalog()
	c := client.Config{
		Command:   s.Command,
		Args:      s.Args,
		Dir:       s.Dir,
		URL:       s.URL,
		SSE:       s.SSE,
		HTTP:      host.HTTP,
		Stateless: s.Stateless,
		Timeout:   s.Timeout,
		Root:      dir,
	}
	var inherited []string
	if confinedBy != nil && s.URL == "" {
		c.Sandbox = confinedBy
		c.Root = confinedBy.Dir()
	} else {
		inherited = environ
		if !filepath.IsAbs(c.Dir) {
			c.Dir = filepath.Join(dir, c.Dir)
		}
	}
	c.Env = func(ctx context.Context) ([]string, error) { return resolveEnv(ctx, s, inherited) }
	c.Headers = func(ctx context.Context) (http.Header, error) { return resolveHeaders(ctx, models, s) }
	o := s.OAuth
	if s.SignsIn() {
		c.OAuth = &client.OAuth{
			ClientID:          o.ClientID,
			ClientSecret:      o.ClientSecret.Resolve,
			ClientName:        o.ClientName,
			ClientMetadataURL: o.ClientMetadataURL,
			Scopes:            o.Scopes,
			Store:             host.User.MCPTokens(s),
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

// resolveEnv returns the environment of a server's program, and notes the secrets in it.
func resolveEnv(ctx context.Context, s config.MCPServer, inherited []string) ([]string, error) {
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

// resolveHeaders returns the headers of a request to a server, and notes the secrets in them.
func resolveHeaders(ctx context.Context, models *catalog.Catalog, s config.MCPServer) (http.Header, error) {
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
	if err := addHelperHeaders(ctx, headers, s.HeadersHelper); err != nil {
		return nil, err
	}
	for name := range headers {
		config.NoteUse(s.Name, name, headers.Get(name))
	}
	if s.Provider == "" {
		return headers, client.CheckHeaders(headers)
	}

	account, err := models.Account(s.Provider)
	if err != nil {
		return nil, err
	}
	if err := account.Ready(); err != nil {
		return nil, err
	}
	token, err := account.Secret(ctx, 0)
	headers.Set("Authorization", "Bearer "+token)
	return headers, err
}

// addHelperHeaders adds the headers that a server's headersHelper prints, if it has one.
func addHelperHeaders(ctx context.Context, headers http.Header, helper config.Secret) error {
	if helper.IsZero() {
		return nil
	}
	printed, err := helper.Resolve(ctx)
	if err != nil {
		return err
	}
	var more map[string]string
	if jsonio.Unmarshal([]byte(printed), &more) != nil {
		return errors.New("its headersHelper must print a JSON object of strings")
	}
	for name, value := range more {
		headers.Set(name, value)
	}
	return nil
}
