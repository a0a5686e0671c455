package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// ErrNoRender is the error of a server that does not show its prompts.
var ErrNoRender = errors.New("the server does not show the prompt that it makes of a request")

// Render returns the prompt that the server would make of a chat request's JSON
// body, without inference. It fails with [ErrNoRender] if the server cannot tell,
// and with the server's [*llm.Error] if the template refuses the request.
// Ollama and llama-swap load the model for it.
func (s *Server) Render(ctx context.Context, modelID string, request []byte) (string, error) {
	prompt, err := s.render(ctx, modelID, request)
	if lacksRoute(err) {
		return "", ErrNoRender
	}
	return prompt, err
}

func (s *Server) render(ctx context.Context, modelID string, request []byte) (string, error) {
	info, err := s.Recognize(ctx)
	if err != nil {
		return "", err
	}
	render := info.Traits(modelID).render
	if render == nil {
		return "", ErrNoRender
	}
	return render(ctx, s, modelID, request)
}

// lacksRoute reports whether err comes from a server, or a proxy before it, that has no such path.
func lacksRoute(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return false
	}
	return failure.Status == http.StatusNotFound || failure.Status == http.StatusMethodNotAllowed || failure.Status == http.StatusNotImplemented
}

// withFields returns a request with some fields set, or taken out if their value is nil. The others keep their order.
func withFields(request []byte, fields map[string]any) (jsonio.Object, error) {
	var body jsonio.Object
	if err := jsonio.Unmarshal(request, &body); err != nil {
		return nil, fmt.Errorf("the request to render is not a JSON object: %w", err)
	}
	for name, value := range fields {
		if value == nil {
			body.Delete(name)
		} else {
			body.Set(name, jsonio.MustMarshal(value))
		}
	}
	return body, nil
}

// Tokenize returns the tokens of the prompt that the server would make of a chat request, or nil if it cannot tell.
func (s *Server) Tokenize(ctx context.Context, modelID string, request []byte) []int {
	tokenize := s.AwaitProfile(ctx, modelID).Traits.tokenize
	if tokenize == nil {
		return nil
	}
	// After a failure there are no tokens.
	tokens, _ := tokenize(ctx, s, modelID, request)
	return tokens
}

// ReadsAsRendered reports whether the server reads the prompt of a request as one
// string, so that control tokens count as such even within the text of a message.
func (s *Server) ReadsAsRendered(ctx context.Context, modelID string, request []byte) bool {
	parsesText := s.AwaitProfile(ctx, modelID).Traits.parsesText
	if parsesText == nil {
		return false
	}
	parses, err := parsesText(ctx, s, modelID, request)
	return parses && err == nil
}

func alwaysParsesText(context.Context, *Server, string, []byte) (bool, error) { return true, nil }

// tokenizeChat is for a server whose /tokenize takes a chat request.
func tokenizeChat(ctx context.Context, s *Server, _ string, request []byte) ([]int, error) {
	body, err := withFields(request, map[string]any{"stream": nil, "stream_options": nil})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Tokens []int `json:"tokens"`
	}
	err = s.ask(ctx, "/tokenize", body, &answer)
	return answer.Tokens, err
}

// renderThroughTokens is for a server that shows a prompt only as tokens, which it then spells out.
func renderThroughTokens(ctx context.Context, s *Server, modelID string, request []byte) (string, error) {
	tokens, err := tokenizeChat(ctx, s, modelID, request)
	if err != nil {
		return "", err
	}
	var spelled struct {
		// Prompt is vLLM's field.
		Prompt string `json:"prompt"`
		// Text is SGLang's field.
		Text string `json:"text"`
	}
	question := map[string]any{"model": modelID, "tokens": tokens, "skip_special_tokens": false}
	if err := s.ask(ctx, "/detokenize", question, &spelled); err != nil {
		return "", err
	}
	return checkPrompt(spelled.Prompt + spelled.Text)
}

// checkPrompt checks a prompt that a server has rendered. An empty prompt means that the server did not understand the request.
func checkPrompt(prompt string) (string, error) {
	if prompt == "" {
		return "", ErrNoRender
	}
	return prompt, nil
}
