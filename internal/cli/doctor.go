package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/mcpservers"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/feature/sandboxing"
	"github.com/pith/pith/internal/feature/window"
	"github.com/pith/pith/internal/front/terminal"
	"github.com/pith/pith/llm"
)

// checkup prints the findings of pith doctor as they come, and counts the faults.
type checkup struct {
	*cli
	faults int
	err    error
}

func (c *checkup) report(subject, state string, fault error) {
	mark := "ok   "
	if fault != nil {
		mark = "FAULT"
		state = fault.Error()
		c.faults++
	}
	c.err = cmp.Or(c.err, c.say(fmt.Sprintf("%s %s: %s", mark, subject, strings.ReplaceAll(state, "\n", "\n      "))))
}

// reportIfAny is for a check that has nothing to say about most set-ups.
func (c *checkup) reportIfAny(subject, state string, fault error) {
	if state != "" || fault != nil {
		c.report(subject, state, fault)
	}
}

type doctorCommand struct {
	CommonFlags
	Model   string  `placeholder:"PATTERN" help:"Check this model, not the one that pith would start with."`
	Sandbox *string `placeholder:"WHERE" help:"Check this sandbox, not the one in the settings."`
	Approve bool    `short:"a" help:"Trust this project's files for this run."`
}

func (*doctorCommand) Help() string {
	return "Check the configuration, the model's server, the sandbox and the MCP servers. No prompt is sent, and the exit code is 1 after a fault."
}

func (f *doctorCommand) Run(ctx context.Context, c *cli) error {
	check := checkup{cli: c}
	check.report("pith", version(), nil)
	given := c.leading.forServers()
	given.AgentDir = f.AgentDir
	given.Provider = c.leading.Provider
	given.APIKey = c.leading.APIKey
	given.Model = f.Model
	given.Sandbox = f.Sandbox
	given.Approve = f.Approve
	given.Offline = true
	opts, err := appOptions(given)
	opts.OnEvent = func(llm.Event) {}
	var a *app.App
	if err == nil {
		a, err = app.New(ctx, opts)
	}
	if err != nil {
		check.report("configuration", "", fmt.Errorf("%w\nCorrect that first: the other checks need it", err))
	} else {
		check.all(ctx, a, opts)
		check.err = errors.Join(check.err, a.Close())
	}
	if err := cmp.Or(ctx.Err(), check.err); err != nil || check.faults == 0 {
		return err
	}
	return errors.New("found " + plain.Count(check.faults, "fault"))
}

// all runs the checks that need the configuration.
func (c *checkup) all(ctx context.Context, a *app.App, opts feature.Options) {
	notices := slices.Concat(a.User.Notices, a.Project().Notices, terminal.Notices(a))
	for _, notice := range notices {
		c.report("configuration", "", errors.New(notice))
	}
	if len(notices) == 0 {
		c.report("configuration", plain.Path(a.User.Dir, a.User.Home), nil)
	}
	state, err := a.Store.Check()
	c.report("sessions", plain.Path(state, a.User.Home), err)
	extensions := a.Project().Extensions
	extensionsState := "not run"
	state, err = a.Models.Check(ctx)
	if err != nil && len(extensions) > 0 {
		extensionsState = "loaded for their models"
		c.modelWithExtensions(ctx, opts, err)
	} else {
		c.model(ctx, a, state, err)
	}
	state, err = a.Models.CheckLlama(ctx)
	c.reportIfAny("llama.cpp", state, err)
	state, err = sandboxing.Check(ctx, a.Host)
	c.report("sandbox", state, err)
	if len(extensions) > 0 {
		c.report("extensions", plain.Count(len(extensions), "file")+", "+extensionsState, piext.Check(ctx))
	}

	if err := mcpservers.OpenWithoutSession(ctx, a.Host, sandboxing.Open); err != nil {
		c.report("MCP", "", errors.New("the servers are not checked, since some need the sandbox"))
		return
	}
	reports := mcpservers.Settle(ctx, a.Host)
	for _, r := range reports {
		c.report("MCP server "+r.Name, r.Summary(), r.Fault(a.User.Home))
	}
	if len(reports)+len(a.Project().MCPFaults) == 0 {
		c.report("MCP", "no server", nil)
	}
}

// model reports the outcome of the model's check, and goes on to its cache.
func (c *checkup) model(ctx context.Context, a *app.App, state string, fault error) {
	c.report("model", state, fault)
	if fault == nil {
		state, fault = checkCache(ctx, a)
		c.reportIfAny("cache", state, fault)
	}
}

// modelWithExtensions checks the model again after a fault, since an extension may bring it. It takes an app of its
// own, so that the extensions have no part in the other checks.
func (c *checkup) modelWithExtensions(ctx context.Context, opts feature.Options, fault error) {
	a, err := app.New(ctx, opts)
	if err != nil {
		c.report("model", "", errors.Join(fault, err))
		return
	}
	defer a.Close()
	err = piext.LoadProviders(ctx, a.Host)
	if err != nil || a.Models.Catalog().Registered.Version == "" {
		c.report("model", "", errors.Join(fault, err))
		return
	}
	state, err := a.Models.Check(ctx)
	c.model(ctx, a, state, err)
}

// checkCache says what the model's chat template does to the cache, and why this directory's latest session last missed it.
func checkCache(ctx context.Context, a *app.App) (string, error) {
	findings, err := a.Models.CheckTemplate(ctx)
	if err != nil {
		return "", err
	}
	if miss := window.LastMiss(a.Store); miss != "" {
		findings = append(findings, miss)
	}
	return strings.Join(findings, "\n"), nil
}
