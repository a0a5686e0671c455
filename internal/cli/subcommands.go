package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/configure"
	"github.com/pith/pith/internal/feature/export"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

func (c *cli) listModels(ctx context.Context, f *flags) error {
	a, err := c.newApp(ctx, f, func(llm.Event) {})
	if err != nil {
		return err
	}
	defer a.Close()
	if err := piext.LoadProviders(ctx, a.Host); err != nil {
		return err
	}
	search := strings.Join(f.Messages, " ")
	models, err := a.Models.List(ctx, search)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return fmt.Errorf("no model matches %q", search)
	}
	tokens := func(n int) string {
		if n == 0 {
			return "-"
		}
		return strconv.Itoa(n)
	}
	yesNo := func(yes bool) string {
		if yes {
			return "yes"
		}
		return "no"
	}
	var rows strings.Builder
	rows.WriteString("provider\tmodel\tcontext\tmax-out\tthinking\timages\n")
	for _, m := range models {
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\t%s\n", m.Provider, m.ID, tokens(m.ContextWindow), tokens(m.MaxTokens), yesNo(m.Reasoning), yesNo(m.Vision()))
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	if _, err := table.Write([]byte(plain.Text(rows.String()))); err != nil {
		return err
	}
	return table.Flush()
}

func (c *cli) export(ctx context.Context, f *flags) error {
	if len(f.Messages) > 1 {
		return errors.New("--export takes a session, and at most one file to write")
	}
	source, err := c.sessionFile(ctx, f)
	if err != nil {
		return err
	}
	log, err := history.Read(source)
	if err != nil {
		return err
	}
	defer log.Close()
	path := append(f.Messages, export.DefaultName(log))[0]
	if f.Redact {
		err = c.exportRedacted(ctx, f, log, path)
	} else {
		err = export.Save(log, path)
	}
	for _, warning := range log.TakeWarnings() {
		c.status.Say(warning)
	}
	if err == nil {
		_, err = fmt.Fprintln(c.stdout, plain.Text(path))
	}
	return err
}

// sessionFile returns the file that --export names. Only an id needs the configuration.
func (c *cli) sessionFile(ctx context.Context, f *flags) (string, error) {
	if disk.Exists(f.Export) {
		return f.Export, nil
	}
	opts, err := appOptions(f) // without a way to ask for trust
	if err != nil {
		return "", err
	}
	opts.OnEvent = func(llm.Event) {}
	a, err := app.New(ctx, opts)
	if err != nil {
		return "", err
	}
	path, _, err := a.Store.Locate(f.Export)
	return path, err
}

func (c *cli) exportRedacted(ctx context.Context, f *flags, log *history.Log, path string) error {
	a, err := c.authApp(ctx, AuthFlags{f.AgentDir})
	if err != nil {
		return err
	}
	outcome, err := export.SaveRedacted(a.Host, log, path)
	if err == nil {
		c.status.Say(outcome)
	}
	return err
}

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
	approval := user.Approval(f.Dir)
	outcome := approval.Dir + " is trusted." + configure.Grants(approval)
	if f.Port != 0 {
		outcome, err = catalog.Approve(ctx, user, f.Port)
		outcome += " It is trusted."
	} else if err = user.SaveTrust(approval, !f.Deny); f.Deny {
		outcome = approval.Dir + " is not trusted."
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.stdout, plain.Text(outcome))
	return err
}
