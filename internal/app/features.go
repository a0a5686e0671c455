package app

import (
	"github.com/pith/pith"
	"github.com/pith/pith/internal/ext/executor"
)

// equip gives a session its tools, and the extensions that its configuration needs.
func (a *App) equip(next *current, opts *pith.Options) error {
	settings := next.project.Settings
	choice, err := a.Tools.choose(settings)
	if err != nil {
		return err
	}
	var others []string
	if a.Env(executor.URLVariable) != "" && !a.NoExtensions {
		others = executor.ToolNames()
		opts.Extensions = append(opts.Extensions, executor.Extension(executor.Options{
			Env: a.Env, HTTP: a.web, Offers: choice.allows, AcceptUnattended: settings.ExecutorAcceptUnattended,
		}))
	}
	opts.Tools = a.builtInTools(settings, choice, others)
	opts.Extensions = append(opts.Extensions, a.mcpExtension(next, choice.forMCP()))
	return nil
}
