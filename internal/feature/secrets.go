package feature

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/core/secret"
)

// Mask takes the user's secrets out of text that no session has masked.
func (h *Host) Mask(text string) string { return h.keys.Load().Mask(text) }

// MaskJSON is [Host.Mask] for the strings in data.
func (h *Host) MaskJSON(data json.RawMessage) json.RawMessage { return h.keys.Load().MaskJSON(data) }

// MaskError is [Host.Mask] for the text of an error, which may be nil.
func (h *Host) MaskError(err error) error { return h.keys.Load().MaskError(err) }

// AskUser puts a question that does not come through a session, such as an MCP server's, and
// masks it first. If nobody can be asked, it returns [pith.ErrUnattended].
func (h *Host) AskUser(ctx context.Context, q pith.Question) (string, error) {
	if h.Ask == nil {
		return "", pith.ErrUnattended
	}
	q.Title = h.Mask(q.Title)
	q.Body = h.Mask(q.Body)
	return h.Ask(ctx, q)
}

// secretsInSettings returns the secrets that are written into addresses and command lines.
func secretsInSettings(project *config.Project) []string {
	texts := []string{project.Settings.ShellCommandPrefix, project.Settings.HTTPProxy}
	for _, server := range project.MCPServers {
		texts = append(texts, server.URL, server.Command+" "+strings.Join(server.Args, " "))
	}
	return secret.InText(strings.Join(texts, "\n"))
}

// UseSecretsOf has [Host.Mask] go by a project from now on. It returns the function for [pith.Options.Secrets].
func (h *Host) UseSecretsOf(project *config.Project) func() []string {
	secrets := h.Secrets(project)
	h.keys.Store(secret.NewKeys(secrets))
	return secrets
}

// Secrets returns a function that lists what is masked in a project. That function runs no command,
// and may be called concurrently. Secrets itself is for the driver.
func (h *Host) Secrets(project *config.Project) func() []string {
	user := h.User
	given := []string{h.Model.APIKey, h.Env("LLAMA_API_KEY")}
	for _, p := range cloud.Providers {
		given = append(given, strings.TrimSpace(h.Env(p.KeyVar)), strings.TrimSpace(h.Env(p.BearerVar)))
	}
	environ := h.ProgramEnv(project, false)
	environ = append(environ, project.Settings.Sandboxes.Choose(h.Sandbox).Policy.Variables...)
	fixed := sync.OnceValue(func() []string {
		return slices.Concat(secret.AmongKeys(given), secret.InEnvironment(environ), secretsInSettings(project))
	})
	return func() []string {
		secrets := slices.Concat(fixed(), user.Secrets())
		for _, f := range h.Features {
			if f.Guard.Secrets != nil {
				secrets = append(secrets, f.Guard.Secrets(h.Agent())...)
			}
		}
		return secrets
	}
}
