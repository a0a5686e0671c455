package cli

import (
	"context"
	"os"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature/configure"
	"github.com/pith/pith/internal/models/catalog"
)

type trustCommand struct {
	Dir      string `arg:"" optional:"" type:"existingdir" help:"The project, if not this folder; the answer covers the folders beneath it too."`
	Deny     bool   `xor:"what" help:"Store a no."`
	Port     int    `xor:"what" help:"Trust the model server on this local port, not a project, for as long as the same user runs it."`
	AgentDir string `placeholder:"DIR" help:"Use this folder in place of ~/.pith."`
}

func (*trustCommand) Help() string {
	return "Store whether a project's own files are loaded, and approve what they would run as it is now."
}

func (f *trustCommand) Run(ctx context.Context, c *cli) error {
	user, err := app.LoadUser(os.Getenv, f.AgentDir)
	if err != nil {
		return err
	}
	if f.Port != 0 {
		server, err := catalog.Approve(ctx, user, f.Port)
		if err != nil {
			return err
		}
		return c.say(server + " It is trusted.")
	}
	approval := user.Approval(f.Dir)
	if err := user.SaveTrust(approval, !f.Deny); err != nil {
		return err
	}
	if f.Deny {
		return c.say(approval.Dir + " is not trusted.")
	}
	return c.say(approval.Dir + " is trusted." + configure.Grants(approval))
}
