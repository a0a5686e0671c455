package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/pith/pith/llm"
)

// ErrNoRender is the error of a server that does not show its prompts.
var ErrNoRender = errors.New("the server does not show the prompt that it makes of a request")

// Render returns the prompt that the server would make of a chat request's JSON
// body, without inference. It fails with [ErrNoRender] if the server cannot tell,
// and with the server's [*llm.Error] if the template refuses the request.
// A server with [Traits.RenderLoads] loads the model for it.
func (s *Server) Render(ctx context.Context, modelID string, request []byte) (string, error) {
	info, err := s.Recognize(ctx)
	render := info.Traits(modelID).render
	if err == nil && render == nil {
		return "", ErrNoRender
	}
	prompt := ""
	if err == nil {
		prompt, err = render(ctx, s, modelID, request)
	}
	if lacksRoute(err) {
		return "", ErrNoRender
	}
	return prompt, err
}

// lacksRoute reports whether err comes from a server, or a proxy before it, that has no such path.
func lacksRoute(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && (failure.Status == http.StatusNotFound || failure.Status == http.StatusMethodNotAllowed || failure.Status == http.StatusNotImplemented)
}

// Template returns the source of a model's chat template, or other text that
// changes with it. It is empty if the server does not tell.
func (s *Server) Template(ctx context.Context, modelID string) string {
	info, _ := s.Recognize(ctx) // a server that is not known tells nothing
	if template := info.Traits(modelID).template; template != nil {
		return template(ctx, s, modelID)
	}
	return ""
}

func renderOnLlama(ctx context.Context, s *Server, _ string, request []byte) (string, error) {
	var rendered struct {
		Prompt string `json:"prompt"`
	}
	err := s.ask(ctx, "/apply-template?autoload=false", json.RawMessage(request), &rendered)
	return rendered.Prompt, err
}

func llamaTemplate(ctx context.Context, s *Server, modelID string) string {
	return s.llamaProps(ctx, modelID).Template
}
