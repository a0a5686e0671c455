package environment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/tether"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
)

// installer is the npm package of the skills directory's own program.
const installer = "skills@1.7.4"

// maxSkill bounds what is copied of one skill.
const maxSkill = 100 << 20

// GatherSkills installs the skills that are missing, unless offline, and copies all
// into dir. It returns the names of those that are there.
func (l *Launch) GatherSkills(ctx context.Context, workdir, dir string, environ []string, offline bool) (names []string) {
	for _, skill := range l.Skills {
		from, err := l.locate(strings.TrimSuffix(skill.Path, disk.SkillFile), workdir)
		if skill.Package != "" {
			from, err = l.install(ctx, skill, environ, offline)
		}
		if err == nil {
			err = copySkill(from, filepath.Join(dir, skill.Name), skill.Package != "" || l.Entry.Project != "")
		}
		if err == nil {
			names = append(names, skill.Name)
		} else if ctx.Err() == nil {
			l.Warn(fmt.Sprintf("The skill %s is left out: %v", skill.Name, err))
		}
	}
	return names
}

// install puts a skill into a folder of pith's own, so that neither the project nor any agent's configuration changes.
func (l *Launch) install(ctx context.Context, skill envfile.Skill, environ []string, offline bool) (string, error) {
	home := filepath.Join(l.AgentDir, "env-skills", fmt.Sprintf("%s-%.6x", skill.Name, sha256.Sum256([]byte(skill.Package))))
	if disk.Exists(home) {
		return home, nil
	}
	if offline {
		return "", errors.New("it is not installed, and pith is offline")
	}
	l.Warn(fmt.Sprintf("Installing the skill %s from %s.", skill.Name, skill.Package))
	scratch, err := os.MkdirTemp(l.Dir, "install-")
	if err != nil {
		return "", err
	}
	argv := []string{"skills"}
	if _, err := exec.LookPath(argv[0]); err != nil {
		argv = []string{"npx", "--yes", "--ignore-scripts", installer}
	}
	var printed strings.Builder
	code, err := tether.Run(ctx, tether.Command{
		Argv:   append(argv, "add", skill.Package, "--skill", skill.Name, "--agent", "codex", "--copy", "--yes"),
		Dir:    scratch,
		Env:    append(slices.Clip(environ), "DO_NOT_TRACK=1", "GIT_TERMINAL_PROMPT=0"),
		Stdout: &printed,
		Stderr: &printed,
	})
	installed := disk.Glob(scratch, ".agents/skills/*/"+disk.SkillFile)
	if err != nil || code != 0 || len(installed) != 1 {
		words := plain.Line(printed.String())
		return "", cmp.Or(err, errors.New("the installer said: "+strings.ToValidUTF8(words[max(len(words)-300, 0):], "")))
	}
	if err := os.MkdirAll(filepath.Dir(home), 0o700); err != nil {
		return "", err
	}
	// Another launch may have installed the skill meanwhile.
	err = os.Rename(filepath.Dir(installed[0]), home)
	if err != nil && !disk.Exists(home) {
		return "", err
	}
	return home, nil
}

// copySkill copies folders, plain files and links to plain files. If the skill is untrusted, its links must stay inside it.
func copySkill(from, to string, untrusted bool) error {
	from = disk.Canonical(from)
	if !disk.Exists(filepath.Join(from, disk.SkillFile)) {
		return fmt.Errorf("%s has no %s", from, disk.SkillFile)
	}
	size := 0
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o700)
		}
		if untrusted && !disk.StaysIn(from, filepath.Join(from, name)) {
			return errors.New(name + " links to a place outside the skill")
		}
		info, err := os.Stat(filepath.Join(from, name))
		if err != nil || !info.Mode().IsRegular() {
			return cmp.Or(err, errors.New(name+" is no plain file, and no link to one"))
		}
		size += int(info.Size())
		if size > maxSkill {
			return fmt.Errorf("it is over %d MB", maxSkill>>20)
		}
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), data, info.Mode().Perm())
	})
}
