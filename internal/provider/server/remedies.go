package server

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

// Remedies are the parts of errors and warnings that depend on who reads them. The pith
// command has settings files, flags and slash commands to point to. A program that embeds pith has none.
type Remedies struct {
	// BaseURL names the setting that holds the server's address.
	BaseURL string
	// MaxTokens names the setting that limits a model's output.
	MaxTokens string
	// RefusedKey says what to do when the server refuses the credentials.
	RefusedKey string
	// ChooseModel says how to change to another model.
	ChooseModel string
	// NameModel says how to name a model to a server that has no default.
	NameModel string
	// ListRouterModels says where to find the models of a llama.cpp router.
	ListRouterModels string
	// ListAPIs says where to find the APIs that pith speaks.
	ListAPIs string
	// ListThinkingFormats says where to find the values of compat.thinkingFormat.
	ListThinkingFormats string
}

// LibraryRemedies returns the wording for a program that embeds pith.
func LibraryRemedies() Remedies {
	return Remedies{
		BaseURL:             "the base URL",
		MaxTokens:           "MaxTokens",
		RefusedKey:          "check the API key",
		ChooseModel:         "choose another model",
		NameModel:           "set the model's ID to one that the server lists",
		ListRouterModels:    "name one that it lists",
		ListAPIs:            "use one of the API constants of package llm",
		ListThinkingFormats: `leave it out, or use a known one such as "openai" or "chat-template"`,
	}
}

// Remedies returns the wording for the errors of this server. It starts as [LibraryRemedies].
func (s *Server) Remedies() Remedies { return s.remedies }

// SetRemedies changes that wording. It must not be called while a request is in progress.
func (s *Server) SetRemedies(remedies Remedies) { s.remedies = remedies }

// failureOf reads a response that is not a success. Where the status points to a wrong key or address, it adds the remedy.
func (s *Server) failureOf(resp *http.Response) *llm.Error {
	failure := fault.FromResponse(resp)
	if failure.Kind != llm.Permanent {
		return failure
	}
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		failure.Message += " (" + s.remedies.RefusedKey + ")"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		toCheck := s.remedies.BaseURL
		if !strings.Contains(resp.Request.URL.Path, "/v1") {
			toCheck = "that " + toCheck + " ends in /v1"
		}
		failure.Message += fmt.Sprintf(" (from %s; check the model's id, and %s)", fault.Address(resp.Request.URL), toCheck)
	}
	return failure
}
