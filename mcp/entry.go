package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/sandbox"
)

// check returns an error for every setting that is invalid or would have no effect.
func (s Server) check() error {
	errs := []error{s.Exposure.check()}
	for _, rule := range s.Rules {
		errs = append(errs, rule.Exposure.check())
	}
	switch {
	case (s.Command == "") == (s.URL == ""):
		errs = append(errs, errors.New("it needs either a Command or a URL"))
	case s.Timeout < 0:
		errs = append(errs, errors.New("its Timeout is negative"))
	case s.URL != "":
		errs = append(errs, s.checkURL())
	default:
		errs = append(errs, s.checkCommand())
	}
	return errors.Join(errs...)
}

func (e Exposure) check() error {
	switch {
	case e == "codemode" || e == "codemode-deferred":
		return fmt.Errorf("the exposure %q needs a codemode tool, which the library lacks; use Deferred", e)
	case !slices.Contains([]Exposure{"", Direct, Deferred, Hidden}, e):
		return fmt.Errorf("the exposure %q is none of Direct, Deferred and Hidden", e)
	}
	return nil
}

func (s Server) checkCommand() error {
	if s.SSE || s.Headers != nil || s.OAuth != nil || s.HTTPClient != nil {
		return errors.New("SSE, Headers, OAuth and HTTPClient are for a server with a URL")
	}
	// A relative path is resolved in the server's own folder, so it cannot be checked here.
	isRelativePath := filepath.Base(s.Command) != s.Command && !filepath.IsAbs(s.Command)
	if s.Sandboxed || isRelativePath {
		return nil
	}
	_, err := exec.LookPath(s.Command)
	return err
}

func (s Server) checkURL() error {
	switch {
	case s.Args != nil || s.Dir != "" || s.Env != nil || s.Sandboxed:
		return errors.New("a server with a URL has no Args, Dir or Env, and is not Sandboxed")
	case s.OAuth != nil && s.headers().Get("Authorization") != "":
		return errors.New("with an Authorization header, OAuth would never be used")
	case s.OAuth != nil && (s.OAuth.Authorize == nil || s.OAuth.RedirectURL == ""):
		return errors.New("OAuth needs Authorize and a RedirectURL")
	case s.OAuth != nil && s.OAuth.ClientSecret != "" && s.OAuth.ClientID == "":
		return errors.New("a ClientSecret needs its ClientID")
	}
	return errors.Join(client.CheckURL(s.URL), client.CheckHeaders(s.Headers))
}

// headers returns a copy of Headers with canonical keys, which a map literal may lack.
func (s Server) headers() http.Header {
	headers := http.Header{}
	for name, values := range s.Headers {
		headers[http.CanonicalHeaderKey(name)] = slices.Clone(values)
	}
	return headers
}

// entry converts the server to the hub's form.
func (s Server) entry(box sandbox.Sandbox) hub.Entry {
	headers := s.headers()
	entry := hub.Entry{Name: s.Name, Description: s.Description, Exposure: hub.Exposure(cmp.Or(s.Exposure, Direct))}
	for _, rule := range s.Rules {
		entry.Rules = append(entry.Rules, hub.Rule{
			Tool:     rule.Tool,
			Exposure: hub.Exposure(cmp.Or(rule.Exposure, Direct)),
		})
	}
	entry.Config = client.Config{
		Command: s.Command,
		Args:    s.Args,
		Dir:     s.Dir,
		Env:     constant(s.Env),
		URL:     s.URL,
		SSE:     s.SSE,
		Headers: constant(headers),
		HTTP:    s.HTTPClient,
		Timeout: s.Timeout,
	}
	if s.Sandboxed {
		entry.Config.Sandbox = box
		entry.Config.Root = box.Dir()
	}
	if o := s.OAuth; o != nil {
		entry.Config.OAuth = &client.OAuth{
			ClientID:          o.ClientID,
			ClientSecret:      constant(o.ClientSecret),
			ClientMetadataURL: o.ClientMetadataURL,
			Scopes:            o.Scopes,
			Browser:           &client.Browser{RedirectURL: o.RedirectURL, Visit: o.visit},
		}
	}
	return entry
}

func constant[T any](value T) func(context.Context) (T, error) {
	return func(context.Context) (T, error) { return value, nil }
}

func (o *OAuth) visit(ctx context.Context, page string) (url.Values, error) {
	address, err := o.Authorize(ctx, page)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return u.Query(), nil
}
