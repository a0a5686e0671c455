package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/texteditor"
	"github.com/pith/pith/internal/command"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/environment"
	"github.com/pith/pith/internal/environment/box"
)

// EnvFlags name an environment.
type EnvFlags struct {
	AuthFlags
	Name string `arg:"" help:"The environment."`
}

// envs is what the commands of pith env share.
type envs struct {
	*cli
	user  *config.User
	store environment.Store
}

func (e *envs) group() verb {
	return verb{"env", "\tStart an agent with its own servers, rules and container.", e.up, []verb{
		{"create", "NAME\tMake an environment: an agent with its servers, skills and rules.", e.create, nil},
		{"up", "NAME\tStart it. \"pith env NAME\" does the same.", e.up, nil},
		{"list", "\tList yours, and this project's.", e.list, nil},
		{"show", "NAME\tDescribe one.", e.show, nil},
		{"edit", "NAME\tOpen its file in your editor.", e.edit, nil},
		{"delete", "NAME\tRemove it.", e.delete, nil},
		{"shell", "NAME\tOpen a shell in its container.", e.shell, nil},
		{"build", "NAME\tBuild its image anew.", e.build, nil},
		{"clean", "\tRemove what a crash has left, and images that are no longer used.", e.clean, nil},
		{name: "activate", run: e.up},
	}}
}

// open parses a command's flags, of which common is a part, and finds the folders.
func (e *envs) open(flags any, common *AuthFlags, name, about string, args []string) (err error) {
	if err := e.parse(flags, "pith env "+name, about, args); err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err == nil {
		e.user, err = config.LoadUser(os.Getenv, common.AgentDir)
	}
	if err == nil {
		e.store = e.user.Environments(disk.Canonical(dir))
	}
	return err
}

// find is open for a command that takes only the name of an environment.
func (e *envs) find(name, about string, args []string) (environment.Entry, error) {
	var f struct{ EnvFlags }
	if err := e.open(&f, &f.AuthFlags, name, about, args); err != nil {
		return environment.Entry{}, err
	}
	return e.store.Find(f.Name)
}

func (e *envs) list(_ context.Context, args []string) error {
	var f struct{ AuthFlags }
	if err := e.open(&f, &f.AuthFlags, "list", "List your environments, and this project's.", args); err != nil {
		return err
	}
	var rows [][2]string
	for _, entry := range e.store.List() {
		var about string
		if d, _, err := entry.Load(); err != nil {
			about = "BROKEN: " + err.Error()
		} else {
			about = fmt.Sprintf("%-11s  %s", cmp.Or(d.Agent.Name, strings.Join(d.Agent.Command, " ")), strings.Join(strings.Fields(d.Description), " "))
		}
		rows = append(rows, [2]string{entry.Name + map[bool]string{true: " (project)"}[entry.Project != ""], about})
	}
	return e.say(cmp.Or(command.Columns(rows), "There are no environments. To make one: pith env create NAME"))
}

func (e *envs) show(_ context.Context, args []string) error {
	entry, err := e.find("show", "Describe an environment.", args)
	if err != nil {
		return err
	}
	d, _, err := entry.Load()
	if err != nil {
		return err
	}
	return e.say(command.Columns(append(d.Summary(), [2]string{"file", plain.Path(entry.Path, e.user.Home)})))
}

func (e *envs) edit(ctx context.Context, args []string) error {
	entry, err := e.find("edit", "Open an environment's file in your editor, and check it afterwards.", args)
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

func (e *envs) delete(ctx context.Context, args []string) error {
	var f struct {
		EnvFlags
		Yes bool `short:"y" help:"Do not ask."`
	}
	if err := e.open(&f, &f.AuthFlags, "delete", "Remove an environment's file, its audit logs, and its image unless another uses that.", args); err != nil {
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

func (e *envs) clean(ctx context.Context, args []string) error {
	var f struct {
		AuthFlags
		Audit bool `help:"Also remove all audit logs."`
	}
	if err := e.open(&f, &f.AuthFlags, "clean", "Remove the files, containers and volumes of launches that have died, and images that no environment here uses.", args); err != nil {
		return err
	}
	_, folders, err := e.store.Sweep()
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

func (e *envs) cleanEngines(ctx context.Context) (removed []string, err error) {
	var kept []*environment.Definition
	for _, entry := range e.store.List() {
		if d, _, err := entry.Load(); err == nil {
			kept = append(kept, d)
		}
	}
	live := func() []string {
		ids, _, _ := e.store.Sweep()
		return ids
	} // clean reports its faults
	answered := false
	for _, name := range []string{"docker", "podman"} {
		if engine, missing := box.FindEngine(name, e.user.Dir); missing == nil {
			names, cleanErr := engine.Clean(ctx, live, kept)
			removed = append(removed, names...)
			err = errors.Join(err, cleanErr)
			answered = answered || cleanErr == nil
		}
	}
	if answered { // the other is installed, and not in use
		err = nil
	}
	return removed, err
}
