package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// Roots are what files can be reached besides the work directory.
type Roots struct {
	Readable, Writable, Denied []string
}

// policy is [Roots] and the work directory, with links followed in the sandbox.
type policy struct {
	dir                        string
	readable, writable, denied []string
}

type access string

const (
	reading access = "read"
	writing access = "written"
)

// resolvePolicy returns the policy, which is worked out at its first use.
func (v *View) resolvePolicy(ctx context.Context) (*policy, error) {
	return v.policy.get(ctx, func() (*policy, error) { return v.newPolicy(ctx) })
}

func (v *View) newPolicy(ctx context.Context) (p *policy, err error) {
	p = new(policy)
	p.dir, err = v.box.Resolve(ctx, v.dir)
	if err != nil || v.opts.Roots == nil {
		return p, err
	}
	p.denied, err = v.resolveAll(ctx, v.opts.Roots.Denied)
	if err != nil {
		return nil, err
	}
	p.writable, err = v.resolveAll(ctx, v.opts.Roots.Writable)
	if err != nil {
		return nil, err
	}
	p.writable = append(p.writable, p.dir)
	p.readable, err = v.resolveAll(ctx, v.opts.Roots.Readable)
	return p, err
}

func (v *View) resolveAll(ctx context.Context, roots []string) (resolved []string, err error) {
	resolved = make([]string, len(roots))
	for i, root := range roots {
		resolved[i], err = v.box.Resolve(ctx, v.locate(root))
		if err != nil {
			// The cause is not wrapped, since a tool would take a missing root for a missing file.
			return nil, fmt.Errorf("no file can be reached while the path policy's root %s cannot be resolved: %s", root, err.Error())
		}
	}
	return resolved, nil
}

// allow returns the path to use for name: under a policy, the one that was checked.
func (v *View) allow(ctx context.Context, name string, want access) (string, error) {
	if err := v.prepare(ctx); err != nil {
		return "", err
	}
	if v.opts.Roots == nil {
		return v.locate(name), nil
	}
	p, err := v.resolvePolicy(ctx)
	if err != nil {
		return "", err
	}
	resolved, err := v.box.Resolve(ctx, v.locate(name))
	if err != nil {
		return "", err
	}
	if below(resolved, p.denied...) {
		return "", fmt.Errorf("%s: %w: the path policy denies it", name, fs.ErrPermission)
	}
	if below(resolved, p.writable...) {
		return resolved, nil
	}
	if want == reading {
		if below(resolved, p.readable...) {
			return resolved, nil
		}
		if ok, err := v.isSessionFile(ctx, name, resolved); ok || err != nil {
			return resolved, err
		}
	}
	return "", fmt.Errorf("%s: %w: it is outside %s, and the other folders that can be %s", name, fs.ErrPermission, v.dir, want)
}

// isSessionFile reports whether a file is a skill's, or output that the session saved.
func (v *View) isSessionFile(ctx context.Context, name, resolved string) (bool, error) {
	v.mu.Lock()
	dirs := slices.Concat(v.skillDirs, v.childSkillDirs)
	skills := v.resolvedSkillDirs
	isTemp := slices.Contains(v.temps, name)
	v.mu.Unlock()
	if isTemp {
		// Saved output that has been replaced by a link is not readable.
		dir, err := v.box.Resolve(ctx, filepath.Dir(name))
		return resolved == filepath.Join(dir, filepath.Base(name)), err
	}
	dirs, err := skills.get(ctx, func() ([]string, error) { return v.resolveAll(ctx, dirs) })
	return below(resolved, dirs...), err
}

// AllowSkills makes these folders readable, in place of those before.
func (v *View) AllowSkills(dirs []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !slices.Equal(dirs, v.skillDirs) {
		v.skillDirs = dirs
		v.resolvedSkillDirs = new(once[[]string])
	}
}

// allowChildSkill makes the folder of a skill readable that a view of this view has written.
func (v *View) allowChildSkill(dir string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !slices.Contains(v.childSkillDirs, dir) {
		v.childSkillDirs = append(v.childSkillDirs, dir)
		v.resolvedSkillDirs = new(once[[]string])
	}
}

// AllowTemps makes saved output readable.
func (v *View) AllowTemps(names ...string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.temps = append(v.temps, names...)
}

// Temps returns the saved output that is readable.
func (v *View) Temps() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.temps)
}

// below reports whether name is one of the roots, or inside one.
func below(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return strings.HasPrefix(filepath.ToSlash(name)+"/", strings.TrimSuffix(filepath.ToSlash(root), "/")+"/")
	})
}
