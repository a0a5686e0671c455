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
	"strings"
	"sync/atomic"

	"github.com/charmbracelet/x/term"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/environment/container"
	"github.com/pith/pith/internal/eval"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/configure"
	"github.com/pith/pith/internal/feature/piext/children"
	"github.com/pith/pith/internal/front/status"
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
	// stop ends the run gracefully, with a cause.
	stop context.CancelCauseFunc
	// beforeExit, if set, runs before an exit that is not graceful.
	beforeExit atomic.Pointer[func()]
	// foregroundPrograms counts the other programs that have the terminal, or had it a moment ago.
	foregroundPrograms atomic.Int32
	// leading has the flags that stand before a subcommand, where a shell alias puts them.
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
	if signal, ok := errors.AsType[signalError](err); ok {
		return signal.exitCode()
	}
	return 1
}

func (c *cli) run(ctx context.Context, args []string) error {
	if len(args) > 0 && args[0] == localmodel.KeeperCommand {
		return localmodel.Keep(ctx, args[1:], c.stdout)
	}
	if len(args) > 0 && args[0] == container.InsideCommand {
		c.setTerminalLent(true)
		code, err := container.Inside(ctx)
		return cmp.Or(err, error(exitCode(code)))
	}
	if len(args) > 0 && args[0] == eval.InsideCommand {
		code, err := eval.Inside(ctx, args[1:])
		return cmp.Or(err, error(exitCode(code)))
	}
	return c.runCommandLine(ctx, args)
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
	if children.IsChild(opts.Env) {
		err = children.Join(&opts, f.Messages, app.LoadUser)
		return opts, err
	}
	opts.User, err = app.LoadUser(os.Getenv, f.AgentDir)
	if err == nil && f.AgentDir != "" {
		// A pith that one of the commands starts must use the same folder.
		opts.Environ = append(opts.Environ, "PITH_DIR="+opts.User.Dir)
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

func isTerminal(f *os.File) bool { return term.IsTerminal(f.Fd()) }

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// say prints a line on standard output, without any control characters.
func (c *cli) say(text string) error {
	_, err := fmt.Fprintln(c.stdout, plain.Text(text))
	return err
}
