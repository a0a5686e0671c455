// Package cli is the pith command: flags, subcommands, and the wiring of the
// process to a front end.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/charmbracelet/x/term"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/environment/box"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/configure"
	"github.com/pith/pith/internal/front/acp"
	"github.com/pith/pith/internal/front/jsonl"
	"github.com/pith/pith/internal/front/print"
	"github.com/pith/pith/internal/front/rpc"
	"github.com/pith/pith/internal/front/status"
	"github.com/pith/pith/internal/front/terminal"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// cli is the process that pith runs in.
type cli struct {
	stdin, stdout, stderr *os.File
	status                *status.Reporter
	// lines asks all the questions that are put outside the interactive terminal.
	lines *lineUI
	// stop ends the run in good order, for a reason.
	stop context.CancelCauseFunc
	// beforeExit, if set, runs before an exit that is not in good order.
	beforeExit atomic.Pointer[func()]
	// borrowers counts the other programs that have the terminal, or just had it.
	borrowers atomic.Int32
	// leading has the flags that stand before a subcommand, as a shell alias puts them.
	leading flags
}

// Main runs pith, and returns its exit code.
func Main(args []string) int {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	c := &cli{
		stdin:  os.Stdin,
		stdout: os.Stdout,
		stderr: os.Stderr,
		status: status.New(untilSignal(ctx, os.Stderr)),
		stop:   stop,
	}
	c.lines = newLineUI(c.stdin, c.stderr)
	c.stopOnSignal()
	err := c.run(ctx, args)
	if err == nil || errors.Is(err, context.Canceled) {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if err == nil || errors.Is(err, errDone) {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok && err.Error() == code.Error() {
		return int(code)
	}
	c.status.Say(err.Error())
	if signal, ok := errors.AsType[signalled](err); ok {
		return signal.exitCode()
	}
	return 1
}

func (c *cli) run(ctx context.Context, args []string) error {
	if len(args) > 0 && args[0] == localmodel.KeeperCommand {
		return localmodel.Keep(ctx, args[1:], c.stdout)
	}
	if len(args) > 0 && args[0] == box.InsideCommand {
		c.lend(true)
		code, err := box.Inside(ctx)
		return cmp.Or(err, error(exitCode(code)))
	}
	return c.runCommandLine(ctx, args)
}

// chatCommand is pith without a subcommand.
type chatCommand struct {
	Flags flags `embed:""`
}

func (*chatCommand) Help() string {
	return `A coding agent for people who run their own models.

Run it in a project to talk to it, or give it one job: pith -p "Fix the failing test"`
}

func (cmd *chatCommand) setExtensionFlags(given []feature.Flag) { cmd.Flags.foreign = given }

func (cmd *chatCommand) Run(ctx context.Context, c *cli) error {
	f := &cmd.Flags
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

// appOptions returns what the flags and the process decide, for any front end.
func appOptions(f *flags) (opts feature.Options, err error) {
	opts = f.options()
	opts.Env = os.Getenv
	opts.Environ = os.Environ()
	opts.Ports = server.UsualPorts
	opts.Dir, err = os.Getwd()
	if err != nil {
		return opts, fmt.Errorf("cannot tell the current directory: %w", err)
	}
	opts.User, err = app.LoadUser(os.Getenv, f.AgentDir)
	if err == nil && f.AgentDir != "" {
		opts.Environ = append(opts.Environ, "PITH_DIR="+opts.User.Dir) // for a pith that a command starts
	}
	return opts, err
}

// newApp loads the configuration for a front end that reports on standard
// error. OnEvent gets the events too.
func (c *cli) newApp(ctx context.Context, f *flags, onEvent func(llm.Event)) (*app.App, error) {
	opts, err := appOptions(f)
	if err != nil {
		return nil, err
	}
	opts.OnEvent = func(e llm.Event) {
		onEvent(e)
		c.status.Event(e)
	}
	attended := f.Mode != "rpc" && isTerminal(c.stdin) && isTerminal(c.stderr)
	opts.Guide = c.guide(attended)
	if attended {
		opts.Confirm = c.confirm
		opts.Ask = c.lines.Ask
		opts.Load.Ask = c.askTrust(ctx)
	}
	return app.New(ctx, opts)
}

func (c *cli) askTrust(ctx context.Context) func(config.Approval) (bool, error) {
	return func(approval config.Approval) (bool, error) {
		question := configure.TrustQuestion(approval)
		if strings.Contains(question.Body, "\n") {
			return c.lines.yesOrNo(ctx, question.Body+"\n"+question.Title)
		}
		return c.lines.yesOrNo(ctx, question.Title+" "+question.Body)
	}
}

// confirm reports whether the user says yes. No answer is a no.
func (c *cli) confirm(ctx context.Context, question string) bool {
	yes, err := c.lines.yesOrNo(ctx, question)
	return yes && err == nil
}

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
		Lent:       c.lend,
		BeforeExit: func(restore func()) { c.beforeExit.Store(&restore) },
	})
}

func (c *cli) runPrompts(ctx context.Context, f *flags) (err error) {
	var events *jsonl.Writer // nil until the header is out
	a, err := c.newApp(ctx, f, func(e llm.Event) {
		if events != nil {
			events.Event(e)
		}
	})
	if err != nil {
		return err
	}
	a.OneShot = true
	a.Screen = feature.Screen{Mode: map[string]string{"text": "print", "json": "json"}[f.Mode], Source: "interactive"}
	defer func() { err = errors.Join(err, a.Close()) }()
	var input print.Input
	steps := []func() error{func() (err error) {
		input, err = c.readInput(ctx, a, f.Messages)
		return err
	}, func() error { return a.Start(ctx) }}
	if len(f.foreign) > 0 { // only the extensions can tell a flag's value from a message
		slices.Reverse(steps)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	if f.Mode == "json" {
		events = jsonl.NewWriter(untilSignal(ctx, c.stdout), c.stop)
		events.Write(a.Log().Header())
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

type acpCommand struct {
	Flags flags `embed:""`
}

func (*acpCommand) Help() string {
	return "Serve an editor through the Agent Client Protocol, on standard input and output. The flags hold for all its sessions."
}

func (cmd *acpCommand) setExtensionFlags(given []feature.Flag) { cmd.Flags.foreign = given }

func (cmd *acpCommand) Run(ctx context.Context, c *cli) error {
	f := &cmd.Flags
	if err := f.check(); err != nil {
		return err
	}
	if len(f.Messages) > 0 || f.Continue || f.Resume || f.Session+f.SessionID+f.Fork != "" {
		return errors.New("pith acp takes no prompt and no session; the editor gives those")
	}
	if f.Print || f.Mode != "text" || f.Export != "" || f.ListModels || f.Version {
		return errors.New("--print, --mode, --export, --list-models and --version do not go with pith acp; leave out one or the other")
	}
	opts, err := appOptions(f)
	opts.Version = version()
	if err != nil {
		return err
	}
	return acp.Serve(ctx, opts, c.stdin, untilSignal(ctx, c.stdout))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(f.Fd()) }

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
