package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/pkgsource"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/piext/packages"
)

// PackageFlags are those of all commands for packages.
type PackageFlags struct {
	AuthFlags
	Approve bool `short:"a" help:"Trust this project's settings for this run."`
}

// shop is what those commands share.
type shop struct {
	*cli
	user      *config.User
	dir       string
	installer packages.Installer
	approve   *bool
}

func (c *cli) openShop(common *PackageFlags) (s shop, err error) {
	s = (shop{cli: c, dir: disk.Canonical(".")})
	if common.Approve {
		s.approve = &common.Approve
	}
	if c.leading.NoApprove {
		s.approve = new(false)
	}
	s.user, err = app.LoadUser(os.Getenv, common.AgentDir)
	if err == nil {
		s.installer = packages.Installer{
			Dir:     s.user.Dir,
			Environ: os.Environ(),
			Offline: config.Env(os.Getenv).Offline(),
			Say:     c.status.Say,
		}
	}
	return s, err
}

func (s shop) list(local bool) config.PackageList {
	if local {
		return s.user.PackageList(s.dir)
	}
	return s.user.PackageList("")
}

func (s shop) inForce() ([]config.Package, error) {
	project, err := s.user.LoadProject(s.dir, config.ProjectOptions{Approve: s.approve, NoMCP: true})
	if err != nil {
		return nil, err
	}
	for _, notice := range project.Notices {
		s.status.Say(notice)
	}
	return project.Packages, nil
}

type installCommand struct {
	PackageFlags
	Source       string `arg:"" help:"npm:NAME[@VERSION], git:HOST/OWNER/NAME[@REF], the URL of a repository, or a path."`
	Local        bool   `short:"l" help:"List it in this project's .pi/settings.json."`
	AllowScripts bool   `help:"Run the install scripts of this package and its dependencies, now and at each update."`
}

func (*installCommand) Help() string {
	return "Install a package of Pi's: extensions, skills, prompts and themes. Its extensions run with your rights."
}

func (f *installCommand) Run(ctx context.Context, c *cli) error {
	s, err := c.openShop(&f.PackageFlags)
	if err != nil {
		return err
	}
	list := s.list(f.Local)
	p, err := list.Parse(f.Source, s.dir)
	p.Scripts = f.AllowScripts
	switch {
	case err != nil:
	case p.Kind != pkgsource.Local:
		err = s.fetch(ctx, p)
	case !disk.Exists(p.Name):
		err = fmt.Errorf("there is no %s; for a package on npm, write npm:%s", p.Name, p.Text)
	}
	if err == nil {
		err = s.user.KeepApproved(s.dir, f.Local, func() error { return list.Set(p) })
	}
	if err != nil {
		return err
	}
	return c.say(fmt.Sprintf("%s is installed, and listed in %s.", p.Text, plain.Path(list.Path, s.user.Home)))
}

func (s shop) fetch(ctx context.Context, p config.Package) error {
	err := s.installer.Install(ctx, p.Source, p.Scripts)
	if err == nil && !p.Scripts && s.installer.SkippedScripts(p.Source) {
		s.status.Say("It has install scripts, which were not run. If it needs them: pith install --allow-scripts " + p.Text)
	}
	return err
}

type removeCommand struct {
	PackageFlags
	Source string `arg:"" help:"As pith list shows it; the version can be left out."`
	Local  bool   `short:"l" help:"Take it out of this project's .pi/settings.json."`
}

func (*removeCommand) Help() string {
	return "Remove a package."
}

func (f *removeCommand) Run(c *cli) error {
	s, err := c.openShop(&f.PackageFlags)
	if err != nil {
		return err
	}
	list := s.list(f.Local)
	p, err := list.Parse(f.Source, s.dir)
	var old *config.Package
	if err == nil {
		err = s.user.KeepApproved(s.dir, f.Local, func() (err error) {
			old, err = list.Remove(p)
			return err
		})
	}
	if err != nil || old == nil {
		return cmp.Or(err, fmt.Errorf("%s does not list %s; pith list shows which file does. A project's needs --local, and Pi's own pi remove", list.Path, p.Text))
	}
	if old.Kind != pkgsource.Local { // a project that still lists it gets it again
		if err := s.installer.Remove(old.Source); err != nil {
			return err
		}
	}
	return c.say(old.Text + " is removed.")
}

type listPackagesCommand struct {
	PackageFlags
}

func (*listPackagesCommand) Help() string {
	return "List the packages that are in force here."
}

func (f *listPackagesCommand) Run(c *cli) error {
	s, err := c.openShop(&f.PackageFlags)
	if err != nil {
		return err
	}
	all, err := s.inForce()
	if err != nil {
		return err
	}
	var rows [][2]string
	for i, p := range all {
		if i == 0 || p.Settings != all[i-1].Settings {
			rows = append(rows, [2]string{plain.Path(p.Settings, s.user.Home)})
		}
		rows = append(rows, [2]string{"  " + p.Text, cmp.Or(plain.Path(p.Root, s.user.Home), "not installed")})
	}
	return c.say(cmp.Or(feature.Columns(rows), "There are no packages. To add one: pith install npm:NAME"))
}

type updateCommand struct {
	PackageFlags
	Source     string `arg:"" optional:"" help:"One package; otherwise all."`
	Extensions bool   `hidden:""`
	All        bool   `hidden:""`
}

func (*updateCommand) Help() string {
	return "Install the packages anew, at the latest versions that their sources allow. pith does not update itself."
}

func (f *updateCommand) Run(ctx context.Context, c *cli) error {
	s, err := c.openShop(&f.PackageFlags)
	if err != nil {
		return err
	}
	all, err := s.inForce()
	wanted, parseErr := s.list(false).Parse(cmp.Or(f.Source, "."), s.dir)
	if err = errors.Join(err, parseErr); err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(p config.Package) bool { return f.Source != "" && p.Name != wanted.Name })
	if len(all) == 0 && f.Source != "" {
		return fmt.Errorf("%s is not among the packages; see pith list", f.Source)
	}
	all = slices.DeleteFunc(all, func(p config.Package) bool { return p.Kind == pkgsource.Local })
	for _, p := range all {
		err = errors.Join(err, s.fetch(ctx, p))
	}
	if err != nil {
		return err
	}
	return c.say("Updated " + plain.Count(len(all), "package") + ".")
}
