package eval

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/eval/gateway"
	"github.com/pith/pith/internal/eval/results"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/provider/chat"
)

// model is one of the user's models. It stays outside the sandbox, with its key.
type model struct {
	choice   catalog.Choice
	manager  *models.Manager
	upstream *gateway.Upstream
	// identified is what the server told when [model.identity] asked.
	identified results.Server
}

// chooseModel finds the model that pith would start with, given these values of --provider and --model.
func chooseModel(ctx context.Context, manager *models.Manager, provider, pattern string) (*model, error) {
	manager.Catalog().Retry.Disabled = true
	manager.Flags.Provider = provider
	manager.Flags.Pattern = pattern
	settings := manager.Settings()
	choice, err := manager.Choose(ctx, history.Selection{}, settings)
	if err != nil {
		return nil, manager.Catalog().WithRemedy(err, "")
	}
	base, err := url.Parse(choice.Model().BaseURL)
	if err != nil || base.Host == "" {
		return nil, fmt.Errorf("%s has no address; give it a baseUrl in models.json", choice.Model())
	}
	client := manager.Catalog().Client
	if own, ok := choice.Own(); ok {
		client = manager.Runner().Client(own)
	}
	upstream := &gateway.Upstream{
		BaseURL:     base,
		Transport:   cmp.Or(client.Transport, http.DefaultTransport),
		Credentials: choice.Credentials,
		Sign:        choice.Signer(),
	}
	return &model{choice: choice, manager: manager, upstream: upstream}, nil
}

// isCloud reports whether the provider is one that pith and Pi know by its name.
func (m *model) isCloud() bool { return cloud.Find(m.choice.Model().Provider) != nil }

// ready loads the model if pith runs it, so that the loading is not counted as an agent's time. It fails if the server is down.
func (m *model) ready(ctx context.Context) (results.Server, error) {
	if _, own := m.choice.Own(); own {
		if _, err := m.manager.Open(ctx, m.choice.Entry, m.manager.Settings()); err != nil {
			return results.Server{}, err
		}
	}
	described := m.choice.Model()
	return m.upstream.Describe(ctx, described.ID, m.isCloud() || chat.Hosted(described.BaseURL))
}

// identity returns what must stay the same for two runs to be of the same model. A server may give one name to
// different files, so it is asked.
func (m *model) identity(ctx context.Context) ([]byte, error) {
	if own, ok := m.choice.Own(); ok {
		return jsonio.Marshal(struct{ Model config.LocalModel }{own})
	}
	server, err := m.ready(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; start it, and run this command again", err)
	}
	m.identified = server
	if server.Flags != "" { // A router tells the rest only while the model is loaded.
		return []byte(server.Flags), nil
	}
	return jsonio.Marshal(server)
}

// isReplaced reports whether the server has been started with another file or window since it was identified.
func (m *model) isReplaced(now results.Server) bool {
	before := m.identified
	bothTell := before.File != "" && now.File != ""
	return bothTell && (now.File != before.File || now.Window != before.Window)
}
