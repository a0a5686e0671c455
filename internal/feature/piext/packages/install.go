// Package packages installs Pi's packages, each into a folder of its own.
package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/pkgsource"
)

// Installer keeps packages beneath pith's own folder, those of projects too, so that a clone cannot bring its own copy.
type Installer struct {
	Dir     string
	Environ []string
	Offline bool
	// Say is told before each installation, and where a changed package is kept.
	Say func(string)
}

// Folder returns the folder that holds a package and its dependencies.
func (in Installer) Folder(s pkgsource.Source) string { return s.Folder(in.Dir) }

// Root returns the package's own folder, once it is installed.
func (in Installer) Root(s pkgsource.Source) string { return s.InstalledRoot(in.Dir) }

// Ensure installs a package if it is missing, and returns its root.
func (in Installer) Ensure(ctx context.Context, s pkgsource.Source, scripts bool) (string, error) {
	if disk.Exists(in.Root(s)) {
		return in.Root(s), nil
	}
	return in.Root(s), in.Install(ctx, s, scripts)
}

// Install fetches a package anew. If that fails, the installed copy stays. Install scripts run only if scripts is
// true.
func (in Installer) Install(ctx context.Context, s pkgsource.Source, scripts bool) error {
	if in.Offline {
		return errors.New("pith is offline, and cannot install " + s.Text)
	}
	in.Say("Installing " + s.Text + ".")
	err := Build(in.Folder(s), func(dir string) error {
		if err := in.fetch(ctx, s, dir, scripts); err != nil {
			return err
		}
		if err := in.keepChanges(s); err != nil {
			return err
		}
		return in.record(s, dir)
	})
	if err != nil {
		return fmt.Errorf("cannot install %s: %w", s.Text, err)
	}
	return nil
}

func (in Installer) fetch(ctx context.Context, s pkgsource.Source, dir string, scripts bool) error {
	if s.Kind == pkgsource.FromGit {
		return in.clone(ctx, s, dir, scripts)
	}
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"private":true}`), 0o600); err != nil {
		return err
	}
	if err := in.npm(ctx, dir, scripts, s.Name+"@"+cmp.Or(s.Version, "latest")); err != nil {
		return err
	}
	peers, err := missingPeers(filepath.Join(dir, "node_modules", s.Name))
	if err != nil || len(peers) == 0 {
		return err
	}
	return in.npm(ctx, dir, scripts, peers...)
}

// Build has a folder filled under another name, and then puts it in place.
func Build(folder string, fill func(scratch string) error) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(folder), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work) //nolint:errcheck // the outcome matters more
	scratch := filepath.Join(work, "new")
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	if err := fill(scratch); err != nil {
		return err
	}
	_ = os.Rename(folder, filepath.Join(work, "old")) // There may be no old folder.
	// Another pith may have put the folder in place first.
	if err := os.Rename(scratch, folder); err != nil && !disk.Exists(folder) {
		return err
	}
	return nil
}

func (in Installer) clone(ctx context.Context, s pkgsource.Source, dir string, scripts bool) error {
	if err := in.run(ctx, dir, "git", "clone", "--quiet", "--", s.URL, "."); err != nil {
		return err
	}
	if s.Version != "" {
		if err := in.run(ctx, dir, "git", "checkout", "--quiet", s.Version, "--"); err != nil {
			return err
		}
	}
	manifest, err := jsonfile.Read(filepath.Join(dir, "package.json"))
	if err != nil {
		return err
	}
	peers, err := missingPeers(dir)
	if err != nil {
		return err
	}
	needs := len(peers) > 0 || scripts && !manifest.Root().Get("scripts").IsNull()
	for range manifest.Root().Get("dependencies").Fields() {
		needs = true
	}
	if !needs {
		return nil
	}
	// The package's own .npmrc could name a program to run.
	if err := os.RemoveAll(filepath.Join(dir, ".npmrc")); err != nil {
		return err
	}
	if len(peers) > 0 {
		// npm leaves out what this manifest calls a peer, unless it is made a dependency.
		in.Environ = append(slices.Clip(in.Environ), "npm_config_save_prod=true")
	}
	return in.npm(ctx, dir, scripts, peers...)
}

// npm leaves out the peers, since those are mostly Pi's own packages. A dependency from git counts as a script, since npm builds it.
func (in Installer) npm(ctx context.Context, dir string, scripts bool, specs ...string) error {
	if !scripts {
		// npm 10 runs "prepare" whatever it is told, so it gets a shell that does nothing.
		in.Environ = append(slices.Clip(in.Environ), "npm_config_allow_git=none", "npm_config_script_shell=true")
	}
	argv := []string{
		"npm", "install", "--prefix", dir, "--omit=dev", "--legacy-peer-deps",
		"--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error",
	}
	err := in.run(ctx, dir, slices.Concat(argv, []string{fmt.Sprint("--ignore-scripts=", !scripts), "--"}, specs)...)
	if err != nil && !scripts && strings.Contains(err.Error(), "EALLOWGIT") {
		return errors.New("it has a dependency that npm would build from git; to allow that, add --allow-scripts")
	}
	return err
}

func (in Installer) run(ctx context.Context, dir string, argv ...string) error {
	var said strings.Builder
	code, err := tether.Run(ctx, tether.Command{
		Argv:   argv,
		Dir:    dir,
		Env:    append(slices.Clip(in.Environ), "GIT_TERMINAL_PROMPT=0"),
		Stdout: &said,
		Stderr: &said,
	})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("that needs " + argv[0] + ", which is not on PATH")
	case err == nil && code != 0:
		return fmt.Errorf("%s said: %.600s", argv[0], plain.Line(said.String()))
	}
	return err
}

// SkippedScripts reports whether an installed package, or one that it depends on, has install scripts.
func (in Installer) SkippedScripts(s pkgsource.Source) bool {
	lock, _ := os.ReadFile(filepath.Join(in.Folder(s), "package-lock.json")) // Without a lock file, npm has not run.
	return strings.Contains(string(lock), `"hasInstallScript": true`)
}
