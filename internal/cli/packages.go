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
	CommonFlags
	Approve bool `short:"a" help:"Trust this project's settings for this run."`
}

// packageManager is what the commands for packages share.
type packageManager struct {
	*cli
	user      *config.User
	dir       string
	installer packages.Installer
	// approve is nil unless a flag says whether the project is trusted.
	approve *bool
}

func (c *cli) newPackageManager(f *PackageFlags) (packageManager, error) {
	user, err := app.LoadUser(os.Getenv, f.AgentDir)
	if err != nil {
		return packageManager{}, err
	}
	m := packageManager{cli: c, user: user, dir: disk.Canonical(".")}
	m.installer = packages.Installer{
		Dir:     user.Dir,
		Environ: os.Environ(),
		Offline: config.Env(os.Getenv).Offline(),
		Say:     c.status.Say,
	}
	if c.leading.NoApprove {
		m.approve = new(false)
	} else if f.Approve {
		m.approve = new(true)
	}
	return m, nil
}

// list returns the setting "packages" of the project if local is true, and otherwise the user's.
func (m packageManager) list(local bool) config.PackageList {
	if local {
		return m.user.PackageList(m.dir)
	}
	return m.user.PackageList("")
}

// inForce returns the project here, with the packages of all the settings files that apply.
func (m packageManager) inForce() (*config.Project, error) {
	project, err := m.user.LoadProject(m.dir, config.ProjectOptions{Approve: m.approve, NoMCP: true})
	if err != nil {
		return nil, err
	}
	for _, notice := range project.Notices {
		m.status.Say(notice)
	}
	return project, nil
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
	m, err := c.newPackageManager(&f.PackageFlags)
	if err != nil {
		return err
	}
	list := m.list(f.Local)
	p, err := list.Parse(f.Source, m.dir)
	if err != nil {
		return err
	}
	p.Scripts = f.AllowScripts
	root := p.Name
	if p.Kind != pkgsource.Local {
		root = m.installer.Root(p.Source)
		if err := m.fetch(ctx, p); err != nil {
			return err
		}
	} else if !disk.Exists(p.Name) {
		return fmt.Errorf("there is no %s; for a package on npm, write npm:%s", p.Name, p.Text)
	}
	if err := m.user.KeepApproved(m.dir, f.Local, func() error { return list.Set(p) }); err != nil {
		return err
	}
	err = c.say(fmt.Sprintf("%s is installed, and listed in %s.", p.Text, plain.Path(list.Path, m.user.Home)))
	if err != nil || !config.HasExtensions(root) {
		return err
	}
	return m.installer.EnsurePi(ctx, os.Getenv("PATH"))
}

func (m packageManager) fetch(ctx context.Context, p config.Package) error {
	err := m.installer.Install(ctx, p.Source, p.Scripts)
	if err == nil && !p.Scripts && m.installer.SkippedScripts(p.Source) {
		m.status.Say("It has install scripts, which were not run. If it needs them: pith install --allow-scripts " + p.Text)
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
	m, err := c.newPackageManager(&f.PackageFlags)
	if err != nil {
		return err
	}
	list := m.list(f.Local)
	p, err := list.Parse(f.Source, m.dir)
	if err != nil {
		return err
	}
	var old *config.Package
	err = m.user.KeepApproved(m.dir, f.Local, func() (err error) {
		old, err = list.Remove(p)
		return err
	})
	if err != nil {
		return err
	}
	if old == nil {
		return fmt.Errorf("%s does not list %s; pith list shows which file does. A project's needs --local, and Pi's own pi remove",
			list.Path, p.Text)
	}
	// If a project still lists the package, it is installed again when that project is opened.
	if old.Kind != pkgsource.Local {
		if err := m.installer.Remove(old.Source); err != nil {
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
	m, err := c.newPackageManager(&f.PackageFlags)
	if err != nil {
		return err
	}
	project, err := m.inForce()
	if err != nil {
		return err
	}
	all := project.Packages
	var rows [][2]string
	for i, p := range all {
		if i == 0 || p.Settings != all[i-1].Settings {
			rows = append(rows, [2]string{plain.Path(p.Settings, m.user.Home)})
		}
		rows = append(rows, [2]string{"  " + p.Text, cmp.Or(plain.Path(p.Root, m.user.Home), "not installed")})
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
	m, err := c.newPackageManager(&f.PackageFlags)
	if err != nil {
		return err
	}
	project, err := m.inForce()
	wanted, parseErr := m.list(false).Parse(cmp.Or(f.Source, "."), m.dir)
	if err = errors.Join(err, parseErr); err != nil {
		return err
	}
	all := slices.DeleteFunc(project.Packages, func(p config.Package) bool { return f.Source != "" && p.Name != wanted.Name })
	if len(all) == 0 && f.Source != "" {
		return fmt.Errorf("%s is not among the packages; see pith list", f.Source)
	}
	all = slices.DeleteFunc(all, func(p config.Package) bool { return p.Kind == pkgsource.Local })
	needsPi := len(project.Extensions) > 0
	for _, p := range all {
		err = errors.Join(err, m.fetch(ctx, p))
		needsPi = needsPi || config.HasExtensions(m.installer.Root(p.Source))
	}
	if needsPi {
		err = errors.Join(err, m.installer.EnsurePi(ctx, os.Getenv("PATH")))
	}
	if err != nil {
		return err
	}
	return c.say("Updated " + plain.Count(len(all), "package") + ".")
}
