package app

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/feature/executor"
	"github.com/pith/pith/internal/models/cloud"
	"github.com/pith/pith/llm"
)

// Keys returns a function that lists what is masked in the current project.
func (a *App) Keys() func() []string { return a.secrets(a.project) }

// Mask takes the user's secrets out of text that no session has masked. It may be called concurrently.
func (a *App) Mask(text string) string { return a.keys.Load().Mask(text) }

// MaskError is [App.Mask] for the text of an error, which may be nil.
func (a *App) MaskError(err error) error { return a.keys.Load().MaskError(err) }

// maskRequest masks a request that an extension makes beside the session.
func (a *App) maskRequest(req *llm.Request) {
	req.System = a.Mask(req.System)
	req.Messages = secret.MapMessages(req.Messages, a.Mask)
}

// maskQuestions masks the questions that do not come through a session, such as those of MCP servers.
func (a *App) maskQuestions() {
	ask := a.Ask
	if ask == nil {
		return
	}
	a.Ask = func(ctx context.Context, q pith.Question) (string, error) {
		q.Title = a.Mask(q.Title)
		q.Body = a.Mask(q.Body)
		return ask(ctx, q)
	}
}

// secrets returns the function for [pith.Options.Secrets]. It runs no command.
func (a *App) secrets(project *config.Project) func() []string {
	user := a.User
	environ := a.hostEnv(project, false)
	given := []string{a.Model.APIKey, a.Env("LLAMA_API_KEY"), a.Env(executor.KeyVariable), a.Env(executor.TokenVariable)}
	for _, p := range cloud.Providers {
		given = append(given, strings.TrimSpace(a.Env(p.KeyVar)), strings.TrimSpace(a.Env(p.BearerVar)))
	}
	environ = append(environ, project.Settings.Sandboxes.Choose(a.Sandbox).Policy.Variables...)
	fixed := sync.OnceValue(func() []string {
		return slices.Concat(secret.AmongKeys(given), secret.InEnvironment(environ), secretsInSettings(project))
	})
	return func() []string {
		secrets := slices.Concat(fixed(), user.Secrets())
		if features := a.shared.Load(); features != nil {
			secrets = append(secrets, features.Hooks.ExportedSecrets()...)
			secrets = append(secrets, features.Policy.Secrets()...)
		}
		return secrets
	}
}

// secretsInSettings returns the secrets that are written into addresses and command lines.
func secretsInSettings(project *config.Project) []string {
	texts := []string{project.Settings.ShellCommandPrefix, project.Settings.HTTPProxy}
	for _, server := range project.MCPServers {
		texts = append(texts, server.URL, server.Command+" "+strings.Join(server.Args, " "))
	}
	return secret.InText(strings.Join(texts, "\n"))
}
