package cli

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/acp"
)

type acpCommand struct {
	Flags flags `embed:""`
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
	opts, err := appOptions(f)
	if err != nil {
		return err
	}
	opts.Version = version()
	return acp.Serve(ctx, opts, c.stdin, untilSignal(ctx, c.stdout))
}
