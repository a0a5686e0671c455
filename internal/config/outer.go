package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/config/disk"
)

// A project's layer is the .pi of the working directory, as in Pi. Its guards reach further: the permissions
// and the sandbox of the folders around it hold too, so that starting in a subfolder lifts neither.

// outerSettings is a settings file of the project other than that of its layer.
type outerSettings struct {
	// dir is the folder that the file is about.
	dir, path string
	// file is nil if err says why it cannot be read.
	file *jsonfile.File
	err  error
	// onlyRules says that only its rules that deny or ask count, with trust or without.
	onlyRules bool
	// misplaced says that it is not named .pi/settings.json.
	misplaced  bool
	needsTrust bool
}

// findOuterSettings returns the files from the outermost folder in. It looks up to the project's root, and
// outside a repository up to the home folder, since nothing else there says where the project starts.
func (l *loader) findOuterSettings() (found []outerSettings) {
	home := l.user.Home
	if home != "" {
		home = disk.Canonical(home)
	}
	inRepository := disk.Exists(filepath.Join(l.Root, ".git"))
	names := []string{".pith/settings.json", ".pi/settings.local.json", ".pi/settings.json"}
	for dir := range disk.Ancestors(l.Dir) {
		inProject := disk.Within(l.Root, dir)
		if dir == home || !inProject && (inRepository || disk.Within(dir, home)) {
			break
		}
		for _, name := range names {
			s := outerSettings{dir: dir, path: filepath.Join(dir, name), misplaced: name != ".pi/settings.json"}
			s.onlyRules = s.misplaced || !inProject
			isLayer := dir == l.Dir && !s.misplaced
			if !isLayer && disk.Exists(s.path) && !l.user.isOwnDir(filepath.Dir(s.path)) {
				l.readOuterSettings(&s)
				found = append(found, s)
			}
		}
	}
	slices.Reverse(found)
	return found
}

func (l *loader) readOuterSettings(s *outerSettings) {
	if disk.Within(l.Root, s.dir) {
		s.file, s.err = l.readProjectFile(s.path)
	} else {
		s.file, s.err = jsonfile.Read(s.path)
	}
	if s.err != nil || s.onlyRules {
		return
	}
	var trial claude.Permissions
	trial.ReadFile(s.file.Root(), l.user.projectOrigin(s.dir, true))
	s.err = s.file.TakeErr()
	s.needsTrust = trial.NeedsTrust() || !s.file.Root().Get("sandbox").IsNull()
}

// addOuterPermissions adds the permissions of these files to a setup. In a trusted project, a fault in a file is an
// error, since a rule that restricts may have been lost.
func (l *loader) addOuterPermissions(all []outerSettings, setup *claude.Setup, trusted bool) (err error) {
	for _, s := range all {
		vetted := trusted && !s.onlyRules
		fault := s.err
		if s.file != nil {
			setup.Permissions.ReadFile(s.file.Root(), l.user.projectOrigin(s.dir, vetted))
			fault = s.file.TakeErr()
		}
		if s.misplaced {
			notice := fmt.Sprintf("%s: only its deny and ask rules are used; a project's settings belong in .pi/settings.json", s.path)
			setup.Permissions.Notices = append(setup.Permissions.Notices, notice)
		}
		if !vetted {
			noteLostRules(setup, fault)
			continue
		}
		err = cmp.Or(err, fault)
		if s.file != nil && !s.file.Root().Get("sandbox").IsNull() {
			setup.Grants = append(setup.Grants, l.settingGrant(s.file, "sandbox", s.dir))
		}
	}
	return err
}

// noteLostRules reports the fault, if any, of a file that does not stop pith.
func noteLostRules(setup *claude.Setup, fault error) {
	if fault != nil {
		setup.Permissions.Notices = append(setup.Permissions.Notices, "the rules of this project are not all in force: "+fault.Error())
	}
}

// readOuterSandboxes puts the sandbox settings of a trusted project beneath those of its layer.
func (l *loader) readOuterSandboxes(all []outerSettings) error {
	sandboxes := &l.layers[0].settings.Sandboxes
	for _, s := range all {
		if s.onlyRules || s.file == nil || s.file.Root().Get("sandbox").IsNull() {
			continue
		}
		outer, err := l.user.readLayer(s.file, scopeProject, l.user.defaultSettings())
		if err != nil {
			return err
		}
		asked := outer.settings.Sandboxes.project
		fromItsFolder := func(paths []string) (resolved []string) {
			for _, path := range paths {
				resolved = append(resolved, disk.Resolve(path, s.dir, l.user.Home))
			}
			return resolved
		}
		sandboxes.project.Use = cmp.Or(asked.Use, sandboxes.project.Use)
		sandboxes.project.Ports = slices.Concat(sandboxes.project.Ports, asked.Ports)
		policy := &sandboxes.project.Policy
		policy.Writable = slices.Concat(policy.Writable, fromItsFolder(asked.Policy.Writable))
		policy.Readable = slices.Concat(policy.Readable, fromItsFolder(asked.Policy.Readable))
		policy.Denied = slices.Concat(policy.Denied, fromItsFolder(asked.Policy.Denied))
		policy.Variables = slices.Concat(policy.Variables, asked.Policy.Variables)
		policy.AllowedHosts = slices.Concat(policy.AllowedHosts, asked.Policy.AllowedHosts)
	}
	return nil
}
