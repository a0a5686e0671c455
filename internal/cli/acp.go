package cli

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/accounts"
	"github.com/pith/pith/internal/feature/modelchoice"
	"github.com/pith/pith/internal/front/acp"
)

type acpCommand struct {
	Flags flags `embed:""`
	Setup bool  `xor:"instead" help:"Only set up a default model, and exit. An editor runs this in a terminal."`
	Login bool  `xor:"instead" help:"Only sign in or store an API key, and exit. An editor runs this in a terminal."`
}

func (*acpCommand) Help() string {
	return "Serve an editor through the Agent Client Protocol, on standard input and output. The flags hold for all its sessions."
}

func (cmd *acpCommand) setExtensionFlags(given []feature.Flag) { cmd.Flags.extensionFlags = given }

func (cmd *acpCommand) Run(ctx context.Context, c *cli) error {
	f := &cmd.Flags
	if err := f.check(); err != nil {
		return err
	}
	if len(f.Messages) > 0 || f.choosesSession() {
		return errors.New("pith acp takes no prompt and no session; the editor gives those")
	}
	if f.choosesOutput() {
		return errors.New("--print, --mode, --export, --list-models and --version do not go with pith acp; leave out one or the other")
	}
	if cmd.Setup || cmd.Login {
		return cmd.authenticate(ctx, c)
	}
	opts, err := appOptions(f)
	if err != nil {
		return err
	}
	opts.Version = version()
	return acp.Serve(ctx, opts, c.stdin, untilSignal(ctx, c.stdout))
}

// authenticate is the protocol's terminal authentication. The editor takes the exit status 0 for success.
func (cmd *acpCommand) authenticate(ctx context.Context, c *cli) error {
	a, err := c.userApp(ctx, CommonFlags{AgentDir: cmd.Flags.AgentDir})
	if err != nil {
		return err
	}
	defer a.Close()
	if cmd.Setup {
		return modelchoice.FirstRun(ctx, a.Host, c.lines, func(err error) { c.lines.Show(a.Mask(err.Error())) })
	}
	_, err = accounts.Login(ctx, a.Host, c.lines, accounts.LoginOptions{})
	return err
}
