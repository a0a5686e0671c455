package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// Check describes a model, or says why it is of no use, without sending it a prompt.
func (c *Catalog) Check(ctx context.Context, e *Entry) (string, error) {
	model, _ := c.Open(ctx, e)
	if e.IsVirtual() {
		return fmt.Sprintf("%s, which is virtual; the models that it routes to are not checked", model), nil
	}
	if _, _, err := e.Credentials(ctx); err != nil {
		return "", fmt.Errorf("%s: %w", model, err)
	}
	if _, err := e.source.awsCredentials(ctx); err != nil {
		return "", fmt.Errorf("%s: %w", model, err)
	}
	if e.server == nil {
		if err := c.checkReachable(ctx, e); err != nil {
			return "", c.WithRemedy(fmt.Errorf("%s: %w", model, err), model.Provider)
		}
		return fmt.Sprintf("%s; its credentials are not tried on the provider", model), nil
	}
	info, err := e.server.Admit(ctx)
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Status == http.StatusNotFound && strings.HasSuffix(e.server.BaseURL(), "/v1") {
		return fmt.Sprintf("%s at %s, which answers, but lists no models", model, e.source.address()), nil
	}
	if err != nil {
		return "", c.WithRemedy(fmt.Errorf("%s: %w", model, err), model.Provider)
	}
	if len(info.Models) > 0 && info.Offer(model.ID).ID == "" {
		return "", fmt.Errorf("the server at %s has no model %s; load it there, or name one that it has, such as %s",
			e.source.address(), model.ID, info.Models[0].ID)
	}
	if _, callsTools := e.server.Describe(ctx, info.Kind, server.Offer{ID: model.ID}); !callsTools {
		return "", fmt.Errorf("%s cannot call tools; %s", model, Remedies().ChooseModel)
	}
	state := fmt.Sprintf("%s at %s", model, e.source.address())
	window := e.Model().ContextWindow
	if window == 0 {
		return state + "; the server does not tell its window", nil
	}
	state += fmt.Sprintf(", with a window of %d tokens", window)
	if window < chat.SmallWindow {
		return "", fmt.Errorf("%s, which is too small for most work. %s", state, windowRemedy(info.Kind.Traits()))
	}
	return state, nil
}

// checkReachable fails unless something answers at the address of a server of the user's. A refusal counts as an answer.
func (c *Catalog) checkReachable(ctx context.Context, e *Entry) error {
	if e.source.Cloud != nil || e.source.clientFor(e) != nil {
		return nil
	}
	_, err := NewServer(e.model.BaseURL, c.Client, nil).Recognize(ctx)
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Status != 0 && failure.Status < http.StatusInternalServerError {
		return nil
	}
	return err
}
