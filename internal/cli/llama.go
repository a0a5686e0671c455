package cli

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
)

type llamaCommands struct {
	Install installLlamaCommand `cmd:"" aliases:"update" args:"[TAG]" help:"Install or update llama.cpp's own build for this machine."`
	Remove  removeLlamaCommand  `cmd:"" help:"Remove that build."`
}

type installLlamaCommand struct {
	CommonFlags
	Tag     string `arg:"" optional:"" help:"A release such as b12359 or v1.0.0; otherwise the latest version."`
	Backend string `enum:",cuda,vulkan,rocm,cpu" default:"" placeholder:"NAME" help:"cuda, vulkan, rocm or cpu; otherwise the best that works."`
}

func (*installLlamaCommand) Help() string {
	return "Download llama.cpp's own build from GitHub, check its SHA-256, and run pith's models with it from now on."
}

func (f *installLlamaCommand) Run(ctx context.Context, c *cli) error {
	return c.manageLlama(ctx, f.AgentDir, func(a *app.App) (string, error) {
		return a.Models.InstallLlama(ctx, f.Tag, f.Backend)
	})
}

type removeLlamaCommand struct {
	CommonFlags
}

func (*removeLlamaCommand) Help() string {
	return "Remove the build of llama.cpp that pith has installed. pith then uses the llama-server on PATH, and offers no other."
}

func (f *removeLlamaCommand) Run(ctx context.Context, c *cli) error {
	return c.manageLlama(ctx, f.AgentDir, func(a *app.App) (string, error) { return a.Models.RemoveLlama(ctx) })
}

// manageLlama prints the outcome of a job. The app has the user's proxy, and opens no session.
func (c *cli) manageLlama(ctx context.Context, agentDir string, job func(*app.App) (string, error)) error {
	given := c.leading.forServers()
	given.AgentDir = agentDir
	opts, err := appOptions(given)
	if err != nil {
		return err
	}
	opts.Guide = c.guide(isTerminal(c.stderr))
	opts.OnEvent = c.status.Event
	a, err := app.New(ctx, opts)
	if err != nil {
		return err
	}
	outcome, err := job(a)
	if err := errors.Join(err, a.Close()); err != nil {
		return err
	}
	return c.say(plain.Text(outcome))
}
