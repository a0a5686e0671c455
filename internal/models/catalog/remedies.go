package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// Remedies returns the command's wording of the providers' errors, which points to its files, flags and slash commands.
func Remedies() server.Remedies {
	return server.Remedies{
		BaseURL:             "baseUrl",
		MaxTokens:           "maxTokens",
		RefusedKey:          "check the API key, or sign in again",
		ChooseModel:         "choose another model with /model",
		NameModel:           "name a model with pith's --model; --list-models shows them",
		ListRouterModels:    "/llama lists them",
		ListAPIs:            "docs/providers.md lists those that it does",
		ListThinkingFormats: "see docs/providers.md for the known ones",
	}
}

// NewServer is [server.New] for the command: the server's errors have its [Remedies].
func NewServer(baseURL string, client *http.Client, credentials func(context.Context) (server.Credentials, error)) *server.Server {
	s := server.New(baseURL, client, credentials)
	s.SetRemedies(Remedies())
	return s
}

// windowRemedy says how to get a larger window from a server.
func windowRemedy(traits server.Traits) string {
	if traits.Overflow == server.Reads { // The server enforces no window, so the configured one counts.
		return strings.TrimSuffix(traits.WindowRemedy, ".") + ", or set its contextWindow in models.json."
	}
	return traits.WindowRemedy
}

// WithRemedy adds to a server's failure what to do about it. The provider may be unknown.
func (c *Catalog) WithRemedy(err error, provider string) error {
	file := filepath.Join(c.User.Dir, "models.json")
	address := "baseUrl in " + file
	key := "apiKey in " + file
	if c.Env("LLAMA_BASE_URL") != "" && (provider == "" || provider == string(server.LlamaCpp)) {
		address = "LLAMA_BASE_URL"
		key = "LLAMA_API_KEY"
	}
	failure, failed := errors.AsType[*llm.Error](err)
	switch {
	case !failed && provider == "":
		return err
	case server.Refused(err):
		return fmt.Errorf("%w\nGive the server's key as %s", err, key)
	case failed && failure.Status >= http.StatusInternalServerError:
		return fmt.Errorf("%w\nWait if the server is loading, or else read its log", err)
	case failed && failure.Kind == llm.Transient:
		return fmt.Errorf("%w\nStart the server, or correct %s", err, address)
	}
	return fmt.Errorf("%w\nCheck the scheme, port and path of %s", err, address)
}
