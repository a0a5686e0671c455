package cli

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/export"
	"github.com/pith/pith/llm"
)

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
	path := export.DefaultName(log)
	if len(f.Messages) == 1 {
		path = f.Messages[0]
	}
	if f.Redact {
		err = c.exportRedacted(ctx, f, log, path)
	} else {
		err = export.Save(log, path)
	}
	for _, warning := range log.TakeWarnings() {
		c.status.Say(warning)
	}
	if err == nil {
		err = c.say(path)
	}
	return err
}

// sessionFile returns the file that --export names. Only an id needs the configuration.
func (c *cli) sessionFile(ctx context.Context, f *flags) (string, error) {
	if disk.Exists(f.Export) {
		return f.Export, nil
	}
	opts, err := appOptions(f) // These options have no way to ask for trust.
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
	a, err := c.userApp(ctx, CommonFlags{f.AgentDir})
	if err != nil {
		return err
	}
	outcome, err := export.SaveRedacted(a.Host, log, path)
	if err == nil {
		c.status.Say(outcome)
	}
	return err
}
