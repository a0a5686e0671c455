package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/jsonl"
	"github.com/pith/pith/internal/front/print"
	"github.com/pith/pith/internal/front/rpc"
	"github.com/pith/pith/internal/front/terminal"
	"github.com/pith/pith/llm"
)

// chatCommand is pith without a subcommand.
type chatCommand struct {
	Flags flags `embed:""`
}

func (*chatCommand) Help() string {
	return `A coding agent for people who run their own models.

Run it in a project to talk to it, or give it one job: pith -p "Fix the failing test"`
}

func (cmd *chatCommand) setExtensionFlags(given []feature.Flag) { cmd.Flags.extensionFlags = given }

func (cmd *chatCommand) Run(ctx context.Context, c *cli) error {
	f := &cmd.Flags
	// In "--export --redact SESSION", the parser has taken --redact for the value of --export.
	if f.Export == "--redact" && len(f.Messages) > 0 {
		f.Export = f.Messages[0]
		f.Redact = true
		f.Messages = f.Messages[1:]
	}
	if f.Version {
		_, err := fmt.Fprintln(c.stdout, "pith", version())
		return err
	}
	if err := f.check(); err != nil {
		return err
	}
	switch {
	case f.ListModels:
		return c.listModels(ctx, f)
	case f.Export != "":
		return c.export(ctx, f)
	case f.Mode == "text" && !f.Print && isTerminal(c.stdin) && isTerminal(c.stdout):
		return c.interact(ctx, f)
	case f.Resume:
		return errors.New("--resume needs the interactive terminal; use -c for the latest session, or --session ID")
	case f.Mode == "rpc":
		return c.serveRPC(ctx, f)
	}
	return c.runPrompts(ctx, f)
}

// interact runs the interactive terminal.
func (c *cli) interact(ctx context.Context, f *flags) error {
	opts, err := appOptions(f)
	if err != nil {
		return err
	}
	opts.Interactive = true
	opts.Version = version()
	if os.Getenv("TERM") == "dumb" {
		return errors.New(`this terminal cannot move its cursor (TERM is dumb); give pith a job with: pith -p "..."`)
	}
	if f.TUIMode == "fullscreen" {
		c.status.Say("--tui-mode fullscreen has no effect: pith always writes to the terminal's own scrollback.")
	}
	return terminal.Run(ctx, terminal.Options{
		App:        opts,
		In:         c.stdin,
		Out:        c.stdout,
		Version:    version(),
		Resume:     f.Resume,
		Verbose:    f.Verbose,
		Theme:      f.UseTheme,
		ThemePaths: f.Theme,
		NoThemes:   f.NoThemes,
		Input:      func(a *app.App) (print.Input, error) { return readArguments(a, f.Messages) },
		Lent:       c.setTerminalLent,
		BeforeExit: func(restore func()) { c.beforeExit.Store(&restore) },
	})
}

// runPrompts runs pith without a user, as -p and --mode json do.
func (c *cli) runPrompts(ctx context.Context, f *flags) (err error) {
	var events *jsonl.Writer // It stays nil until the session's header is written.
	a, err := c.newApp(ctx, f, func(e llm.Event) {
		if events != nil {
			events.Event(e)
		}
	})
	if err != nil {
		return err
	}
	a.OneShot = true
	a.Screen = feature.Screen{Mode: "print", Source: "interactive"}
	if f.Mode == "json" {
		a.Screen.Mode = "json"
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	input, err := c.startWithInput(ctx, a, f)
	if err != nil {
		return err
	}
	if f.Mode == "json" {
		events = jsonl.NewWriter(untilSignal(ctx, c.stdout), c.stop)
		events.Write(a.Session().HeaderJSON())
	}
	answer, err := print.Run(ctx, a, input, func(text string) {
		if events != nil {
			events.Write(jsonl.Notification(text))
		}
	})
	if answer == "" || f.Mode == "json" {
		return err
	}
	if isTerminal(c.stdout) {
		answer = plain.Text(answer)
	}
	_, writeErr := fmt.Fprintln(untilSignal(ctx, c.stdout), strings.TrimSuffix(answer, "\n"))
	return errors.Join(err, writeErr)
}

// startWithInput starts the app and reads the prompts. It reads them first if it can, so that a mistake in them starts nothing.
func (c *cli) startWithInput(ctx context.Context, a *app.App, f *flags) (print.Input, error) {
	if len(f.extensionFlags) > 0 {
		// Only the extensions can tell the value of one of their flags from a message.
		if err := a.Start(ctx); err != nil {
			return print.Input{}, err
		}
		return c.readInput(ctx, a, f.Messages)
	}
	input, err := c.readInput(ctx, a, f.Messages)
	if err != nil {
		return input, err
	}
	return input, a.Start(ctx)
}

func (c *cli) serveRPC(ctx context.Context, f *flags) (err error) {
	server := rpc.New(jsonl.NewWriter(untilSignal(ctx, c.stdout), c.stop))
	a, err := c.newApp(ctx, f, func(e llm.Event) {
		server.Event(e)
		if e.Type == llm.AgentSettled && e.Err != nil {
			c.status.Say(e.Err.Error())
		}
	})
	if err != nil {
		return err
	}
	a.Ask = server.Ask
	a.Display = server.Display
	a.Screen = server.UI()
	a.Quit = func() { c.stop(errDone) }
	defer func() { err = errors.Join(err, a.Close()) }()
	if err := a.Start(ctx); err != nil {
		return err
	}
	return server.Serve(ctx, a, c.stdin)
}
