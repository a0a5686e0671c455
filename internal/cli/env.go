package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/texteditor"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment"
	"github.com/pith/pith/internal/environment/container"
	"github.com/pith/pith/internal/feature"
)

// EnvFlags name an environment.
type EnvFlags struct {
	CommonFlags
	Name string `arg:"" help:"The environment."`
}

// envManager is what the commands of pith env share.
type envManager struct {
	*cli
	user  *config.User
	store envfile.Store
}

type envCommands struct {
	Create envCreateCommand `cmd:"" args:"NAME" help:"Make an environment: an agent with its servers, skills and rules."`
	Up     envUpCommand     `cmd:"" default:"withargs" aliases:"activate" args:"NAME" help:"Start it. \"pith env NAME\" does the same."`
	List   envListCommand   `cmd:"" help:"List yours, and this project's."`
	Show   envShowCommand   `cmd:"" args:"NAME" help:"Describe one."`
	Edit   envEditCommand   `cmd:"" args:"NAME" help:"Open its file in your editor."`
	Delete envDeleteCommand `cmd:"" args:"NAME" help:"Remove it."`
	Shell  envShellCommand  `cmd:"" args:"NAME" help:"Open a shell in its container."`
	Build  envBuildCommand  `cmd:"" args:"NAME" help:"Build its image anew."`
	Clean  envCleanCommand  `cmd:"" help:"Remove what a crash has left, and images that are no longer used."`
}

// openEnvs finds the user's environments, and the project's.
func (c *cli) openEnvs(f CommonFlags) (*envManager, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	user, err := app.LoadUser(os.Getenv, f.AgentDir)
	if err != nil {
		return nil, err
	}
	return &envManager{cli: c, user: user, store: user.Environments(disk.Canonical(dir))}, nil
}

type envListCommand struct {
	CommonFlags
}

func (*envListCommand) Help() string {
	return "List your environments, and this project's."
}

func (f *envListCommand) Run(c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	var rows [][2]string
	for _, entry := range e.store.List() {
		name := entry.Name
		if entry.Project != "" {
			name += " (project)"
		}
		rows = append(rows, [2]string{name, describeEnv(entry)})
	}
	return e.say(cmp.Or(feature.Columns(rows), "There are no environments. To make one: pith env create NAME"))
}

// describeEnv returns an environment's agent and description on one line, or its fault.
func describeEnv(entry envfile.Entry) string {
	definition, _, err := entry.Load()
	if err != nil {
		return "BROKEN: " + err.Error()
	}
	agent := cmp.Or(definition.Agent.Name, strings.Join(definition.Agent.Command, " "))
	return fmt.Sprintf("%-11s  %s", agent, strings.Join(strings.Fields(definition.Description), " "))
}

type envShowCommand struct {
	EnvFlags
}

func (*envShowCommand) Help() string {
	return "Describe an environment."
}

func (f *envShowCommand) Run(c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	entry, err := e.store.Find(f.Name)
	if err != nil {
		return err
	}
	d, _, err := entry.Load()
	if err != nil {
		return err
	}
	return e.say(feature.Columns(append(d.Summary(), [2]string{"file", plain.Path(entry.Path, e.user.Home)})))
}

type envEditCommand struct {
	EnvFlags
}

func (*envEditCommand) Help() string {
	return "Open an environment's file in your editor, and check it afterwards."
}

func (f *envEditCommand) Run(ctx context.Context, c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	entry, err := e.store.Find(f.Name)
	if err != nil {
		return err
	}
	editor := texteditor.Choose(e.user.Settings().Display.Editor, os.Getenv)
	for {
		if code, err := e.foreground(ctx, editor.Command(ctx, entry.Path)); err != nil || code != 0 {
			return fmt.Errorf("the editor %s has failed; set EDITOR: %w", editor, cmp.Or(err, error(exitCode(code))))
		}
		_, _, err := entry.Load()
		if err == nil || !isTerminal(e.stdin) || !e.confirm(ctx, err.Error()+"\nEdit it again?") {
			return err
		}
	}
}

type envDeleteCommand struct {
	EnvFlags
	Yes bool `short:"y" help:"Do not ask."`
}

func (*envDeleteCommand) Help() string {
	return "Remove an environment's file, its audit logs, and its image unless another uses that."
}

func (f *envDeleteCommand) Run(ctx context.Context, c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	entry, err := e.store.Find(f.Name)
	if err != nil {
		return err
	}
	if !f.Yes && !e.confirm(ctx, "Delete "+plain.Path(entry.Path, e.user.Home)+"?") {
		return errors.New("nothing is deleted; --yes does it without a question")
	}
	launched := disk.Exists(e.store.AuditDir(entry.Name))
	if err := e.store.Delete(entry); err != nil {
		return err
	}
	for _, dir := range []string{filepath.Dir(entry.Path), e.store.SessionDir(entry)} {
		if disk.Exists(dir) {
			e.status.Say(plain.Path(dir, e.user.Home) + " stays, since it has files of yours.")
		}
	}
	if launched {
		if _, err := e.cleanEngines(ctx); err != nil {
			e.status.Say("Its image may be left: " + err.Error())
		}
	}
	return e.say(entry.Name + " is deleted.")
}

type envCleanCommand struct {
	CommonFlags
	Audit bool `help:"Also remove all audit logs."`
}

func (*envCleanCommand) Help() string {
	return "Remove the files, containers and volumes of launches that have died, and images that no environment here uses."
}

func (f *envCleanCommand) Run(ctx context.Context, c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	_, folders, err := environment.Sweep(e.user.Dir)
	removed, engineErr := e.cleanEngines(ctx)
	if folders > 0 {
		removed = append(removed, "the files of "+plain.Count(folders, "run"))
	}
	if f.Audit {
		removed = append(removed, "the audit logs")
		err = errors.Join(err, os.RemoveAll(e.store.AuditDir("")))
	}
	return errors.Join(err, engineErr, e.say("Removed: "+cmp.Or(strings.Join(removed, ", "), "nothing")+"."))
}

// cleanEngines removes what Docker and Podman hold for launches that have died, and the images that no environment uses.
func (e *envManager) cleanEngines(ctx context.Context) (removed []string, err error) {
	var inUse []*envfile.Definition
	for _, entry := range e.store.List() {
		if definition, _, err := entry.Load(); err == nil {
			inUse = append(inUse, definition)
		}
	}
	liveLaunches := func() []string {
		ids, _, _ := environment.Sweep(e.user.Dir) // The command "clean" reports the faults of a sweep.
		return ids
	}
	anyWorked := false
	for _, name := range []string{"docker", "podman"} {
		engine, findErr := container.FindEngine(name, e.user.Dir)
		if findErr != nil {
			continue
		}
		names, cleanErr := engine.Clean(ctx, liveLaunches, inUse)
		removed = append(removed, names...)
		err = errors.Join(err, cleanErr)
		anyWorked = anyWorked || cleanErr == nil
	}
	if anyWorked {
		// If the other engine has failed, it is installed but not in use.
		return removed, nil
	}
	return removed, err
}
