package models

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/provider/server"
)

// ErrNeedsKey is the error of a server that was asked without the key that it wants.
var ErrNeedsKey = errors.New("the server wants an API key")

// Probed is a server that has answered, with at least one model.
type Probed struct {
	server.Info
	baseURL, key string
}

// Probe asks the server at an address that the user typed for its models.
func (mgr *Manager) Probe(ctx context.Context, address, key string) (Probed, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(strings.TrimSuffix(strings.TrimRight(address, "/"), "/chat/completions"))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Probed{}, errors.New("that is not a server's address; write one such as gpu-box:8080")
	}
	if u.Path == "" {
		u.Path = "/v1"
	}
	resolved, err := mgr.user.TypedKey(key).Resolve(ctx)
	if err != nil {
		return Probed{}, err
	}
	s := catalog.NewServer(u.String(), mgr.Catalog().Client, func(context.Context) (server.Credentials, error) {
		return server.Credentials{APIKey: resolved}, nil
	})
	info, err := s.Admit(ctx)
	switch {
	case server.Refused(err) && key == "":
		err = ErrNeedsKey
	case server.Refused(err):
		err = fmt.Errorf("the server at %s refuses that key", u.Host)
	case err == nil && len(info.Models) == 0:
		err = fmt.Errorf("the server at %s has no model; load or pull one there", u.Host)
	}
	return Probed{info, s.BaseURL(), key}, err
}

// SaveServer stores a server as a provider of its own, and returns the provider's id.
func (mgr *Manager) SaveServer(ctx context.Context, p Probed) (string, error) {
	id, err := mgr.user.AddServer(string(p.Kind), p.baseURL)
	if err == nil && p.key != "" {
		err = mgr.user.SaveKey(ctx, id, p.key, nil)
	}
	return id, err
}

// Router returns the llama.cpp router that is nearest at hand.
func (mgr *Manager) Router(ctx context.Context) (catalog.Router, error) {
	return mgr.Catalog().Router(ctx, mgr.current.Entry)
}
